"""Cut the speech that `datasets.load_voices` ships: python examples/cut_voices.py CORPUS

CORPUS has a manifest.tsv with the columns path, speaker, session, sex and part. Only its background part is used.
It needs the [formats] extra, for the Opus encoder's settings.
"""

import shutil
import sys
from collections import Counter
from pathlib import Path

import av
import numpy as np

import skspeaker as sk

TARGET = Path(sk.__file__).parent / "datasets/voices"
RATE, BITS_PER_SECOND = 16000, 16000
SECONDS = 9  # the most of any recording: more speakers and sessions teach more than longer clips do
PER_SESSION = 3


def excerpt(recording):
    """From the first speech to the last pause that fits."""
    regions, samples = sk.detect_speech(recording), sk.load_audio(recording, sample_rate=RATE)[0]
    start = max(regions[0, 0] - 0.1, 0)
    ends = regions[:, 1] - start + 0.1
    end = start + ends[(ends > 0.8 * SECONDS) & (ends < SECONDS)].max(initial=0)
    return samples[int(start * RATE) : int((end if end > start else start + SECONDS) * RATE)]


def write_opus(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", format="ogg", options={"fflags": "+bitexact", "page_duration": "10000000"}) as file:
        stream = file.add_stream("libopus", RATE, {"frame_duration": "60", "cutoff": "8000"}, layout="mono")
        stream.cctx.bit_rate = BITS_PER_SECOND
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        file.mux(stream.encode(frame) + stream.encode(None))


def write_manifest(rows):
    """The guests are the first two women and men who have two full sessions."""
    clips = Counter((sex, speaker) for _, speaker, _, sex in rows)
    full = [(sex, speaker) for (sex, speaker), count in clips.items() if count == 2 * PER_SESSION]
    guests = [speaker for wanted in "fm" for speaker in [speaker for sex, speaker in full if sex == wanted][:2]]
    lines = ["\t".join([*row, "guests" if row[1] in guests else "background"]) for row in rows]
    (TARGET / "manifest.tsv").write_text("\n".join(["path\tspeaker\tsession\tsex\tpart", *lines, ""]))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    corpus = sk.datasets.load_manifest(Path(sys.argv[1], "manifest.tsv"))
    for folder in TARGET.glob("*/"):
        shutil.rmtree(folder)
    rows = []
    background = corpus.meta["part"] == "background"
    for speaker, session in sorted(
        set(zip(corpus.target[background], corpus.meta["session"][background], strict=True))
    ):
        recordings = corpus.data[background & (corpus.target == speaker) & (corpus.meta["session"] == session)]
        longest = np.argsort([-min(recording.meta["seconds"], SECONDS) for recording in recordings], kind="stable")
        for number, recording in enumerate(recordings[longest[:PER_SESSION]]):
            name = f"clips/{speaker}-{session}-{number}.opus"
            write_opus(TARGET / name, excerpt(recording))
            rows.append((name, speaker, session, recording.meta["sex"]))
    write_manifest(rows)
    print(f"{len(rows)} clips, {sum(file.stat().st_size for file in TARGET.rglob('*.opus')) / 1e6:.2f} MB")
