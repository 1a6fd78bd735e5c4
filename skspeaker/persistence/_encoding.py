"""A model as JSON values and arrays."""

import inspect
import math
import os
from collections import UserList
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skspeaker._runtime.scratch import StoredArray
from skspeaker.features import LongFeatures
from skspeaker.persistence._classes import build, listed, saved_state
from skspeaker.persistence._migration import RECORD_FIELDS, RETIRED, migrate
from skspeaker.verifier import Chain, Verifier

_CONTAINERS = {"list": list, "tuple": tuple}
_MAPPINGS = {"dict": dict, "bunch": Bunch}
_ARRAY_FORMS: dict[str, Any] = {
    "array": np.asarray,
    "transposed": np.transpose,
    "half": np.asarray,
    "scalar": lambda array: array[()],
    "bytes": np.ndarray.tobytes,
}
ARRAY_KINDS = "biufU"
type Json = Any  # whatever a file holds


def _fits_half(array: np.ndarray) -> bool:
    """Whether 16 bits hold these float32 values exactly."""
    with np.errstate(over="ignore"):
        return (
            array.dtype == np.float32
            and array.ndim > 0
            and all((part == part.astype(np.float16)).all() for part in (array[:1], array))
        )


class Encoder:
    """Turns a model into a JSON value. Arrays of one type and shape are gathered, to share a file."""

    def __init__(self) -> None:
        self.stacks: dict[tuple[str, tuple[int, ...]], tuple[int, list[Any]]] = {}
        self._places: dict[int, list[int]] = {}
        self._depth = 0  # of verifiers within verifiers

    def _place(self, array: Any, dtype: type | None = None) -> list[int]:
        if id(array) not in self._places:
            key = (np.dtype(dtype or getattr(array, "dtype", np.float32)).str, array.shape)
            number, stack = self.stacks.setdefault(key, (len(self.stacks), []))
            self._places[id(array)] = [number, len(stack)]
            stack.append(array)
        return self._places[id(array)]

    def _array(self, array: Any, where: str) -> Json:
        if isinstance(array, StoredArray | LongFeatures):
            return {"array": self._place(array)}
        if array.dtype == object and array.ndim == 1:
            return {"objects": [self.encode(value, where) for value in array]}
        if array.dtype.kind not in ARRAY_KINDS:
            raise TypeError(f"{where} cannot be saved: it is an array of {array.dtype}.")
        # BLAS rounds by memory order, so a loaded model gives identical scores only if that is kept.
        transposed = array.ndim == 2 and abs(array.strides[0]) < abs(array.strides[1])
        if not transposed and _fits_half(array):
            return {"half": self._place(array, np.float16)}
        return {"transposed": self._place(array.T)} if transposed else {"array": self._place(array)}

    def _object(self, value: Any, where: str) -> Json:
        if isinstance(value, Verifier) and not self._depth:  # a frozen model inside may hold people who are gone
            enrolled = getattr(value, "speakers_", ())
            value = Chain(value).without(lambda name: name not in enrolled)
        name, self._depth = type(value).__name__, self._depth + isinstance(value, Verifier)
        state = {key: self.encode(part, f"{name}.{key}") for key, part in saved_state(value).items()}
        self._depth -= isinstance(value, Verifier)
        return {"object": [name, state]}

    def encode(self, value: Any, where: str) -> Json:
        """`where` names the value in an error."""
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is float:
            return {"float": repr(value)}
        if isinstance(value, np.ndarray | StoredArray | LongFeatures):
            return self._array(value, where)
        if isinstance(value, np.generic) and value.dtype.kind in ARRAY_KINDS:
            return {"scalar": self._place(np.array(value))}
        if kind in (list, tuple) or isinstance(value, UserList):
            label = (
                f"The step {value[0]!r}" if kind is tuple and len(value) > 1 and isinstance(value[0], str) else where
            )
            return {
                "tuple" if kind is tuple else "list": [
                    self.encode(part, label) for part in getattr(value, "data", value)
                ]
            }
        if kind in (dict, Bunch):
            items = [[self.encode(key, where), self.encode(part, where)] for key, part in value.items()]
            return {"dict" if kind is dict else "bunch": items}
        if kind in (slice, range):
            return {kind.__name__: [self.encode(part, where) for part in (value.start, value.stop, value.step)]}
        if kind is bytes:
            return {"bytes": self._place(np.frombuffer(value, np.uint8))}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if kind is np.random.RandomState:
            return {"random": self.encode(value.get_state(), where)}
        if listed(kind.__name__) is kind:
            return self._object(value, where)
        if callable(value) and not isinstance(value, type) and listed(getattr(value, "__name__", "")) is value:
            return {"function": value.__name__}
        if hasattr(value, "best_estimator_"):
            return self.encode(value.best_estimator_, where)
        if _distribution(getattr(getattr(value, "dist", None), "name", "")) is not None:
            return {
                "distribution": [
                    value.dist.name,
                    self.encode(value.args, where),
                    self.encode(value.kwds, where),
                ]
            }
        raise TypeError(
            f"{where} cannot be saved: {getattr(value, '__name__', kind.__name__)} is not among the classes that "
            "load may build. Replace it (a callable encoder with its ONNX file, say), or use pickle, which is safe "
            "only for files that you trust."
        )


def _distribution(name: str) -> Any:
    from scipy import stats

    found = getattr(stats, name, None)
    return found if isinstance(found, stats.rv_continuous) else None


def decode(value: Json, stacks: list[np.ndarray], made: dict[tuple[int, ...], np.ndarray], version: int) -> Any:
    """The inverse of `Encoder.encode`. `made` keeps arrays that were one object one object."""
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()

    def parts(values: Any) -> list[Any]:
        return [decode(part, stacks, made, version) for part in values]

    if kind in _ARRAY_FORMS:
        if (place := tuple(content)) not in made:
            array = stacks[content[0]][content[1], ...]
            made[place] = array.astype(np.float32) if kind == "half" else array
        return _ARRAY_FORMS[kind](made[place])
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](parts(content))
    if kind in _MAPPINGS:
        mapping = _MAPPINGS[kind]()
        mapping.update(map(parts, content))
        return mapping
    match kind:
        case "object":
            state = dict(zip(content[1], parts(content[1].values()), strict=True))
            return (
                state
                if version < 3 and content[0] in RETIRED
                else build(content[0], migrate(content[0], state, version))
            )
        case "record" if version < 3:
            state = dict(zip(RECORD_FIELDS[content[0]], parts(content[1]), strict=True))
            return build(content[0], migrate(content[0], state, version))
        case "function" if inspect.isfunction(listed(content)):
            return listed(content)
        case "objects":
            return np.fromiter(parts(content), object)
        case "float":
            return float(content)
        case "slice":
            return slice(*parts(content))
        case "range":
            return range(*parts(content))
        case "random":
            generator = np.random.RandomState()
            generator.set_state(decode(content, stacks, made, version))
            return generator
        case "distribution":
            arguments, keywords = parts(content[1:])
            return _distribution(content[0])(*arguments, **keywords)
    raise ValueError(f"it holds a value of the unknown kind {kind!r}")
