"""Search segment length and mixture count, and draw the heat map: python examples/grid_search.py [FOLDER]"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import GridSearchCV

from skspeaker import SpeakerKFold, eer_scorer, make_msheq_system
from skspeaker.datasets import load_folder, make_voices

if len(sys.argv) > 1:
    voices, seconds, sizes = load_folder(sys.argv[1]), [3, 10, 30], [64, 128, 256]
else:
    voices, seconds, sizes = make_voices(n_speakers=24, random_state=0), [0.3, 1, 3], [4, 16, 64]

system = make_msheq_system(random_state=0)
frames = system[:2].fit_transform(voices.data)  # each file is decoded once
grid = {"heq__segment_seconds": seconds, "ubm__n_components": sizes}
search = GridSearchCV(system[2:], grid, cv=SpeakerKFold(3), scoring=eer_scorer).fit(frames, voices.target)
print(f"{search.best_params_}: EER {-search.best_score_:.1%}")

eer = -100 * search.cv_results_["mean_test_score"].reshape(len(seconds), len(sizes))
figure, ax = plt.subplots(figsize=(5, 4), layout="constrained")
figure.colorbar(ax.imshow(eer, cmap="Blues"), label="EER (%)")
for (row, column), value in np.ndenumerate(eer):
    ax.text(column, row, f"{value:.1f}", ha="center", va="center", bbox={"color": "white"})
ax.set_xticks(range(len(sizes)), sizes)
ax.set_yticks(range(len(seconds)), seconds)
ax.set(xlabel="Gaussians", ylabel="Segment length (s)")
figure.savefig("grid_search.png", dpi=120)
