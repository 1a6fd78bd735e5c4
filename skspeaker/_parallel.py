"""The one loop that serves a single core, threads and a cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from skspeaker._blas import one_blas_thread
from skspeaker._parameters import title
from skspeaker._progress import no_bars, progress
from skspeaker._shutdown import delaying_exit

_thread = threading.local()


def _run(function: Callable[[Any], Any], batch: Any) -> Any:
    outer = getattr(_thread, "busy", False)
    _thread.busy = True
    try:
        with no_bars():
            return function(batch)
    finally:
        _thread.busy = outer


def _run_on_worker(function: Callable[[Any], Any], batch: Any) -> Any:
    with delaying_exit(), one_blas_thread():
        return _run(function, batch)


def _unchanged(value: Any) -> Any:
    return value


def map_batches(function: Callable[[Any], Any], batches: Sequence[Any], n_jobs: int | None) -> Iterator[Any]:
    """Yield `function(batch)` in order. A loop within a loop stays on its own thread."""
    with one_blas_thread():
        if len(batches) < 2 or getattr(_thread, "busy", False) or effective_n_jobs(n_jobs) == 1:
            yield from (_run(function, batch) for batch in batches)
            return
        if client := getattr(get_active_backend()[0], "client", None):
            # On Dask the function, which holds the model, goes to each worker once and not with every batch.
            # As the result of a task, unlike scattered data, it can be made again when a worker is lost.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")  # once, which is what it advises
                function = client.submit(partial(_unchanged, function), pure=False)
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)
        yield from parallel(delayed(_run_on_worker)(function, batch) for batch in batches)


def slices(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into consecutive slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def map_counted(function: Callable[[Any], Any], batches: Sequence[Any], total: int, owner: Any) -> Iterator[Any]:
    """`map_batches` with the `n_jobs` and `verbose` of the estimator `owner`. The results have `total` rows."""
    with progress(title(owner), total, getattr(owner, "verbose", False)) as advance:
        for rows in map_batches(function, batches, getattr(owner, "n_jobs", None)):
            advance(len(rows))
            yield rows


def _each(function: Callable[[Any], Any], batch: Sequence[Any]) -> list[Any]:
    return [function(item) for item in batch]


def map_items(
    function: Callable[[Any], Any], items: Sequence[Any], owner: Any = None, *, batch_size: int = 16
) -> Iterator[Any]:
    """Yield `function(item)` in order."""
    batches = [items[part] for part in slices(len(items), min(batch_size, len(items) // 16 + 1))]
    for results in map_counted(partial(_each, function), batches, len(items), owner):
        yield from results
