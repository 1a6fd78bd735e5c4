"""Cut the speech that `datasets.load_voices` ships: python examples/cut_voices.py CORPUS

CORPUS has a manifest.tsv with the columns path, speaker, session, sex and part. Only its background part is used.
It needs the [formats] extra, for the Opus encoder's settings.
"""

import shutil
import sys
from pathlib import Path

import av
import numpy as np

import skspeaker as sk

TARGET = Path(sk.__file__).parent / "datasets/voices"
RATE, BITS_PER_SECOND = 16000, 14000
SECONDS = 7  # the most of any recording: more speakers and sessions teach more than longer clips do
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
        stream.bit_rate = BITS_PER_SECOND
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        file.mux(stream.encode(frame) + stream.encode(None))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    corpus = sk.datasets.load_manifest(Path(sys.argv[1], "manifest.tsv"))
    for folder in TARGET.glob("*/"):
        shutil.rmtree(folder)
    rows = ["path\tspeaker\tsession\tsex"]
    background = corpus.meta["part"] == "background"
    for speaker, session in sorted(
        set(zip(corpus.target[background], corpus.meta["session"][background], strict=True))
    ):
        recordings = corpus.data[background & (corpus.target == speaker) & (corpus.meta["session"] == session)]
        longest = np.argsort([-min(recording.meta["seconds"], SECONDS) for recording in recordings], kind="stable")
        for number, recording in enumerate(recordings[longest[:PER_SESSION]]):
            name = f"clips/{speaker}-{session}-{number}.opus"
            write_opus(TARGET / name, excerpt(recording))
            rows.append("\t".join([name, speaker, session, recording.meta["sex"]]))
    (TARGET / "manifest.tsv").write_text("\n".join(rows) + "\n")
    print(f"{len(rows) - 1} clips, {sum(file.stat().st_size for file in TARGET.rglob('*.opus')) / 1e6:.2f} MB")
