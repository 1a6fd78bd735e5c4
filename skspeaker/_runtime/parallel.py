"""The one loop that serves a single core, threads and a cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence, Sized
from functools import partial
from itertools import batched
from typing import TypedDict

from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects
from joblib.parallel import get_active_backend

from skspeaker._runtime.blas import one_blas_thread
from skspeaker._runtime.parameters import title
from skspeaker._runtime.progress import no_bars, progress
from skspeaker._runtime.shutdown import delaying_exit

_thread = threading.local()


class Work(TypedDict):
    """The parameters of every step that does heavy work."""

    n_jobs: int | None
    verbose: bool


def _run[Batch, Result](function: Callable[[Batch], Result], batch: Batch) -> Result:
    outer = getattr(_thread, "busy", False)
    _thread.busy = True
    try:
        with no_bars():
            return function(batch)
    finally:
        _thread.busy = outer


def _run_on_worker[Batch, Result](function: Callable[[Batch], Result], batch: Batch) -> Result:
    with delaying_exit(), one_blas_thread():
        return _run(function, batch)


def _unchanged[Value](value: Value) -> Value:
    return value


def map_batches[Batch, Result](
    function: Callable[[Batch], Result], batches: Sequence[Batch], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `function(batch)` in order. A loop within a loop stays on its own thread."""
    with one_blas_thread():
        if len(batches) < 2 or getattr(_thread, "busy", False) or effective_n_jobs(n_jobs) == 1:
            yield from (_run(function, batch) for batch in batches)
            return
        backend = get_active_backend()[0]
        if not backend.supports_return_generator:
            # multiprocessing returns lists, so rounds bound their memory. It cannot send closures unaided.
            send = delayed(partial(_run_on_worker, wrap_non_picklable_objects(function, keep_wrapper=False)))
            with Parallel(n_jobs, batch_size=1) as parallel:
                for some in batched(batches, 8 * effective_n_jobs(n_jobs), strict=False):
                    yield from parallel(map(send, some))
            return
        if client := getattr(backend, "client", None):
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


def map_counted[Batch, Rows: Sized](
    function: Callable[[Batch], Rows], batches: Sequence[Batch], total: int, owner: object
) -> Iterator[Rows]:
    """`map_batches` with the `n_jobs` and `verbose` of the estimator `owner`. The results have `total` rows."""
    with progress(title(owner), total, getattr(owner, "verbose", False)) as advance:
        for rows in map_batches(function, batches, getattr(owner, "n_jobs", None)):
            advance(len(rows))
            yield rows


def _each[Item, Result](function: Callable[[Item], Result], batch: Sequence[Item]) -> list[Result]:
    return [function(item) for item in batch]


def map_items[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], owner: object = None, *, batch_size: int = 16
) -> Iterator[Result]:
    """Yield `function(item)` in order."""
    batches = [items[part] for part in slices(len(items), min(batch_size, len(items) // 16 + 1))]
    for results in map_counted(partial(_each, function), batches, len(items), owner):
        yield from results
