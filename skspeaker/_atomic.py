"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: Any, mode: int = 0o666) -> Iterator[Path]:
    """Give a draft of the same name, which takes the place of `path` only on success.

    A link stays a link, and an old file keeps its permissions.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}: it is not a regular file. Pass the name of the file to write.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: {target.parent} is not a folder. Create it first.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft-") as folder:
        draft = Path(folder, Path(path).name)
        draft.touch(mode)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
