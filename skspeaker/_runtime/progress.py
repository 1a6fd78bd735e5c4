"""Progress bars: one for each long step, and none for the steps within it."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_thread = threading.local()


@contextmanager
def no_bars() -> Iterator[None]:
    """Hide the bars of whatever this thread does inside."""
    outer = getattr(_thread, "hidden", False)
    _thread.hidden = True
    try:
        yield
    finally:
        _thread.hidden = outer


@contextmanager
def passing_bars(title: str) -> Iterator[None]:
    """Show the bar of each long step that this thread takes inside, under one title, until the step ends."""
    _thread.title = title
    try:
        yield
    finally:
        _thread.title = None


@contextmanager
def progress(
    description: str, total: int | None, verbose: bool, **options: object
) -> Iterator[Callable[[int], object]]:
    """Give a function that advances a bar, which is shown on request. `options` go to tqdm."""
    if title := getattr(_thread, "title", None):
        description, verbose, options = f"{title}: {description}", True, options | {"leave": False}
    if not verbose or getattr(_thread, "hidden", False):
        yield lambda steps: None
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # a notebook without widgets gets a text bar
        from tqdm.auto import tqdm

    with tqdm(desc=description, total=total, **options) as bar:
        yield bar.update
        bar.total = bar.n  # a step that converges early is complete
