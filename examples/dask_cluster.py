"""The same code on a Dask cluster. It needs the [dask] extra.

python examples/dask_cluster.py [FOLDER [SCHEDULER_ADDRESS]]

Workers read the audio themselves, so they must all see FOLDER under the same path.
"""

import sys
from pathlib import Path

from distributed import Client
from joblib import parallel_config

from skspeaker import SpeakerKFold, eer_scorer, make_msheq_system
from skspeaker.datasets import load_folder, make_voices

if __name__ == "__main__":
    voices = load_folder(Path(sys.argv[1]).resolve()) if len(sys.argv) > 1 else make_voices(random_state=0)
    train, test = next(SpeakerKFold(2).split(voices.data, voices.target))
    client = Client(sys.argv[2]) if len(sys.argv) > 2 else Client(n_workers=2, dashboard_address="127.0.0.1:0")
    with client, parallel_config(backend="dask"):
        system = make_msheq_system(random_state=0).fit(voices.data[train], voices.target[train])
        print(f"EER: {-eer_scorer(system, voices.data[test], voices.target[test]):.1%}")
