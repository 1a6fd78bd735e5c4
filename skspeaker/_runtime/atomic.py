"""Writing a file whole or not at all."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

_OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Let the block clean up before SIGTERM ends the process. A program's own handler is left alone."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    received = []

    def unwind(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received:
            signal.raise_signal(signal.SIGTERM)


def _nameless_file(folder: Path, mode: int, stack: ExitStack) -> Path | None:
    """A file in `folder` that goes away however the process ends. Only Linux has them, and not on every disk."""
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):
            stack.callback(os.close, descriptor := os.open(folder, os.O_TMPFILE | os.O_RDWR, mode))
            return _OPEN_FILES / str(descriptor)
    return None


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[Path]:
    """Give a draft of the same name, which takes the place of `path` only on success.

    A link stays a link, and an old file keeps its permissions.
    """
    target, name = Path(path).resolve(), Path(path).name
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}: it is not a regular file. Pass the name of the file to write.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: {target.parent} is not a folder. Create it first.")
    with _unwinding_on_sigterm(), ExitStack() as stack:

        def temporary(folder: Path | None, prefix: str) -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=prefix)), name)

        if nameless := _nameless_file(target.parent, mode, stack):
            (draft := temporary(None, "skspeaker-")).symlink_to(nameless)  # writers go by the name's suffix
        else:
            (draft := temporary(target.parent, ".draft-")).touch(mode)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        if nameless:  # a link cannot replace a file, so the finished draft has a name for an instant
            os.link(nameless, draft := temporary(target.parent, ".draft-"), follow_symlinks=True)
        draft.replace(target)
