"""The one loop that serves a single core, threads and a cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from skspeaker._parameters import title

_thread = threading.local()


@cache
def thread_pools() -> ThreadpoolController:
    """The BLAS and OpenMP pools. Finding them takes milliseconds, so it is done once."""
    return ThreadpoolController()


class _OneBlasThread:
    """Holds BLAS to one thread. The setting is global, so the last thread to leave restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit = thread_pools().limit(limits=1, user_api="blas")
            self._holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@contextmanager
def _inside_loop() -> Iterator[None]:
    outer = getattr(_thread, "busy", False)
    _thread.busy = True
    try:
        yield
    finally:
        _thread.busy = outer


def _run(function: Callable[[Any], Any], batch: Any) -> Any:
    # One BLAS thread is faster on cache-sized blocks, and makes results independent of n_jobs.
    with one_blas_thread, _inside_loop():
        return function(batch)


def progress(description: str, total: int, verbose: Any) -> tqdm:
    """A progress bar, shown only on request and never inside another loop."""
    return tqdm(desc=description, total=total, disable=not verbose or getattr(_thread, "busy", False))


def map_batches(function: Callable[[Any], Any], batches: Sequence[Any], n_jobs: int | None) -> Iterator[Any]:
    """Yield `function(batch)` in order. A loop within a loop stays on its own thread."""
    if len(batches) < 2 or getattr(_thread, "busy", False) or effective_n_jobs(n_jobs) == 1:
        return (_run(function, batch) for batch in batches)
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)
    return parallel(delayed(_run)(function, batch) for batch in batches)


def slices(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into consecutive slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def _each(function: Callable[[Any], Any], batch: Sequence[Any]) -> list[Any]:
    return [function(item) for item in batch]


def map_items(
    function: Callable[[Any], Any], items: Sequence[Any], owner: Any = None, *, batch_size: int = 16
) -> Iterator[Any]:
    """Yield `function(item)` in order, with the `n_jobs` and `verbose` of the estimator `owner`."""
    size = min(batch_size, len(items) // 16 + 1)
    batches = [items[part] for part in slices(len(items), size)]
    results = map_batches(partial(_each, function), batches, getattr(owner, "n_jobs", None))
    if not getattr(owner, "verbose", False):
        yield from chain.from_iterable(results)
        return
    with progress(title(owner), len(items), True) as bar:
        for batch in results:
            bar.update(len(batch))
            yield from batch
