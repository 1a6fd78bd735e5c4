"""Kaldi data folders."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Real
from pathlib import Path

from sklearn.utils import Bunch

from skspeaker.audio import Recording, RecordingError, channel_index, load_audio
from skspeaker.datasets._bunch import make_bunch
from skspeaker.datasets._commands import Source, parse_source
from skspeaker.datasets._tables._cells import fold, nfc, parse_number
from skspeaker.datasets._tables._lines import StrPath, line_error, read_blocks

_PROBES = 100  # This many relative paths are tried in each folder that could be the root.


@dataclass(slots=True)
class _Entry:
    """A line of a Kaldi file: a key, and the rest."""

    file: Path
    line: int
    key: str
    rest: str

    def error(self, problem: object) -> ValueError:
        return line_error(self.file, self.line, problem)

    def fields(self, form: str, counts: Collection[int] = (1,)) -> list[str]:
        if len(fields := nfc(self.rest).split()) not in counts:
            raise self.error(f"found {len(fields) + 1} columns. Write {form}.")
        return fields


def load_kaldi(
    folder: StrPath, *, root: StrPath | None = None, sample_rate: int = 16000, encoding: str = "utf-8-sig"
) -> Bunch:
    """List the utterances of a Kaldi data folder.

    It reads ``wav.scp`` and ``utt2spk``, and ``segments`` and ``spk2gender`` if they are there. No
    command is run: the path, channel and times are taken from ``sph2pipe``, ``sox``, ``ffmpeg``, ``flac``
    and ``cat`` lines, and a command, option or effect that would change the sound is refused by name.
    As in Kaldi, channel 0 is read unless a command or ``segments`` says otherwise.

    Parameters
    ----------
    folder : path
        The data folder.
    root : path, optional
        The folder that relative paths start from: the recipe's working directory. By default it is the
        one that holds the files among the working directory, ``folder`` and the folders above that.
    sample_rate : int, default=16000
        The highest rate at which you will analyse the audio. Files keep their own rate, so a command
        that resamples one down to less than this is refused.
    encoding : str, default="utf-8-sig"
        The text encoding.

    Returns
    -------
    Bunch
        ``data`` holds a :class:`~skspeaker.Recording` for each utterance, with its id; ``target`` the
        speakers; ``meta["sex"]`` the entries of ``spk2gender``; and, with ``segments``,
        ``meta["session"]`` the recording that each was cut from.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "wav.scp").write_text("ann-1 sph2pipe -f wav -c 2 /calls/1.sph |")
    ...     _ = pathlib.Path(folder, "utt2spk").write_text("ann-1 ann")
    ...     calls = load_kaldi(folder)
    >>> calls.data[0].id, calls.data[0].channel, calls.target.tolist()
    ('ann-1', 1, ['ann'])
    """
    if not isinstance(sample_rate, Real) or not sample_rate > 0:
        raise ValueError(f"sample_rate must be a rate in Hz; got {sample_rate!r}.")
    folder = Path(folder)
    for name in ("wav.scp", "utt2spk"):
        if not (folder / name).exists():
            raise FileNotFoundError(f"{folder} has no {name}. Pass a Kaldi data folder, such as data/train.")
    wavs, speakers, segments, sexes = (
        _read(folder / name, encoding) for name in ("wav.scp", "utt2spk", "segments", "spk2gender")
    )
    utterances, listing = (segments, "segments") if segments else (wavs, "wav.scp")
    for listed, other, name in ((utterances, speakers, "utt2spk"), (speakers, utterances, listing)):
        if entry := next((entry for key, entry in listed.items() if key not in other), None):
            raise entry.error(f"{entry.key!r} is not in {name}. Add it there or remove this line.")
    form = "<utterance> <recording> <start> <end>"
    cuts = {key: entry.fields(form, (3, 4)) if segments else [key] for key, entry in utterances.items()}
    sources: dict[str, Source] = {}
    for key, (wav, *_) in cuts.items():
        if wav not in wavs:
            raise segments[key].error(f"the recording {wav!r} is not in wav.scp. Add it there or remove this line.")
        try:
            sources[wav] = sources.get(wav) or parse_source(wavs[wav].rest)
        except ValueError as error:
            raise wavs[wav].error(error) from None
    base = _find_root(folder, sources, wavs) if root is None else Path(root).absolute()
    for key, source in sources.items():
        source.path = str(base / source.path)
        if source.rate < sample_rate:
            _check_rate(source, wavs[key])

    recordings, target = [], []
    for key, (wav, *cut) in cuts.items():
        (speaker,) = speakers[key].fields("<utterance> <speaker>")
        meta = ({"session": wav} if segments else {}) | ({"sex": _sex(sexes[speaker])} if speaker in sexes else {})
        try:
            part = _cut(replace(sources[wav]), *cut)
            recordings.append(
                Recording(part.path, channel=part.channel, start=part.start, end=part.end, id=key, meta=meta)
            )
        except ValueError as error:
            raise utterances[key].error(error) from None
        target.append(speaker)
    return make_bunch(recordings, target)


def _read(path: Path, encoding: str) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    if not os.path.lexists(path):
        return entries
    for number, line in enumerate(chain.from_iterable(read_blocks(path, encoding)), 1):
        if not (words := line.strip().split(maxsplit=1)):
            continue
        entry = _Entry(path, number, nfc(words[0]), "".join(words[1:]))
        if not entry.rest:
            raise entry.error(f"nothing follows {entry.key[:80]!r}. Write an id, a space and its value.")
        if (first := entries.setdefault(entry.key, entry)) is not entry:
            raise entry.error(f"{entry.key!r} is also on line {first.line}. List each id once.")
    if not entries and path.name != "spk2gender":
        raise ValueError(f"{path} has no rows. Check that it was saved whole.")
    return entries


def _cut(source: Source, start: str = "", end: str = "", channel: str = "0") -> Source:
    """Narrow a source to a line of ``segments``. Kaldi never mixes channels: it takes the first."""
    if start:
        source.trim(parse_number(start), None if parse_number(end) == -1 else parse_number(end))
    if source.mono and channel_index(channel):
        raise ValueError("the recording has one channel after its command. Remove the last column.")
    source.pick(channel_index(channel) or 0)
    return source


def _sex(entry: _Entry) -> str:
    if (sex := fold(entry.rest)) not in ("f", "m", "female", "male"):
        raise entry.error(f"{entry.rest!r} is not a value that Kaldi knows. Write f or m, or remove the line.")
    return sex[0]


def _find_root(folder: Path, sources: dict[str, Source], wavs: dict[str, _Entry]) -> Path:
    relative = [key for key, source in sources.items() if not Path(source.path).is_absolute()]
    if not relative:
        return folder
    probes = [sources[key].path for key in relative[:: 1 + len(relative) // _PROBES]]
    places = (Path(os.path.abspath(folder)), folder.resolve())  # noqa: PTH100 (links stay unresolved)
    hits: dict[frozenset[str], Path] = {}  # Two folders that lead to the same files are one choice.
    for base in dict.fromkeys([Path.cwd(), *(above for place in places for above in (place, *place.parents))]):
        if files := frozenset(map(os.path.realpath, filter(os.path.isfile, (base / path for path in probes)))):
            hits.setdefault(files, base)
    if len(hits) == 1:
        return next(iter(hits.values()))
    if hits:
        cause = f"relative paths lead to different files from {' and from '.join(map(str, hits.values()))}"
    else:
        cause = f"{probes[0]!r} is not under the working directory, the data folder or a folder above it"
    raise wavs[relative[0]].error(f"{cause}. Pass root=<the folder that they start from>.")


def _check_rate(source: Source, entry: _Entry) -> None:
    try:
        _, rate = load_audio(Recording(source.path, end=0.1))
    except RecordingError as error:
        cause = f"may resample the file down to {source.rate:g} Hz, and its rate cannot be read ({error})"
    else:
        if rate <= source.rate:
            return
        cause = f"resamples the file from {rate} Hz down to {source.rate:g} Hz"
    raise entry.error(
        f"the command {cause}. Pass sample_rate={source.rate:g} both here and to the system that you fit."
    )
