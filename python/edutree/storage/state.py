"""A model as a tree of JSON values that points to arrays, and back.

None, booleans, whole numbers, finite floats, text and lists stand for themselves. Anything else is
a JSON object with one key, its tag.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.storage import frames, schemas  # noqa: F401 (importing schemas states the kinds)
from edutree.storage.kinds import KINDS, kind_of
from edutree.storage.migration import Record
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
        if kind := kind_of(cls):
            fields = kind.to_fields(value)
            # Flattened first, so that what cannot be stored at all is refused by name and place.
            flat = self.flatten(dict(sorted(fields.items())), place)
            kind.checked(fields)
            return "object", [kind.__name__, flat]
        raise InputError(
            f"{place} holds a {cls.__module__}.{cls.__qualname__}, which a model file cannot "
            "store, because loading one runs no code. Use edutree's own models and plain values, "
            "or keep this model with pickle or joblib."
        )


def unflatten(
    tree: Any, take_array: Callable[[int], NDArray[Any]], visit: Callable[[Record], None]
) -> Any:
    """The value that `tree` stands for, with a `Record` for each object. A malformed tree raises.

    `visit` may change each record, and meets those that one holds before it.
    """
    if isinstance(tree, list):
        return [unflatten(item, take_array, visit) for item in tree]
    if not isinstance(tree, dict):
        return tree
    ((tag, content),) = tree.items()
    if tag == "array":
        return take_array(content)
    if tag == "record":
        return {key: unflatten(value, take_array, visit) for key, value in content.items()}
    if not isinstance(content, list):
        raise ValueError(f"{tag!r} does not hold a list")
    parts = unflatten(content, take_array, visit)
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
        name, fields = parts
        visit(record := Record(name, **fields))
        return record
    if tag in frames.JOINERS:
        return frames.JOINERS[tag](*parts)  # type: ignore[operator]
    return SCALARS[tag].join(*parts)


def _scalar(code: str, item: Any) -> Any:
    dtype = np.dtype(code)
    if dtype.kind not in "biufUSmM":
        raise ValueError(f"{code!r} is not the type of a single value")
    # Text takes its width from the value, so that the file cannot ask for a huge one.
    return np.array(item, dtype.kind if dtype.kind in "US" else dtype).reshape(())[()]


def build(value: Any) -> Any:
    """`value` with each `Record` checked against its schema and made into its object."""
    if isinstance(value, Record):
        if value.kind not in KINDS:
            raise ValueError(f"it holds a {value.kind!r}, which this edutree does not know")
        kind = KINDS[value.kind]
        instance = kind.from_fields(kind.checked(build(dict(value))))
        kind.verify(instance)
        return instance
    if type(value) is dict:
        return {key: build(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(build, value))
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.fromiter(map(build, value.flat), object, value.size).reshape(value.shape)
    return value
