"""The lines of a text file, within stated limits."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

type StrPath = str | os.PathLike[str]

MAX_BYTES = 2**30  # After gunzip. A list of 6 million rows takes about half of this.
MAX_LINES = 20_000_000
MAX_LINE_LENGTH = 65_536
_BLOCK = 2**18
# Control codes other than tab and line feed, and the stand-ins for bytes that did not decode.
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\udc80-\udcff]")
_PLAIN = b"\t\n" + bytes(range(32, 128))
_ENCODING = 'If it is text, save it as UTF-8 or pass its encoding, such as encoding="cp1252" or "utf-16".'


def line_error(path: StrPath, line: int, problem: object) -> ValueError:
    """An error that names the file and the line."""
    return ValueError(f"{path}, line {line}: {problem}")


def _is_gzip(path: StrPath) -> bool:
    return Path(path).suffix.lower() == ".gz"


def open_text(path: Path) -> io.TextIOWrapper:
    """Open a file to write UTF-8, compressed if its name asks for that."""
    return io.TextIOWrapper(gzip.open(path, "wb") if _is_gzip(path) else path.open("wb"), "utf-8", newline="")


def read_blocks(path: StrPath, encoding: str) -> Iterator[list[str]]:
    """Iterate over blocks of lines, without their ends, so that the whole file is never in memory."""
    if Path(path).exists() and not Path(path).is_file():
        raise ValueError(f"{path} is not a regular file. Pass the path of a text file.")
    try:
        with gzip.open(path) if _is_gzip(path) else Path(path).open("rb") as stream:
            stream.seek(MAX_BYTES)  # Seeking in gzip unpacks without keeping anything.
            if stream.read(1):
                raise ValueError(f"{path} holds more than the limit of {MAX_BYTES:,} bytes. Split it.")
            stream.seek(0)
            with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
                done = 0
                while block := text.read(_BLOCK) + text.readline(MAX_LINE_LENGTH + 1):
                    lines = _split(path, block, done)
                    done += len(lines)
                    yield lines
    except UnicodeError as error:
        raise ValueError(f"{path} cannot be read as {encoding}. {_ENCODING}") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file ({error}). Copy it again or rename it.") from error


def _split(path: StrPath, block: str, done: int) -> list[str]:
    # For ASCII, deleting the allowed bytes is several times faster than the search.
    plain = block.isascii() and not block.encode().translate(None, _PLAIN)
    if not plain and (bad := _NOT_TEXT.search(block)):
        code = ord(bad[0]) & 0xFF
        problem = f"byte {code:#04x} is not text in this encoding. Remove it. {_ENCODING}"
        raise line_error(path, done + block.count("\n", 0, bad.start()) + 1, problem)
    # Files that were joined keep their byte-order marks in the middle.
    lines = block.replace("\ufeff", "").removesuffix("\n").split("\n")
    if len(longest := max(lines, key=len)) > MAX_LINE_LENGTH:
        problem = f"longer than the limit of {MAX_LINE_LENGTH:,} characters. Put each row on its own line."
        raise line_error(path, done + lines.index(longest) + 1, problem)
    if done + len(lines) > MAX_LINES:
        raise ValueError(f"{path} has more than the limit of {MAX_LINES:,} lines. Split it.")
    return lines
