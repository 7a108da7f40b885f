"""The types that a schema gives its fields, and the check of a value against one."""

from numbers import Integral, Real
from types import UnionType
from typing import Any, Literal, TypeAlias, TypeVar, Union, get_args, get_origin

import numpy as np

_T = TypeVar("_T", bound=np.generic)

Vector: TypeAlias = np.ndarray[tuple[int], np.dtype[_T]]
Matrix: TypeAlias = np.ndarray[tuple[int, int], np.dtype[_T]]
Array: TypeAlias = np.ndarray[Any, np.dtype[_T]]

# NumPy's scalars pass for Python's, and a whole number for a float.
_ACCEPTED: dict[Any, Any] = {int: Integral, float: Real, bool: (bool, np.bool_)}


def conforms(value: Any, stated: Any) -> bool:
    """Whether `value` has the `stated` type, with all that it holds."""
    if stated is Any or type(value) is stated:
        return True
    origin, parts = get_origin(stated), get_args(stated)
    if origin is None:
        return isinstance(value, _ACCEPTED.get(stated, stated))
    if origin in (Union, UnionType):
        return any(conforms(value, part) for part in parts)
    if origin is Literal:
        return isinstance(value, str) and value in parts
    if not isinstance(value, origin):
        return False
    if origin is np.ndarray:
        return _array_conforms(value, *parts)
    if origin is dict:
        return _all_conform(value, parts[0]) and _all_conform(value.values(), parts[1])
    if origin is tuple and parts[-1] is not Ellipsis:
        return len(value) == len(parts) and all(map(conforms, value, parts))
    return _all_conform(value, parts[0])


def _all_conform(values: Any, stated: Any) -> bool:
    # A column may have thousands of categories, which one look at their types settles.
    plain = get_args(stated) if get_origin(stated) is UnionType else [stated]
    return set(map(type, values)) <= set(plain) or all(conforms(value, stated) for value in values)


def _array_conforms(array: Array[Any], shape: Any, dtype: Any) -> bool:
    (scalar,) = get_args(dtype)
    has_shape = shape is Any or array.ndim == len(get_args(shape))
    return has_shape and (scalar is Any or np.issubdtype(array.dtype, get_origin(scalar) or scalar))
