"""The file: a zip of `model.json` and `.npy` arrays."""

import json
import math
import platform
import zipfile
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from sklearn.base import BaseEstimator

from skspeaker._runtime.atomic import replacing
from skspeaker._runtime.version import __version__
from skspeaker.persistence._encoding import ARRAY_KINDS, Decoder, Encoder
from skspeaker.persistence._migration import FORMAT_VERSION

MAX_JSON_BYTES = 2**28
_MAX_EXPANSION = 100  # trained arrays hardly compress, so a file that grows more than this is not a model
_MANIFEST = "model.json"
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "soundfile", "soxr")


class _RefusalError(ValueError):
    """A file that is sound, but that this program will not load."""


def save(model: BaseEstimator, path: str | PathLike[str]) -> None:
    """Write a model to a file, whole or not at all.

    The file holds parameters, trained arrays and speakers' models, but no audio and no code. It is
    biometric data, so a new file can be read by its owner only.

    Parameters
    ----------
    model : estimator
        Any of ours, or a Pipeline or union of ours and the usual scikit-learn steps. Of a fitted search,
        the best estimator is saved. A step that cannot be saved is named before anything is written.
    path : str or path

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skspeaker import CosineScorer
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "staff.skspeaker")
    ...     save(CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"]), path)
    ...     load(path).predict([[0, 2]]).tolist()
    ['bob']
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"save(model, path) takes an estimator first; got {type(model).__name__}.")
    encoder = Encoder()
    content = {"format": "skspeaker", "format_version": FORMAT_VERSION, "model": encoder.encode(model, "The model")}
    versions = {"skspeaker": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    text = json.dumps(content | {"n_arrays": len(encoder.stacks), "versions": versions}, separators=(",", ":"))
    if len(text) > MAX_JSON_BYTES:
        raise ValueError("The model has too many speakers to be loaded again (about half a million). Split it.")
    with replacing(path, 0o600) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text)
        for (dtype, shape), (number, stack) in encoder.stacks.items():
            with archive.open(f"{number}.npy", "w", force_zip64=True) as entry:
                header = {"descr": dtype, "fortran_order": False, "shape": (len(stack), *shape)}
                npy.write_array_header_1_0(entry, header)
                for array in stack:
                    entry.write(np.ravel(np.asarray(array, dtype)).view(np.uint8).data)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as entry:
        npy.read_magic(entry)
        shape, _, dtype = npy.read_array_header_1_0(entry)
        # NumPy allocates what the header claims, so the claim is checked first.
        size = entry.tell() + math.prod(shape) * dtype.itemsize
        if dtype.kind not in ARRAY_KINDS or size != archive.getinfo(name).file_size:
            raise ValueError(f"{name} is not a plain array of the size that it claims")
        entry.seek(0)
        return npy.read_array(entry, allow_pickle=False)


def _read(archive: zipfile.ZipFile, limit: int) -> BaseEstimator:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > limit or archive.getinfo(_MANIFEST).file_size > MAX_JSON_BYTES:
        raise _RefusalError(
            f"it would unpack to {unpacked:,} bytes, past the limit (max_bytes, {_MAX_EXPANSION} times the "
            f"file's size, and {MAX_JSON_BYTES:,} for the JSON). If it is a large model, raise max_bytes."
        )
    content = json.loads(archive.read(_MANIFEST))
    if content["format"] != "skspeaker" or content["format_version"] < 1:
        raise ValueError("it is of another format")
    if content["format_version"] > FORMAT_VERSION:
        raise _RefusalError(
            f"it has the newer format version {content['format_version']}, and this skspeaker reads up to "
            f"{FORMAT_VERSION}. Upgrade skspeaker."
        )
    stacks = [_read_array(archive, f"{n}.npy") for n in range(content["n_arrays"])]
    model = Decoder(stacks, content["format_version"]).decode(content["model"])
    if not isinstance(model, BaseEstimator):
        raise ValueError("it holds no estimator")
    return model


def load(path: str | PathLike[str], *, max_bytes: int = 2**33) -> BaseEstimator:
    """Read a model that `save` wrote. No code from the file is run, and only listed classes are built.

    Parameters
    ----------
    path : str or path
    max_bytes : int, default=8 GiB
        Refuse a file that would unpack to more than this.

    Examples
    --------
    >>> load(__file__)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: Cannot load ...: it is damaged or not a skspeaker model...
    """
    with Path(path).open("rb") as file:
        limit = min(max_bytes, _MAX_EXPANSION * Path(path).stat().st_size + 2**24)
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive, limit)
        except _RefusalError as error:
            raise ValueError(f"Cannot load {path}: {error}") from None
        except MemoryError:
            raise
        except Exception as error:  # a damaged file can fail in zipfile, json, NumPy or any constructor
            raise ValueError(
                f"Cannot load {path}: it is damaged or not a skspeaker model ({error}). Restore it from a copy."
            ) from error
