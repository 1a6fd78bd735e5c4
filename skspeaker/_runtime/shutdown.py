"""A clean exit after an error or Ctrl-C.

joblib abandons its threads then, and Python aborts if it shuts down while one of them is inside SciPy's FFT.
"""

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from skspeaker._runtime.forks import in_forked_child

_LONGEST_WAIT_SECONDS = 30
_exiting = threading.Event()
_running: set[threading.Event] = set()
in_forked_child(_running.clear)  # the threads that would end these blocks are not forked


@contextmanager
def delaying_exit() -> Iterator[None]:
    """Python waits for this block before it shuts down. Once it is waiting, no new block begins."""
    _running.add(done := threading.Event())
    try:
        if _exiting.is_set():
            raise RuntimeError("Python is shutting down.")
        yield
    finally:
        _running.discard(done)
        done.set()


@atexit.register
def _wait() -> None:
    if running := _running.copy():
        _exiting.set()
    for done in running:
        done.wait(_LONGEST_WAIT_SECONDS)
