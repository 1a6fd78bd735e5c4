"""A model as JSON values and arrays."""

import inspect
import math
import os
from collections import UserList
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from scipy import stats
from scipy.stats.distributions import rv_frozen
from sklearn.utils import Bunch

from skspeaker._runtime.scratch import StoredArray
from skspeaker.features import LongFeatures
from skspeaker.persistence._classes import build, look_up, saved_state
from skspeaker.persistence._migration import RECORD_FIELDS, RETIRED, migrate
from skspeaker.verifier import Chain, Verifier

type Json = bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None
type Array = np.ndarray | StoredArray | LongFeatures

_ARRAY_FORMS: dict[str, Callable[[np.ndarray], object]] = {
    "array": np.asarray,
    "transposed": np.transpose,
    "half": np.asarray,
    "scalar": lambda array: array[()],
    "bytes": np.ndarray.tobytes,
}
ARRAY_KINDS = "biufU"


def _fits_half(array: np.ndarray) -> bool:
    """Whether 16 bits hold these float32 values exactly."""
    if array.dtype != np.float32 or not array.ndim:
        return False
    with np.errstate(over="ignore"):
        return all((part == part.astype(np.float16)).all() for part in (array[:1], array))


class Encoder:
    """Turns a model into a JSON value. Arrays of one type and shape are gathered, to share a file."""

    def __init__(self) -> None:
        self.stacks: dict[tuple[str, tuple[int, ...]], tuple[int, list[Array]]] = {}
        self._places: dict[int, list[int]] = {}
        self._depth = 0  # of verifiers within verifiers

    def _place(self, array: Array, dtype: type | None = None) -> list[int]:
        if id(array) not in self._places:
            key = (np.dtype(dtype or getattr(array, "dtype", np.float32)).str, array.shape)
            number, stack = self.stacks.setdefault(key, (len(self.stacks), []))
            self._places[id(array)] = [number, len(stack)]
            stack.append(array)
        return self._places[id(array)]

    def _array(self, array: Array, where: str) -> Json:
        if isinstance(array, StoredArray | LongFeatures):
            return {"array": self._place(array)}
        if array.dtype == object and array.ndim == 1:
            return {"objects": self._each(array, where)}
        if array.dtype.kind not in ARRAY_KINDS:
            raise TypeError(f"{where} cannot be saved: it is an array of {array.dtype}.")
        # BLAS rounds by memory order, so a loaded model gives identical scores only if that is kept.
        transposed = array.ndim == 2 and abs(array.strides[0]) < abs(array.strides[1])
        if not transposed and _fits_half(array):
            return {"half": self._place(array, np.float16)}
        return {"transposed": self._place(array.T)} if transposed else {"array": self._place(array)}

    def _object(self, value: object, where: str) -> Json:
        if isinstance(value, Verifier) and not self._depth:  # a frozen model inside may hold people who are gone
            enrolled = getattr(value, "speakers_", ())
            value = Chain(value).without(lambda name: name not in enrolled)
        name, self._depth = type(value).__name__, self._depth + isinstance(value, Verifier)
        state = {key: self.encode(part, f"{name}.{key}") for key, part in saved_state(value).items()}
        self._depth -= isinstance(value, Verifier)
        return {"object": [name, state]}

    def _each(self, values: Iterable[object], where: str) -> Json:
        return [self.encode(value, where) for value in values]

    def encode(self, value: object, where: str) -> Json:
        """`where` names the value in an error."""
        kind = type(value)  # a subclass of a built-in type would not come back as itself
        match value:
            case None | int() | str() if value is None or kind in (bool, int, str):
                return value
            case float() if kind is float:
                return value if math.isfinite(value) else {"float": repr(value)}
            case np.ndarray() | StoredArray() | LongFeatures():
                return self._array(value, where)
            case np.generic() if value.dtype.kind in ARRAY_KINDS:
                return {"scalar": self._place(np.array(value))}
            case list() | tuple() if kind in (list, tuple):
                is_step = kind is tuple and len(value) > 1 and isinstance(value[0], str)
                return {kind.__name__: self._each(value, f"The step {value[0]!r}" if is_step else where)}
            case _ if look_up(kind.__name__) is kind:
                return self._object(value, where)
            case UserList():
                return {"list": self._each(value.data, where)}
            case dict() if kind in (dict, Bunch):
                return {kind.__name__.lower(): [self._each(item, where) for item in value.items()]}
            case slice() | range():
                return {kind.__name__: self._each((value.start, value.stop, value.step), where)}
            case bytes() if kind is bytes:
                return {"bytes": self._place(np.frombuffer(value, np.uint8))}
            case os.PathLike():
                return os.fspath(value)
            case np.random.RandomState() if kind is np.random.RandomState:
                return {"random": self.encode(value.get_state(), where)}
            case _ if inspect.isfunction(value) and look_up(value.__name__) is value:
                return {"function": value.__name__}
            case _ if hasattr(value, "best_estimator_"):
                return self.encode(value.best_estimator_, where)
            case rv_frozen(dist=family, args=arguments, kwds=keywords) if _distribution(family.name):
                return {"distribution": self._each((family.name, arguments, keywords), where)}
        raise TypeError(
            f"{where} cannot be saved: {getattr(value, '__name__', kind.__name__)} is not among the classes that "
            "load may build. Replace it (a callable encoder with its ONNX file, say), or use pickle, which is safe "
            "only for files that you trust."
        )


def _distribution(name: str) -> stats.rv_continuous | None:
    found = getattr(stats, name, None)
    return found if isinstance(found, stats.rv_continuous) else None


class Decoder:
    """The inverse of `Encoder`, for a file of some format version."""

    def __init__(self, stacks: list[np.ndarray], version: int) -> None:
        self._stacks, self._version = stacks, version
        self._made: dict[tuple[int, int], np.ndarray] = {}  # so that arrays that were one object stay one

    def _object(self, name: str, keys: Iterable[str], values: Iterable[Json]) -> object:
        state = dict(zip(keys, map(self.decode, values), strict=True))
        return state if self._version < 3 and name in RETIRED else build(name, migrate(name, state, self._version))

    def decode(self, value: Json) -> object:
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        match kind, content:
            case _, [number, row] if kind in _ARRAY_FORMS:
                if (number, row) not in self._made:
                    array = self._stacks[number][row, ...]
                    self._made[number, row] = array.astype(np.float32) if kind == "half" else array
                return _ARRAY_FORMS[kind](self._made[number, row])
            case "list", parts:
                return list(map(self.decode, parts))
            case "tuple", parts:
                return tuple(map(self.decode, parts))
            case "object", [str(name), dict(state)]:
                return self._object(name, state.keys(), state.values())
            case "record", [str(name), list(parts)] if self._version < 3:
                return self._object(name, RECORD_FIELDS[name], parts)
            case "dict" | "bunch", items:
                mapping = {} if kind == "dict" else Bunch()
                mapping.update((self.decode(key), self.decode(part)) for key, part in items)
                return mapping
            case "objects", list(parts):
                return np.fromiter(map(self.decode, parts), object)
            case "function", str(name) if inspect.isfunction(look_up(name)):
                return look_up(name)
            case "float", str(text):
                return float(text)
            case "slice", list(parts):
                return slice(*map(self.decode, parts))
            case "range", [int(start), int(stop), int(step)]:
                return range(start, stop, step)
            case "random", _ if isinstance(seed := self.decode(content), tuple | dict):
                generator = np.random.RandomState()
                generator.set_state(seed)
                return generator
            case "distribution", [str(name), *parts] if family := _distribution(name):
                arguments, keywords = map(self.decode, parts)
                if isinstance(arguments, tuple) and isinstance(keywords, dict):
                    return family(*arguments, **keywords)
        raise ValueError(f"it holds a value of the kind {kind!r}, which is unknown or malformed")
