"""A model as JSON values and arrays."""

import inspect
import math
import os
from collections import UserList
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skspeaker._scratch import StoredArray
from skspeaker.features._long import LongFeatures
from skspeaker.persistence._classes import listed
from skspeaker.scoring._unwrap import retaining
from skspeaker.scoring._verifier import Verifier

_CONTAINERS = {"list": list, "tuple": tuple}
_MAPPINGS = {"dict": dict, "bunch": Bunch}
_ARRAY_FORMS: dict[str, Any] = {
    "array": np.asarray,
    "transposed": np.transpose,
    "scalar": lambda array: array[()],
    "bytes": np.ndarray.tobytes,
}
ARRAY_KINDS = "biufU"
# Caches and run-time settings of scikit-learn, which would tie a file to one of its versions
_NOT_STATE = ("_metadata_request", "_skl_callbacks", "_parent_callback_ctx")


class Encoder:
    """Turns a model into a JSON value. Arrays of one type and shape are gathered, to share a file."""

    def __init__(self) -> None:
        self.stacks: dict[tuple[str, tuple[int, ...]], tuple[int, list[Any]]] = {}
        self._places: dict[int, list[int]] = {}
        self._depth = 0  # of verifiers within verifiers

    def _place(self, array: Any) -> list[int]:
        if id(array) not in self._places:
            key = (np.dtype(getattr(array, "dtype", np.float32)).str, array.shape)
            number, stack = self.stacks.setdefault(key, (len(self.stacks), []))
            self._places[id(array)] = [number, len(stack)]
            stack.append(array)
        return self._places[id(array)]

    def _array(self, array: Any, where: str) -> Any:
        if isinstance(array, StoredArray | LongFeatures):
            return {"array": self._place(array)}
        if array.dtype == object and array.ndim == 1:
            return {"objects": [self.encode(value, where) for value in array]}
        if array.dtype.kind not in ARRAY_KINDS:
            raise TypeError(f"{where} cannot be saved: it is an array of {array.dtype}.")
        # BLAS rounds by memory order, so a loaded model gives identical scores only if that is kept.
        transposed = array.ndim == 2 and abs(array.strides[0]) < abs(array.strides[1])
        return {"transposed": self._place(array.T)} if transposed else {"array": self._place(array)}

    def _object(self, value: Any, where: str) -> Any:
        name = type(value).__name__
        if isinstance(value, tuple):
            return {"record": [name, [self.encode(field, where) for field in value]]}
        if isinstance(value, Verifier) and self._depth == 0:
            value = retaining(value, getattr(value, "speakers_", ()))  # a frozen model inside may hold others
        self._depth += isinstance(value, Verifier)
        state = {key: part for key, part in vars(value).items() if key not in _NOT_STATE}
        encoded = {key: self.encode(part, f"{name}.{key}") for key, part in state.items()}
        self._depth -= isinstance(value, Verifier)
        return {"object": [name, encoded]}

    def encode(self, value: Any, where: str) -> Any:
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


def _instance(name: str, state: dict[str, Any]) -> Any:
    cls = listed(name)
    if not isinstance(cls, type):
        raise ValueError(f"it names the class {name!r}, which is not on the list")
    if any(key.startswith("__") or callable(getattr(cls, key, None)) for key in state):
        raise ValueError(f"it replaces a method of {name}")
    instance: Any = object.__new__(cls)
    if cls.__module__.startswith("sklearn.") or cls.__base__.__module__ == "sklearn.pipeline":
        # Parameters that this scikit-learn has and the saving one lacked get their defaults.
        parameters = inspect.signature(cls).parameters.items()
        vars(instance).update({key: p.default for key, p in parameters if p.default is not p.empty})
    vars(instance).update(state)
    return instance


def decode(value: Any, stacks: list[Any], made: dict[Any, Any]) -> Any:
    """The inverse of `Encoder.encode`. `made` keeps arrays that were one object one object."""
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()

    def parts(values: Any) -> list[Any]:
        return [decode(part, stacks, made) for part in values]

    if kind in _ARRAY_FORMS:
        array = made.setdefault(tuple(content), stacks[content[0]][content[1], ...])
        return _ARRAY_FORMS[kind](array)
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](parts(content))
    if kind in _MAPPINGS:
        mapping = _MAPPINGS[kind]()
        mapping.update(map(parts, content))
        return mapping
    match kind:
        case "object":
            return _instance(content[0], dict(zip(content[1], parts(content[1].values()), strict=True)))
        case "record" if issubclass(listed(content[0]), tuple):
            return listed(content[0])(*parts(content[1]))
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
            generator.set_state(decode(content, stacks, made))
            return generator
        case "distribution":
            arguments, keywords = parts(content[1:])
            return _distribution(content[0])(*arguments, **keywords)
    raise ValueError(f"it holds a value of the unknown kind {kind!r}")
