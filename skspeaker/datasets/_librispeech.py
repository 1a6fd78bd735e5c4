"""LibriSpeech, downloaded once and kept in scikit-learn's data home."""

import hashlib
import shutil
import tarfile
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from sklearn.utils import Bunch
from tqdm.utils import CallbackIOWrapper

from skspeaker._runtime.home import data_folder
from skspeaker._runtime.progress import progress
from skspeaker.datasets._bunch import make_bunch
from skspeaker.datasets._folder import load_folder
from skspeaker.datasets._tables._lines import StrPath

# The MD5 sums that OpenSLR publishes.
CHECKSUMS = {
    "dev-clean": "42e2234ba48799c1f50f24a7926300a1",
    "dev-other": "c8d0bcc9cca99d4f8b62fcc847357931",
    "test-clean": "32fa31d27d2e1cad72775fee3f4849a9",
    "test-other": "fb5a50374b501bb3bac4815ee91d3135",
    "train-clean-100": "2a93770f6d5c6c964bc36631d331a522",
    "train-clean-360": "c0e676e450a7ff2f54aeade5171606fa",
    "train-other-500": "d1a0fd59409feb2c614ce4d30c387708",
}
_TIMEOUT_SECONDS = 60


def fetch_librispeech(
    subset: str = "dev-clean",
    *,
    data_home: StrPath | None = None,
    download_if_missing: bool = True,
    mirror: str = "https://www.openslr.org/resources/12",
    verbose: bool = True,
) -> Bunch:
    """List a subset of LibriSpeech (read English at 16 kHz, CC BY 4.0), downloading it if needed.

    The archive is checked against its published sum. A subset enters the cache whole or not at all.

    Parameters
    ----------
    subset : str, default="dev-clean"
        ``"dev-clean"``, ``"dev-other"``, ``"test-clean"`` or ``"test-other"`` (about 0.3 GB each),
        ``"train-clean-100"`` (6 GB), ``"train-clean-360"`` or ``"train-other-500"``. Unpacking needs
        twice the archive's size on disk.
    data_home : path, optional
        The cache; by default :func:`sklearn.datasets.get_data_home`.
    download_if_missing : bool, default=True
        If False, a subset that is not in the cache raises ``OSError``.
    mirror : str, default="https://www.openslr.org/resources/12"
        The address of the folder that holds ``<subset>.tar.gz``. A ``file:`` address works too.
    verbose : bool, default=True
        Show progress bars while downloading and unpacking.

    Returns
    -------
    Bunch
        As from :func:`load_folder`, with ``session`` (the chapter) and ``sex`` in ``meta``.

    References
    ----------
    V. Panayotov, G. Chen, D. Povey and S. Khudanpur, "LibriSpeech: an ASR corpus based on public domain
    audio books", ICASSP 2015.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as empty:  # doctest: +ELLIPSIS
    ...     fetch_librispeech("dev-clean", data_home=empty, download_if_missing=False)
    Traceback (most recent call last):
    OSError: LibriSpeech dev-clean is not in ... Pass download_if_missing=True.
    """
    if not isinstance(subset, str) or subset not in CHECKSUMS:
        raise ValueError(f"subset must be one of {list(CHECKSUMS)}; got {subset!r}.")
    cache = data_folder(data_home) / "librispeech" / subset
    if not cache.is_dir():
        if not download_if_missing:
            raise OSError(f"LibriSpeech {subset} is not in {cache.parent}. Pass download_if_missing=True.")
        cache.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache.parent, prefix=".download-") as scratch:
            archive, unpacked = Path(scratch, "archive"), Path(scratch, "LibriSpeech", subset)
            _download(f"{mirror.rstrip('/')}/{subset}.tar.gz", archive, CHECKSUMS[subset], verbose)
            _unpack(archive, verbose)
            for notes in unpacked.parent.glob("*.TXT"):
                notes.move_into(unpacked)
            try:
                unpacked.rename(cache)
            except OSError:
                if not cache.is_dir():  # Otherwise another process has just finished the same download.
                    raise
    speech = load_folder(cache)
    lines = (cache / "SPEAKERS.TXT").read_text(encoding="utf-8", errors="replace").splitlines()
    rows = [line.split("|") for line in lines if "|" in line and not line.startswith(";")]
    sexes = {row[0].strip(): {"sex": row[1].strip().lower()} for row in rows}
    for recording, speaker in zip(speech.data, speech.target, strict=True):
        recording.meta.update(sexes.get(speaker, {}))
    return make_bunch(speech.data, speech.target)


def _download(url: str, archive: Path, checksum: str, verbose: bool) -> None:
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response, archive.open("w+b") as file:
            size = int(response.headers.get("Content-Length", 0)) or None
            with progress("Downloading", size, verbose, unit="B", unit_scale=True) as advance:
                shutil.copyfileobj(CallbackIOWrapper(advance, response), file)
            file.seek(0)
            if hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest() != checksum:
                raise OSError(f"its checksum is not {checksum}, so it is damaged or cut short")
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError):  # It holds its connection open.
            error.close()
        raise OSError(f"{url} could not be downloaded ({error}). Try again, or pass another mirror=.") from error


def _unpack(archive: Path, verbose: bool) -> None:
    bar = progress("Unpacking", archive.stat().st_size, verbose, unit="B", unit_scale=True)
    with (
        bar as advance,
        archive.open("rb") as file,
        tarfile.open(None, "r|gz", CallbackIOWrapper(advance, file)) as tar,
    ):
        tar.extractall(archive.parent, filter="data")
