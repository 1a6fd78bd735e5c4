"""Progress bars: one for each long step, and none for the steps within it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

_hidden = ContextVar("hidden", default=False)
_title = ContextVar("title", default="")


def no_bars() -> AbstractContextManager[object]:
    """Hide the bars of whatever this thread does inside."""
    return _hidden.set(True)


def passing_bars(title: str) -> AbstractContextManager[object]:
    """Show the bar of each long step that this thread takes inside, under one title, until the step ends."""
    return _title.set(title)


@contextmanager
def progress(
    description: str, total: int | None, verbose: bool, **options: object
) -> Iterator[Callable[[int], object]]:
    """Give a function that advances a bar, which is shown on request. `options` go to tqdm."""
    if title := _title.get():
        description, verbose, options = f"{title}: {description}", True, options | {"leave": False}
    if not verbose or _hidden.get():
        yield lambda steps: None
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # a notebook without widgets gets a text bar
        from tqdm.auto import tqdm

    with tqdm(desc=description, total=total, **options) as bar:
        yield bar.update
        bar.total = bar.n  # a step that converges early is complete
