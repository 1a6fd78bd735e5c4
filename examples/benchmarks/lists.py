"""Time the reading of 600,000 trials in each layout. The aim is under 2 s for each."""

import tempfile
import time
from pathlib import Path

import numpy as np

from skspeaker.datasets import read_scores, read_trials

N_TRIALS = 600_000
N_RECORDINGS = 150_000  # As many as in VoxCeleb1.
SRE16 = "modelid\tsegment\tside\ttargettype"
SRE18 = "modelid\tsegmentid\tside\ttargettype\tnum_enroll_segs\tphone_num_match\tgender\tsource_type\tdata_source"
LAYOUTS = {
    "VoxCeleb trials": (read_trials, "", "{bit} {a}.wav {b}.wav"),
    "Kaldi trials": (read_trials, "", "{a} {b} {label}"),
    "SITW key": (read_trials, "", "{model} audio/{segment}.flac {short}"),
    "NIST 2008 index": (read_trials, "", "{model} f {segment}.sph:{side}"),
    "NIST 2016 key": (read_trials, SRE16, "{model}\t{segment}\ta\t{label}"),
    "NIST 2018 key": (read_trials, SRE18, "{model}\t{segment}.sph\ta\t{label}\t1\tN\tfemale\tpstn\tcmn2"),
    "Kaldi scores": (read_scores, "", "{a} {b} {score:.6f}"),
    "VoxSRC scores": (read_scores, "", "{score:.6f} {a}.wav {b}.wav"),
    "WeSpeaker scores": (read_scores, "", "{a}.wav {b}.wav {score:.5f} {label}"),
}


def trials():
    rng = np.random.default_rng(0)
    names = [f"id{10000 + i // 120}/{i // 8:011x}/{i % 8:05d}" for i in range(N_RECORDINGS)]
    pairs = rng.integers(N_RECORDINGS, size=(N_TRIALS, 2)).tolist()
    for i, ((a, b), score) in enumerate(zip(pairs, rng.normal(size=N_TRIALS).tolist(), strict=True)):
        bit = i % 2
        yield {
            "a": names[a],
            "b": names[b],
            "model": 1000 + a % 1000,
            "segment": f"seg{b:06d}",
            "side": "AB"[a % 2],
            "score": score,
            "bit": bit,
            "label": ("nontarget", "target")[bit],
            "short": ("imp", "tgt")[bit],
        }


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "list")
        for name, (read, header, row) in LAYOUTS.items():
            path.write_text("\n".join([header, *map(row.format_map, trials())]))
            wall, cpu = time.perf_counter(), time.process_time()
            count = len(read(path))
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"{name:18}{count:,} trials in {wall:.2f} s ({cpu:.2f} s of CPU)")


if __name__ == "__main__":
    main()
