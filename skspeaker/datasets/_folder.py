"""Recordings that lie in one folder for each speaker."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from sklearn.utils import Bunch

from skspeaker.audio import Recording
from skspeaker.datasets._bunch import make_bunch
from skspeaker.datasets._cells import nfc
from skspeaker.datasets._lines import StrPath

# Wider than what can be decoded: an error at decoding names the file, and skipping it would not.
_AUDIO = (
    "3g2 3ga 3gp aac ac3 aif aifc aiff alaw amr ape au avi awb caf flac gsm m4a m4b m4v mka mkv mov mp2 mp3 "
    "mp4 mpga nist oga ogg opus pcm raw rf64 shn snd sph spx ulaw voc vox w64 wav wave weba webm "
    "wma wv wv1 wv2"
)
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


def load_folder(folder: StrPath, *, suffixes: Collection[str] | None = None) -> Bunch:
    """List the recordings in ``<folder>/<speaker>/[<session>/]<file>``, without decoding them.

    Hidden files and files that are not audio are passed over. Links are followed.

    Parameters
    ----------
    folder : path
        The folder that holds one folder for each speaker. Files may lie deeper than the session.
    suffixes : collection of str, optional
        The endings that mark audio, in any letter case. By default, all the usual ones.

    Returns
    -------
    Bunch
        ``data`` holds a :class:`~skspeaker.Recording` for each file, sorted by path; ``target`` the
        speakers; and ``meta["session"]`` the session folders, if there are any. Ids are the file names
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
    root = Path(folder).absolute()
    wanted = _AUDIO.split() if suffixes is None else [suffixes] if isinstance(suffixes, str) else suffixes
    endings = tuple("." + suffix.lower().lstrip(".") for suffix in wanted)
    files = [parts for parts in _walk(root, (), {root.resolve()}) if parts[-1].lower().endswith(endings)]
    if not files:
        raise ValueError(
            f"{folder} holds no audio files. Expected <speaker>/[<session>/]<file> inside it; "
            "pass suffixes= if the files have an unusual ending."
        )
    if loose := [parts[0] for parts in files if len(parts) == 1]:
        raise ValueError(
            f"{root / loose[0]} is in no speaker's folder. "
            "Move it into one, or pass the folder that holds one folder for each speaker."
        )
    paths = ["/".join(parts) for parts in files]
    stems = [nfc(parts[-1].rpartition(".")[0]) for parts in files]
    ids = next(ids for ids in (stems, list(map(nfc, paths)), paths) if len(set(ids)) == len(files))
    recordings = [
        Recording(str(root / path), id=name, meta={"session": nfc(parts[1])} if len(parts) > 2 else None)
        for path, name, parts in zip(paths, ids, files, strict=True)
    ]
    return make_bunch(recordings, [nfc(parts[0]) for parts in files])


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
