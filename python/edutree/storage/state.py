"""A model as a tree of JSON values that points to arrays, and back.

None, booleans, whole numbers, finite floats, text and lists stand for themselves. Anything else is
a JSON object with one key, its tag.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.storage import frames
from edutree.storage.classes import CLASSES, class_named, name_of
from edutree.storage.scalars import SCALARS, TAG_OF_TYPE

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}


class Flattener:
    """Builds the tree, and gathers the arrays that it points to by number."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []

    def flatten(self, value: Any, place: str) -> Any:
        """The tree for `value`. `place` says where it is in the model, for the error message."""
        cls = type(value)
        if value is None or cls in (bool, int, str) or (cls is float and math.isfinite(value)):
            return value
        if cls in (list, range):
            return [self.flatten(item, place) for item in value]
        if isinstance(value, np.random.RandomState | np.random.Generator):
            return None  # A `random_state` that has been used up; only fitting reads it.
        tag, parts = self._split(value, place)
        return {tag: parts}

    def _split(self, value: Any, place: str) -> tuple[str, Any]:
        cls = type(value)
        if cls in _COLLECTIONS.values():
            return cls.__name__, self.flatten(list(value), place)
        if isinstance(value, dict):
            if all(type(key) is str for key in value):
                return "record", {k: self.flatten(v, f"{place}.{k}") for k, v in value.items()}
            return "dict", self.flatten([list(pair) for pair in value.items()], place)
        if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
            return "objects", [list(value.shape), self.flatten(value.ravel().tolist(), place)]
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return "array", len(self.arrays) - 1
        if isinstance(value, np.generic) and value.dtype.kind in "biufUSmM":
            item = value.astype(np.int64).item() if value.dtype.kind in "mM" else value.item()
            return "scalar", [value.dtype.str, self.flatten(item, place)]
        if tag := TAG_OF_TYPE.get(cls):
            return tag, self.flatten(SCALARS[tag].split(value), place)
        if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
            tag, parts = frames.split(value)
            return tag, self.flatten(parts, place)
        if name := name_of(cls):
            return "object", [name, self.flatten(_state_of(value), place)]
        raise InputError(
            f"{place} holds a {cls.__module__}.{cls.__qualname__}, which a model file cannot "
            "store, because loading one runs no code. Use edutree's own models and plain values, "
            "or keep this model with pickle or joblib."
        )


def _state_of(instance: Any) -> Any:
    state = instance.__getstate__()
    if hasattr(instance, "__setstate__") and not isinstance(state, dict):
        return state
    if isinstance(state, tuple):  # A class with slots gives its dictionary and its slots.
        state = (state[0] or {}) | state[1]
    # scikit-learn's routing requests are an object of its own, and only fitting reads them.
    return {key: value for key, value in (state or {}).items() if key != "_metadata_request"}


def rebuild(tree: Any, take_array: Callable[[int], NDArray[Any]]) -> Any:
    """The value that `Flattener.flatten` made `tree` from. A malformed tree raises."""
    if isinstance(tree, list):
        return [rebuild(item, take_array) for item in tree]
    if not isinstance(tree, dict):
        return tree
    ((tag, content),) = tree.items()
    if tag == "array":
        return take_array(content)
    if tag == "record":
        return {key: rebuild(value, take_array) for key, value in content.items()}
    if not isinstance(content, list):
        raise ValueError(f"{tag!r} does not hold a list")
    parts = rebuild(content, take_array)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](parts)
    if tag == "dict":
        return dict(parts)
    if tag == "objects":
        shape, items = parts
        return np.fromiter(items, object, len(items)).reshape(shape)
    if tag == "scalar":
        return _scalar(*parts)
    if tag == "object":
        return _instance(*parts)
    if tag in frames.JOINERS:
        return frames.JOINERS[tag](*parts)  # type: ignore[operator]
    return SCALARS[tag].join(*parts)


def _scalar(code: str, item: Any) -> Any:
    dtype = np.dtype(code)
    if dtype.kind not in "biufUSmM":
        raise ValueError(f"{code!r} is not the type of a single value")
    # Text takes its width from the value, so that the file cannot ask for a huge one.
    return np.array(item, dtype.kind if dtype.kind in "US" else dtype).reshape(())[()]


def _instance(name: str, state: Any) -> Any:
    if name not in CLASSES:
        raise ValueError(f"it holds a {name!r}, which this version of edutree does not know")
    cls = class_named(name)
    instance: Any = object.__new__(cls)
    if hasattr(instance, "__setstate__"):
        instance.__setstate__(state)
        return instance
    for key, value in state.items():
        if key.startswith("__"):
            raise ValueError(f"{name} has no attribute {key!r}")
        object.__setattr__(instance, key, value)
    if dataclasses.is_dataclass(instance):
        for field in dataclasses.fields(instance):
            getattr(instance, field.name)  # A missing field is damage: find it now.
    return instance
