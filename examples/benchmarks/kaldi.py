"""Kaldi's programs as peers. Their inputs are written before the clock starts."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np

INSTALLED = shutil.which("gmm-global-acc-stats") is not None


def text(array):
    return "[\n" + "\n".join(" ".join(f"{value:.9g}" for value in row) for row in np.atleast_2d(array)) + " ]\n"


def numbers(content):
    return np.array(content.split(), dtype=float)


class Kaldi:
    def __init__(self, folder):
        self.folder = Path(folder)

    def run(self, command):
        done = subprocess.run(command.split(), cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr[-2000:])
        return done.stdout

    def write_features(self, name, recordings):
        with (self.folder / name).open("wb") as archive:
            for number, frames in enumerate(recordings):
                archive.write(
                    f"r{number:05d} \0BFM ".encode() + struct.pack("<bibi", 4, len(frames), 4, frames.shape[1])
                )
                archive.write(frames.astype("<f4").tobytes())

    def write_gmm(self, name, weights, means, variances):
        content = f"<WEIGHTS> {text(weights).replace(chr(10), ' ')} <MEANS_INVVARS> {text(means / variances)}"
        (self.folder / "gmm.txt").write_text(f"<DiagGMM> {content} <INV_VARS> {text(1 / variances)} </DiagGMM>\n")
        self.run(f"gmm-global-copy gmm.txt {name}")

    def read_gmm(self, name):
        _, weights, scaled, precisions = map(
            numbers, re.findall(r"\[([^\]]*)\]", self.run(f"gmm-global-copy --binary=false {name} -"))
        )
        return (weights, (scaled / precisions).reshape(len(weights), -1), 1 / precisions.reshape(len(weights), -1))

    def write_extractor(self, name, ubm, loadings):
        """Kaldi keeps the means in a first factor with a large fixed offset."""
        offset, parts = 1e5, []
        for mean, variance, block in zip(ubm.means_, ubm.variances_, loadings, strict=True):
            parts.append(text(np.c_[mean / offset, np.sqrt(variance)[:, None] * block]))
        packed = [text(np.diag(1 / v)[np.tril_indices(len(v))]) for v in ubm.variances_]
        (self.folder / "extractor.txt").write_text(
            f"<IvectorExtractor> <w> [ ] <w_vec> {text(ubm.weights_).replace(chr(10), ' ')} <M> {len(parts)} "
            f"{''.join(parts)} <SigmaInv> {''.join(packed)} <IvectorOffset> {offset} </IvectorExtractor>\n"
        )
        self.run(f"ivector-extractor-copy extractor.txt {name}")

    def table(self, command):
        """The numbers on each line of a text table."""
        return np.array([numbers(re.sub(r"^\S+|[\[\]]", "", line)) for line in self.run(command).splitlines()])
