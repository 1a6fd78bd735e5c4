"""Holding BLAS to one thread: that is faster on cache-sized blocks, and rounds alike for every `n_jobs`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

from threadpoolctl import LibController, ThreadpoolController

from skspeaker._runtime.forks import in_forked_child

_lock = threading.RLock()  # an abandoned generator may leave while its thread holds the lock
_holders: dict[object, int] = {}  # each hold, and the thread that took it
_originals: list[tuple[LibController, int]] = []


@cache
def thread_pools(user_api: str) -> ThreadpoolController:
    """The "blas" or "openmp" libraries. Finding them takes milliseconds, so it is done once."""
    return ThreadpoolController().select(user_api=user_api)


def _threaded() -> list[tuple[LibController, int]]:
    counts = [(library, library.num_threads or 1) for library in thread_pools("blas").lib_controllers]
    return [(library, count) for library, count in counts if count > 1]


def _set_for_process(counts: list[tuple[LibController, int]]) -> None:
    # threadpoolctl lets only the living thread that set OpenBLAS's count set it again, and the last of our
    # threads to leave is seldom the first that came. So a thread that ends at once does the setting.
    if counts:
        setter = threading.Thread(target=lambda: [library.set_num_threads(count) for library, count in counts])
        setter.start()
        setter.join()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold the limit until the last thread that wants it has left."""
    global _originals
    with _lock:
        if not _holders:
            _originals = _threaded()
            _set_for_process([(library, 1) for library, _ in _originals])
        _holders[hold := object()] = threading.get_ident()
    try:
        # MKL and OpenMP builds keep a count for each thread.
        with thread_pools("blas").limit(limits=1) if _threaded() else nullcontext():
            yield
    finally:
        with _lock:
            _holders.pop(hold, None)
            _restore_if_free()


def _restore_if_free() -> None:
    if not _holders:
        _set_for_process(_originals)
        _originals.clear()


def _drop_other_threads() -> None:
    """Only the thread that forked lives on in a child, so the others will never leave."""
    global _lock, _holders
    _lock = threading.RLock()
    _holders = {hold: thread for hold, thread in _holders.items() if thread == threading.get_ident()}
    _restore_if_free()


in_forked_child(_drop_other_threads)
