"""Checks of estimators' parameters."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

type Seed = int | np.random.RandomState | None


def title(owner: object) -> str:
    """What messages call an estimator, or a function's arguments that have been given a `title`."""
    return getattr(owner, "title", type(owner).__name__)


def check_number(
    owner: object,
    name: str,
    low: float = 0,
    high: float = math.inf,
    *,
    integer: bool = False,
    strict: bool = False,
    also: tuple[object, ...] = (),
) -> None:
    """Require `low <= value < high` of a parameter (`low < value` if strict), or one of `also`."""
    value = getattr(owner, name)
    if isinstance(value, str | None) and value in also:
        return
    is_number = isinstance(value, Integral if integer else Real) and not isinstance(value, bool)
    if is_number and (low < value if strict else low <= value) and value < high:
        return
    wanted = f"{'an integer' if integer else 'a number'} {'above' if strict else 'of at least'} {low}"
    wanted += f" and below {high}" if high < math.inf else ""
    wanted += "".join(f", or {option!r}" for option in also)
    raise ValueError(f"{title(owner)}: {name} must be {wanted}; got {value!r}.")


def check_choice(owner: object, name: str, choices: Collection[object]) -> None:
    """Require that a parameter is one of `choices`."""
    value = getattr(owner, name)
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        wanted = ", ".join(map(repr, choices))
        raise ValueError(f"{title(owner)}: {name} must be one of {wanted}; got {value!r}.")
