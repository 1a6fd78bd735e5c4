"""State that a forked process must not inherit."""

import os
from collections.abc import Callable


def in_forked_child(reset: Callable[[], object]) -> None:
    """Call `reset` in every child that is forked from now on. Windows has none."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)
