"""Entropy and information gain, in bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.errors import InputError
from edutree.runtime import thread_count


def entropy(y: Any, *, n_jobs: int | None = None) -> float:
    """The entropy of the labels `y`, which may be of any type. Missing ones count as one more."""
    return _core.entropy(_labels(y), thread_count(n_jobs))


def information_gain(X: Any, y: Any, *, n_jobs: int | None = None) -> NDArray[np.float64]:
    """For each column of `X`, how far one branch for each of its values lowers `entropy(y)`."""
    labels = _labels(y)
    table = X if hasattr(X, "columns") else _as_array(X)
    if len(table.shape) != 2 or table.shape[0] != len(labels):
        raise InputError(
            f"X has shape {table.shape} for {len(labels)} labels; give a table with a row each."
        )
    # In a short frame, taking out each column costs more than copying them all.
    kinds = set(X.dtypes) if hasattr(X, "iloc") and len(X) < 10_000 else set()
    if len(kinds) == 1 and _is_whole(*kinds):
        table = X.to_numpy()
    if not isinstance(table, np.ndarray):
        by_name = (column for _, column in table.items()) if hasattr(table, "items") else None
        blocks = [_codes(column) for column in by_name or map(table.__getitem__, table.columns)]
    elif _is_whole(table.dtype) and not table.flags.f_contiguous:
        blocks = [_codes(table).reshape(-1)]
    else:
        blocks = [_codes(column) for column in table.T]
    return _core.information_gain(blocks, labels, thread_count(n_jobs))


def _labels(y: Any) -> NDArray[np.int64]:
    labels = y if hasattr(y, "iloc") or _is_arrow_text(y) else _as_array(y)
    if len(labels.shape) != 1:
        raise InputError(f"y has shape {labels.shape}; give one label a row.")
    return _codes(labels)


def _as_array(values: Any) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError("The rows differ in length; give each the same columns.") from error
    # NumPy would spell the 1 of a list that also holds text as "1".
    is_text_list = array.dtype.kind == "U" and not isinstance(values, np.ndarray)
    return np.array(values, dtype=object) if is_text_list else array


def _is_whole(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biu"


def _is_arrow_text(values: Any) -> bool:
    """A column such as polars' strings, of which NumPy would make a Python object a cell."""
    return hasattr(values, "to_arrow") and str(getattr(values, "dtype", "")) == "String"


def _codes(values: Any) -> NDArray[np.int64]:
    """Integers that are equal where the values are."""
    if _is_arrow_text(values):
        values = values.to_arrow().dictionary_encode().indices.fill_null(-1)
    values = values if hasattr(values, "iloc") else np.asarray(values)
    if not _is_whole(values.dtype):
        import pandas as pd

        try:
            values = values.cat.codes if hasattr(values, "cat") else pd.factorize(values)[0]
        except (TypeError, NotImplementedError) as error:
            raise InputError(f"Give one number or text a cell ({error}).") from error
    return np.require(values, np.int64, ["C", "A", "E"])
