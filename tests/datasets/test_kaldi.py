import re

import numpy as np
import pytest
import soundfile

from skspeaker.audio import load_audio
from skspeaker.datasets import load_kaldi


@pytest.fixture
def kaldi(write):
    def kaldi(wav="u /a.wav", **files):
        for name, text in ({"wav.scp": wav, "utt2spk": "u ann"} | files).items():
            path = write(text, f"recipe/data/train/{name}")
        return path.parent

    return kaldi


def test_plain_folder(shared):
    calls = load_kaldi(shared / "inputs/lists/kaldi_plain")
    assert calls.target.tolist() == ["spk01", "spk01", "spk02", "spk03", "spk04", "spk05", "spk06"]
    assert "".join(calls.meta["sex"]) == "ffmfmfm"
    assert (calls.data[2].id, calls.data[2].file) == (
        "spk02-a",
        str(shared / "inputs/audio/wav/listinfo.wav"),
    )


@pytest.mark.parametrize(
    ("index", "reference", "channel", "start", "end"),
    [
        (0, "sphere/123_2alaw.wav", 0, 0, 0.9),
        (1, "sphere/123_2alaw.wav", 0, 0.9, 1.85),
        (2, "sphere/123_2alaw.wav", 1, 0.25, 1.5),
        (3, "sphere/123_2pcbe.wav", 1, 0.5, None),
        (4, "other/sin1k.flac", None, 0, 1),
        (6, "sphere/stereo.wav", 0, 0.2, 0.8),
        (7, "wav/listinfo.wav", None, 1, 2),
    ],
)
def test_piped_folder_gives_the_right_samples(shared, index, reference, channel, start, end):
    samples, rate = load_audio(load_kaldi(shared / "inputs/lists/kaldi_piped").data[index])
    whole, expected_rate = soundfile.read(shared / "inputs/audio" / reference, always_2d=True)
    part = whole[round(start * rate) : end and round(end * rate)]
    assert rate == expected_rate
    np.testing.assert_allclose(samples, part.mean(axis=1) if channel is None else part[:, channel], atol=1e-7)


@pytest.mark.parametrize(
    ("command", "path", "channel"),
    [
        ("/my calls/a.wav", "/my calls/a.wav", 0),
        ("/opt/sph2pipe -f wav -p -c 2 /a.sph|", "/a.sph", 1),
        ("sph2pipe -c 2 /a.sph | sox -t wav - -r 16k -t wav - remix 1 |", "/a.sph", 1),
        ("sox '/a (1)|.wav' -c 1 -b 16 -e signed-integer -t wav - remix 2 rate -v 48k |", "/a (1)|.wav", 1),
        ("sox /a\\ b.wav -t wav - channels 1 remix 1 |", "/a b.wav", None),
        ("ffmpeg -v 8 -i /a.m4a -ac 1 -ar 16000 -f wav -acodec pcm_s16le - 2>/dev/null |", "/a.m4a", None),
        ("ffmpeg -nostdin -i /a.mp3 -map_channel 0.0.1 -f wav pipe:1 |", "/a.mp3", 1),
        ('ffmpeg -i "/a b.mp3" -af "pan=mono|c0=c1" -f wav - |', "/a b.mp3", 1),
        ("flac -c -d -s /a.flac |", "/a.flac", 0),
        ("cat /a.wav | sox - -t wav - remix 2 |", "/a.wav", 1),
    ],
)
def test_commands_that_only_convert(kaldi, command, path, channel):
    (recording,) = load_kaldi(kaldi(f"u\t{command} \r\n")).data
    assert (recording.file, recording.channel) == (path, channel)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("sox /a.wav -t wav - speed 0.9 |", "speed"),
        ("sox /a.wav -t wav - trim 0 1 2 |", "'2'"),
        ("sox /a.wav -t wav - trim 0 -1 |", "'-1'"),
        ("sox /a.wav -t wav - trim 800s |", "trim 800s"),
        ("sox -c 2 /a.wav -t wav - |", "-c 2"),
        ("sox /a.wav -t wav - remix 1 2 |", "'2'"),
        ("sox /a.wav -t wav - remix 1v0.5 |", "remix 1v0.5"),
        ("sox -v 0.5 /a.wav -t wav - |", "-v"),
        ("sox -r 8000 /a.wav -t wav - |", "-r"),
        ("sox -t raw /a.raw -t wav - |", "-t raw"),
        ("sox /a.wav -e a-law -t wav - |", "-e a-law"),
        ("sox /a.wav /b.wav -t wav - |", "/b.wav"),
        ("sox /a.wav -t gsm - | sox - -t wav - |", "-t gsm"),
        ("sph2pipe -s 0:1 /a.sph |", "-s"),
        ("sph2pipe -c 1 /a.sph | sox - -t wav - remix 2 |", "second channel"),
        ("ffmpeg -sseof -3 -i /a.mp3 -f wav - |", "-sseof"),
        ("ffmpeg -i /a.mp3 -af volume=2 -f wav - |", "volume=2"),
        ("flac -cd --skip=5 /a.flac |", "--skip"),
        ("cat /a.wav /b.wav |", "/b.wav"),
        ("cat /a.wav | wav-reverberate - - |", "wav-reverberate"),
        ("cat $DATA/a.wav |", "'$'"),
        ("cat /a.wav; touch made |", "';'"),
        ("cat '/a.wav |", "quotation"),
        ("cat /a.wav | # old", "text follows"),
        ("/a.ark:17", "not an audio file"),
    ],
)
def test_other_commands_are_refused_by_name(kaldi, command, name):
    with pytest.raises(ValueError, match=rf"wav\.scp, line 1: .*{re.escape(name)}"):
        load_kaldi(kaldi(f"u {command}"))


@pytest.mark.parametrize(
    ("command", "start", "end"),
    [
        ("sox /a.wav -t wav - trim 1 |", 1, None),
        ("sox /a.wav -t wav - trim 1 4 remix 1 |", 1, 5),
        ("sox /a.wav -t wav - trim 1:00.5 =1:04 |", 60.5, 64),
        ("sox /a.wav -t wav - trim 1 4 trim 2 =9 |", 3, 5),
        ("sph2pipe -t 2: /a.sph | sox - -t wav - trim 1 =3 |", 3, 5),
        ("ffmpeg -ss 2 -to 7 -i /a.mp3 -f wav - |", 2, 7),
        ("ffmpeg -ss 2 -i /a.mp3 -to 7 -f wav - |", 2, 9),
        ("ffmpeg -i /a.mp3 -t 3 -ss 00:00:02 -f wav - |", 2, 5),
    ],
)
def test_commands_that_cut(kaldi, command, start, end):
    (recording,) = load_kaldi(kaldi(f"u {command}")).data
    assert (recording.start, recording.end) == (start, end)


@pytest.mark.parametrize(("times", "expected"), [("1 2", (11, 12)), ("1 -1", (11, 15)), ("1 5.2", (11, 15))])
def test_segments_count_from_the_cut(kaldi, times, expected):
    (recording,) = load_kaldi(kaldi("r sox /a.wav -t wav - trim 10 5 |", segments=f"u r {times}")).data
    assert (recording.start, recording.end) == expected


def test_mono_stereo_and_trimmed(shared):
    mono, stereo, trimmed = load_kaldi(shared / "inputs/lists/awkward/kaldi_more").data
    for recording, part in ((mono, np.s_[:]), (stereo, np.s_[:, 0]), (trimmed, np.s_[16000:64000])):
        np.testing.assert_allclose(load_audio(recording)[0], soundfile.read(recording.file)[0][part], atol=1e-7)


def test_resampling_downwards_needs_consent(kaldi, tmp_path):
    folder = kaldi(f"u sox {tmp_path}/a.wav -r 8000 -t wav - |")
    with pytest.raises(ValueError, match="rate cannot be read"):
        load_kaldi(folder)
    soundfile.write(tmp_path / "a.wav", np.zeros(4000), 8000)
    assert len(load_kaldi(folder).data) == 1
    soundfile.write(tmp_path / "a.wav", np.zeros(4000), 16000)
    with pytest.raises(ValueError, match=r"from 16000 Hz down to 8000 Hz.*sample_rate=8000"):
        load_kaldi(folder)
    assert len(load_kaldi(folder, sample_rate=8000).data) == 1


def test_segments(kaldi):
    folder = kaldi("r /a.wav\nunused odd-tool |", segments="u r 1.5 -1 1", spk2gender="ann F")
    (recording,) = load_kaldi(folder).data
    assert (recording.id, recording.start, recording.end, recording.channel) == ("u", 1.5, None, 1)
    assert recording.meta == {"session": "r", "sex": "f"}


def test_root(kaldi, write, tmp_path, monkeypatch):
    folder = kaldi("u audio/a.wav")
    with pytest.raises(ValueError, match=r"'audio/a\.wav' is not under.*root="):
        load_kaldi(folder)
    ours = write(name="recipe/audio/a.wav")
    monkeypatch.chdir(tmp_path / "recipe")
    assert load_kaldi("data/train").data[0].file == str(ours)
    monkeypatch.chdir(write(name="other/audio/a.wav").parents[1])
    with pytest.raises(ValueError, match=r"different files.*root="):
        load_kaldi(folder)
    assert load_kaldi(folder, root=tmp_path / "recipe").data[0].file == str(ours)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"wav": "u /a.wav\nv /b.wav"}, "wav.scp, line 2: 'v' is not in utt2spk"),
        ({"wav": "u /a.wav\n\nu /b.wav"}, "wav.scp, line 3: 'u' is also on line 1"),
        ({"wav": "u"}, "wav.scp, line 1: nothing follows"),
        ({"utt2spk": "u ann\nv bob"}, "utt2spk, line 2: 'v' is not in wav.scp"),
        ({"utt2spk": "u Ann Lee"}, "utt2spk, line 1: found 3 columns"),
        ({"segments": ""}, "segments has no rows"),
        ({"segments": "u r 0 1"}, "segments, line 1: the recording 'r' is not in wav.scp"),
        ({"segments": "u u 2 1"}, "segments, line 1: end .* must come after"),
        ({"segments": "u u 0 x"}, "segments, line 1: 'x' is not a number"),
        ({"spk2gender": "ann 1"}, "spk2gender, line 1: .*f or m"),
    ],
)
def test_faults_are_named(kaldi, files, message):
    with pytest.raises(ValueError, match=message):
        load_kaldi(kaldi(**files))


def test_not_a_data_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"has no wav\.scp"):
        load_kaldi(tmp_path)
