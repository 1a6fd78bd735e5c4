"""Real users' files against their known values."""

import csv
import sys

import numpy as np
import pytest
import soundfile

from skspeaker.audio import Recording, RecordingError, load_audio


@pytest.fixture(scope="module")
def files(shared):
    folder = shared / "inputs/audio"
    with (folder / "expected.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if int(row["frames"])]
    return [(folder / row["file"], row) for row in rows]


def channels(path, row):
    return np.stack([load_audio(Recording(path, channel=c))[0] for c in range(int(row["channels"]))], axis=1)


def test_every_file_decodes_to_its_known_values(files, shared):
    for path, row in files:
        samples = channels(path, row)
        assert load_audio(path)[1] == int(row["rate"]), path
        assert 0 <= len(samples) - int(row["frames"]) <= int(row["extra_frames_allowed"]), path
        rms = np.sqrt(np.mean(samples.astype(float) ** 2))
        assert rms == pytest.approx(float(row["rms"]), rel=0.02), path
        if row["reference"] != "-":
            reference, _ = soundfile.read(shared / "inputs/audio" / row["reference"], always_2d=True)
            np.testing.assert_array_equal(samples, reference)


def test_segments_and_uploads_of_every_format_equal_the_whole(files):
    for path, _ in files:
        whole, rate = load_audio(path)
        first, last = len(whole) // 3, 2 * len(whole) // 3
        with path.open("rb") as file:
            for source in (path, path.read_bytes(), file):
                part, _ = load_audio(Recording(source, start=first / rate, end=last / rate))
                np.testing.assert_allclose(part, whole[first:last], atol=1e-7, err_msg=str(path))


def test_a_header_without_samples_is_empty(shared):
    with pytest.raises(RecordingError, match=r"no_audio_data.*empty"):
        load_audio(shared / "inputs/audio/wav/no_audio_data_uncompressed.wav")


@pytest.mark.parametrize("name", ["sphere/123_1ulaw_shn.sph", "other/detodos.webm"])
def test_a_missing_extra_is_named(shared, monkeypatch, name):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.setitem(sys.modules, "desphere", None)
    with pytest.raises(RecordingError, match=r"pip install .skspeaker\[formats\]"):
        load_audio(shared / "inputs/audio" / name)
