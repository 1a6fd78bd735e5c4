"""Recordings that lie in one folder for each speaker."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from sklearn.utils import Bunch

from skspeaker.audio import Recording
from skspeaker.datasets._bunch import make_bunch
from skspeaker.datasets._tables._cells import nfc
from skspeaker.datasets._tables._lines import StrPath

# Wider than what can be decoded: an error at decoding names the file, and skipping it would not.
_AUDIO = (
    "3g2 3ga 3gp aac ac3 aif aifc aiff alaw amr ape au avi awb caf flac gsm m4a m4b m4v mka mkv mov mp2 mp3 "
    "mp4 mpga nist oga ogg opus pcm raw rf64 shn snd sph spx ulaw voc vox w64 wav wave weba webm "
    "wma wv wv1 wv2"
)
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_NOT_SPEAKERS = re.compile(
    r"([fm]|(fe)?males?|(wo)?m[ae]n|boys|girls)([-_ ](speakers|voices))?"
    r"|(vox\d_)?(train(ing)?|dev(el(opment)?)?|val(id(ation)?)?|test(ing)?|eval(uation)?|enroll?(ment)?|background)"
    r"([-_ ]?(set|data|split|wav|aac|(clean|other)([-_]\d+)?))?",
    re.IGNORECASE,
)


def load_folder(
    folder: StrPath | Iterable[StrPath], *, layout: str | None = None, suffixes: Collection[str] | None = None
) -> Bunch:
    """List the recordings in ``<folder>/<speaker>/[<session>/]<file>``, without decoding them.

    Hidden files and files that are not audio are passed over. Links are followed.

    Parameters
    ----------
    folder : path or list of paths
        The folder that holds one folder for each speaker. Across several, one name is one speaker.
    layout : str, optional
        What each level of folders names, such as ``"sex/speaker/session"``. Levels other than ``speaker`` go to
        ``meta``, and ``*`` passes one over. Files may lie deeper, or anywhere below their speaker. The default
        is ``"speaker/session"``, unless the top folders are named like sexes or splits: that is an error.
    suffixes : collection of str, optional
        The endings that mark audio, in any letter case. By default, all the usual ones.

    Returns
    -------
    Bunch
        ``data`` holds a :class:`~skspeaker.Recording` for each file, sorted by path; ``target`` the
        speakers; and ``meta`` the other levels, such as ``session``. Ids are the file names
        without suffix if those are all different, and otherwise the paths below ``folder``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ["ann/monday/call1.wav", "bob/friday/call2.WAV", "bob/notes.txt"]:
    ...         pathlib.Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
    ...         pathlib.Path(folder, name).touch()
    ...     calls = load_folder(folder)
    >>> calls.target.tolist(), calls.meta["session"].tolist(), calls.data[0].id
    (['ann', 'bob'], ['monday', 'friday'], 'call1')
    """
    levels = _levels("speaker/session" if layout is None else layout)
    wanted = _AUDIO.split() if suffixes is None else [suffixes] if isinstance(suffixes, str) else suffixes
    endings = tuple("." + suffix.lower().lstrip(".") for suffix in wanted)
    roots = [Path(each).absolute() for each in ([folder] if isinstance(folder, str | os.PathLike) else folder)]
    files = [(root, parts) for root in roots for parts in _audio_files(root, endings, levels, stated=bool(layout))]
    paths = [str(root.joinpath(*parts)) for root, parts in files]
    if not paths or len(set(paths)) < len(paths):
        raise ValueError(f"Pass one or more folders, each once and none inside another; got {list(map(str, roots))}.")
    below = ["/".join(parts) for _, parts in files]
    stems = [nfc(parts[-1].rpartition(".")[0]) for _, parts in files]
    ids = next(ids for ids in (stems, list(map(nfc, below)), below, paths) if len(set(ids)) == len(files))
    facts = [
        {level: nfc(name) for level, name in zip(levels, parts[:-1], strict=False) if level != "*"}
        for _, parts in files
    ]
    speakers = [meta.pop("speaker") for meta in facts]
    recordings = [Recording(path, id=name, meta=meta) for path, name, meta in zip(paths, ids, facts, strict=True)]
    return make_bunch(recordings, speakers)


def _levels(layout: str) -> list[str]:
    levels = re.findall(r"[^/\\<>{}\[\]\s]+", str(layout).lower())
    named = [level for level in levels if level != "*"]
    if not isinstance(layout, str) or "speaker" not in named or len(set(named)) < len(named):
        raise ValueError(f'layout must name each level of folders once, as in "sex/speaker/session"; got {layout!r}.')
    return levels[:-1] if levels[-1] == "file" else levels


def _audio_files(root: Path, endings: tuple[str, ...], levels: list[str], *, stated: bool) -> list[tuple[str, ...]]:
    files = [parts for parts in _walk(root, (), {root.resolve()}) if parts[-1].lower().endswith(endings)]
    if not files:
        raise ValueError(
            f"{root} holds no audio files. Expected {'/'.join(levels)}/<file> inside it; "
            "pass suffixes= if the files have an unusual ending."
        )
    if loose := [parts for parts in files if len(parts) <= levels.index("speaker") + 1]:
        raise ValueError(
            f"{root.joinpath(*loose[0])} is in no speaker's folder, if the layout is {'/'.join(levels)}. "
            "Move it into one, or pass the folder that holds one folder for each speaker."
        )
    tops = {parts[0] for parts in files}
    odd = sorted(filter(_NOT_SPEAKERS.fullmatch, tops))
    # One Dev among many speakers is a person, and so are F and M among other initials.
    if not stated and (2 * len(odd) >= len(tops) or sum(len(name) > 1 for name in odd) > 1):
        raise ValueError(
            f"The folders {odd[:6]} in {root} are named like sexes or splits, and not like speakers. Say what each "
            'level names: layout="sex/speaker/session", "split/speaker/session" or, if they are speakers, '
            '"speaker/session".'
        )
    return files


def _walk(folder: Path, parts: tuple[str, ...], above: set[Path]) -> Iterator[tuple[str, ...]]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        path = folder / entry.name
        if not (path.is_dir() if entry.is_symlink() else entry.is_dir()):
            yield (*parts, entry.name)
            continue
        real = path.resolve()
        if not any(seen.is_relative_to(real) for seen in above):  # A link upwards would never end.
            yield from _walk(path, (*parts, entry.name), above | {real})
