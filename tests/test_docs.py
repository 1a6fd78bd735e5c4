"""Every snippet in the docs and every example runs."""

import re
import runpy
import sys
from collections import Counter
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
import soundfile

import skspeaker
from skspeaker import load_audio
from skspeaker.datasets import load_voices, make_voices, read_rttm, read_scores
from skspeaker.metrics import equal_error_rate

matplotlib.use("agg")
ROOT = Path(__file__).parents[1]
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```python" in page.read_text()]


def write(recording, *parts, end=None):
    (path := Path(*parts)).parent.mkdir(parents=True, exist_ok=True)
    samples, rate = load_audio(recording)
    soundfile.write(path, samples[: end and end * rate], rate)
    return path


def write_folder(folder, voices):
    for recording, speaker in zip(voices.data, voices.target, strict=True):
        yield write(recording, folder, speaker, recording.meta["session"], f"{recording.id}.wav")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_snippets_run_in_order(page, capsys):
    text = page.read_text()
    if '"background"' in text:  # the folders that the guides speak of
        background, guests = load_voices("background"), load_voices("guests")
        several = [name for name, count in Counter(background.target).items() if count > 3][:27]
        for recording, name in zip(background.data, background.target, strict=True):
            if name in several and recording.file.endswith("0.opus"):
                write(recording, "background", name, recording.meta["session"], "0.wav", end=3)
        for name, clips in zip(["alice", "carol", "bob", "dave"], guests.data.reshape(4, 6), strict=True):
            for number, clip in enumerate(clips[:3]):
                write(clip, f"staff/{name}/{number}.wav" if number < 2 and name < "c" else f"{name}{number}.wav")
    namespace = {}
    for snippet in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(compile(snippet, page.name, "exec"), namespace)
    printed = capsys.readouterr().out.splitlines()
    promises = re.findall(r"^print.*  # (\[.*\])$", text, re.MULTILINE)
    assert [line for line in printed if line in promises] == promises
    assert promises or "\nassert " in text, "A page must promise a result, by a comment after print or by assert."


def test_the_api_reference_lists_every_public_name():
    listed = set(re.findall(r"^(?:   |.. data:: )(\w+)$", (ROOT / "docs/api.md").read_text(), re.MULTILINE))
    submodules = {"base", "datasets", "metrics", "plot"}
    public = set(skspeaker.__all__).union(*(getattr(skspeaker, name).__all__ for name in submodules))
    assert listed == public - submodules - {"__version__"}


def percentages(output):
    return [float(value) for value in re.findall(r"EER:? ([\d.]+)%", output)]


def test_quickstart(run, voices):
    list(write_folder("voices", voices))
    assert re.findall(r"accepted|rejected", run("quickstart.py")) == ["accepted", "rejected"]
    assert max(percentages(run("quickstart.py", "voices"))) < 30


def test_grid_search(run):
    assert max(percentages(run("grid_search.py"))) < 25
    assert Path("grid_search.png").stat().st_size > 5000


def test_trial_list(run):
    overall = next(line for line in run("trial_list.py").splitlines() if line.startswith("overall")).split()
    written = read_scores("scores.tsv")
    assert len(written) == 30 * 29 // 2
    assert float(overall[3]) == pytest.approx(100 * equal_error_rate(written.target, written.score), abs=0.01)
    assert float(overall[3]) < 20


def test_sklearn_pipelines(run):
    accuracy, agreement = map(float, re.findall(r"\d\.\d+", run("sklearn_pipelines.py")))
    assert accuracy > 0.8
    assert agreement > 0.2


def test_neural_encoder(run, encoder):
    neural, fused = percentages(run("neural_encoder.py", encoder))
    assert fused < neural < 50  # the encoder is a toy, so our own views must help it


def test_who_speaks_when(run):
    assert float(re.search(r"DER ([\d.]+)%", run("who_speaks_when.py"))[1]) < 10
    assert len(set(read_rttm("call.rttm").speaker)) == 3
    assert Path("call.png").stat().st_size > 5000


def test_dask_cluster(run):
    assert max(percentages(run("dask_cluster.py"))) < 30


def test_reproduce_papers(run):
    voices, rows = make_voices(12, seconds=2, random_state=0), ["id\tpath\tspeaker\tsex\thandset\tpart"]
    enrolled, trials = np.unique(voices.target)[8:], []
    for path, speaker, recording in zip(write_folder(".", voices), voices.target, voices.data, strict=True):
        part = "background" if speaker not in enrolled else "enroll" if recording.meta["session"] == "0" else "test"
        rows.append(
            "\t".join([recording.id, str(path), speaker, recording.meta["sex"], recording.meta["handset"], part])
        )
        trials += [f"{name} {recording.id} {'non' * (name != speaker)}target" for name in enrolled if part == "test"]
    Path("manifest.tsv").write_text("\n".join(rows))
    Path("trials").write_text("\n".join(trials))
    output = run("reproduce_papers.py", ".", 1)
    eers = [(name, float(eer)) for name, eer in re.findall(r"^\| (.+?) \| ([\d.]+) ±", output, re.MULTILINE)]
    one_model, paper_b = dict(eers[:7]), dict(eers[-4:])
    assert one_model["MSHEQ on both"] < one_model["MFCC + MACV"]  # what both papers found
    assert paper_b["HEQ"] < paper_b["none"]
    assert len(list(Path().glob("det_*.png"))) == 3
