"""Finding an encoder's weights: by short name, in a file or folder, or in a Hugging Face repository."""

import hashlib
import os
import tempfile
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skspeaker._runtime.extras import import_extra
from skspeaker._runtime.home import data_folder
from skspeaker.vectors._onnx_file import read_whole


class Published(NamedTuple):
    """One version of a file on the hub, and the rate that it was trained at."""

    repository: str
    filename: str
    revision: str
    sha256: str
    rate: int = 16000


SHORT_NAMES = {
    "campplus": Published(
        "csukuangfj/speaker-embedding-models",
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
        "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    ),
    "resnet34": Published(
        "Wespeaker/wespeaker-voxceleb-resnet34-LM",
        "voxceleb_resnet34_LM.onnx",
        "f0c48c298fd835726c27956a5d617bad7115627e",
        "7bb2f06e9df17cdf1ef14ee8a15ab08ed28e8d0ef5054ee135741560df2ec068",
    ),
}


def published(encoder: object) -> Published | None:
    """What a short name stands for. A `Path` is never one."""
    return SHORT_NAMES.get(encoder) if isinstance(encoder, str) else None


def _from_hub(function: str, repository: str, remedy: str = "Pass an ONNX file instead.", **options: object) -> Path:
    hub = import_extra("huggingface_hub", "neural", "Loading an encoder by name")
    try:
        return Path(getattr(hub, function)(repository, **options))
    except Exception as error:  # the hub's errors share no base class
        raise OSError(f"Could not download {repository!r} from Hugging Face ({error}). {remedy}") from error


def _checked(file: Path, source: Published, remedy: str) -> bytes:
    content = file.read_bytes()
    if (found := hashlib.sha256(content).hexdigest()) != source.sha256:
        raise OSError(f"{file.name} is damaged or another file: its SHA-256 is {found}, not {source.sha256}. {remedy}")
    return content


def _read_published(source: Published) -> bytes:
    file = data_folder() / "skspeaker/encoders" / source.filename
    if file.is_file():
        return _checked(file, source, f"Delete {file}, and it will be downloaded.")
    address = f"https://huggingface.co/{source.repository}/resolve/{source.revision}/{source.filename}"
    remedy = f"Fetch {address} in another way, and put it at {file}"
    file.parent.mkdir(parents=True, exist_ok=True)
    # Only a whole, checked file gets its place, so processes may race.
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".draft-") as folder:
        options = {"filename": source.filename, "revision": source.revision, "local_dir": folder}
        draft = _from_hub("hf_hub_download", source.repository, remedy, **options)
        content = _checked(draft, source, remedy)
        draft.replace(file)
    return content


def _only_model(folder: Path, name: str | os.PathLike[str]) -> str:
    files = (file.relative_to(folder) for file in folder.rglob("*.onnx", case_sensitive=False) if file.is_file())
    found = sorted(file.as_posix() for file in files if not any(part.startswith(".") for part in file.parts))
    if len(found) != 1:
        raise ValueError(f"{os.fspath(name)!r} must hold one ONNX file, but has {found}. Choose one with filename=.")
    return found[0]


def _read_repository(name: str, filename: str | None, revision: str | None) -> bytes:
    if filename is None:
        folder = _from_hub("snapshot_download", name, revision=revision, allow_patterns="*.onnx")
        filename, revision = _only_model(folder, name), folder.name
    inside = PurePosixPath(filename)
    file = _from_hub("hf_hub_download", name, filename=str(inside), revision=revision)
    commit = file.parents[len(inside.parts) - 1].name  # a snapshot's folder is named after it

    @cache
    def locate(location: str) -> Path:
        return _from_hub("hf_hub_download", name, filename=str(inside.parent / location), revision=commit)

    return read_whole(file, locate)


def read_weights(encoder: str | os.PathLike[str], filename: str | None = None, revision: str | None = None) -> bytes:
    """The ONNX model that an ``encoder=`` argument names, with its weights inside."""
    if source := published(encoder):
        if filename or revision:
            raise ValueError(f"{encoder!r} is one fixed file. To choose another, pass encoder={source.repository!r}.")
        return _read_published(source)
    path = Path(encoder).expanduser()
    if path.is_file():
        return read_whole(path)
    if path.is_dir() and encoder:
        return read_whole(path / (filename or _only_model(path, encoder)))
    if not isinstance(encoder, str) or encoder.lower().endswith(".onnx") or encoder.count("/") != 1:
        raise FileNotFoundError(
            f'encoder={encoder!r} is neither a file, a folder, a repository name such as "owner/model", '
            f"nor one of {list(SHORT_NAMES)}."
        )
    return _read_repository(encoder, filename, revision)


def fingerprint(encoder: object, filename: str | None = None, revision: str | None = None) -> str:
    """The SHA-256 of an encoder's weights, for the key of a cache. A short name's is known without its file."""
    if not isinstance(encoder, str | os.PathLike):
        raise TypeError(f"The weights of {encoder!r} cannot be identified. Pass a short name, a file or a repository.")
    source = published(encoder)
    return source.sha256 if source else hashlib.sha256(read_weights(encoder, filename, revision)).hexdigest()
