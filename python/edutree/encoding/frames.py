"""Everything that users pass as X, as one of two things: a pandas frame or an array of numbers."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding.columns import FEW_ROWS
from edutree.errors import InputError

Table: TypeAlias = "pd.DataFrame | NDArray[Any]"

_AMOUNTS = {nw.Float32, nw.Float64, nw.Int8, nw.Int16, nw.Int32, nw.Int64, nw.UInt8, nw.UInt32}


def as_table(X: Any, *, only_values: bool = False, as_amounts: bool = False) -> Table:
    """A pandas frame, or a 2-D array if `X` is an array of numbers. Never empty.

    Where that saves time, `only_values` may lose the columns' types, and `as_amounts` may turn
    whole numbers into floats.
    """
    table = X if isinstance(X, pd.DataFrame) else _convert(X, only_values, as_amounts)
    for size, what in zip(table.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(
                f"X has 0 {what}(s) (shape={table.shape}) while a minimum of 1 is required; "
                "give a table with rows and columns."
            )
    return table


def as_frame(X: Any) -> pd.DataFrame:
    """A pandas frame of `X`, sharing its memory where that is possible."""
    table = as_table(X)
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)


def as_training_table(X: Any) -> Table:
    """As `as_table`, but the numbers in an array of text are numbers, not so many categories."""
    table = as_table(X, as_amounts=True)
    if isinstance(X, np.ndarray) and X.dtype.kind == "U" and isinstance(table, pd.DataFrame):
        for place, texts in enumerate(X.T):
            with suppress(ValueError):
                table.isetitem(place, np.where(texts == "", "nan", texts).astype(np.float64))
    return table


def is_plain(dtype: object, kinds: str = "biuf") -> bool:
    """Whether a column's type is one of NumPy's own of these kinds."""
    return isinstance(dtype, np.dtype) and dtype.kind in kinds


def holds_plain_numbers(table: Table) -> bool:
    return not isinstance(table, pd.DataFrame) or all(map(is_plain, set(table.dtypes.tolist())))


def as_block(table: Table, dtype: type) -> NDArray[Any]:
    """A table of plain numbers as one array in C or Fortran order, which may be its own memory."""
    array = table.to_numpy(dtype) if isinstance(table, pd.DataFrame) else table
    block = np.require(array, dtype, ["ALIGNED", "ENSUREARRAY"])
    return block if block.flags.forc else np.ascontiguousarray(block)


def _convert(X: Any, only_values: bool, as_amounts: bool) -> Table:
    if hasattr(X, "tocsr"):
        raise InputError("X is a sparse matrix, which is not supported; pass X.toarray().")
    if not isinstance(X, np.ndarray | list | tuple):
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            return _to_pandas(frame, only_values, as_amounts)
        if isinstance(X, Mapping) or hasattr(X, "collect"):
            raise InputError(
                f"X is a {type(X).__name__}, not a table; make a DataFrame of it first, with "
                "pandas.DataFrame(X) or X.collect()."
            )
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise InputError("The rows of X differ in length; give each the same columns.") from error
    if array.ndim != 2:
        raise InputError(
            f"X has {array.ndim} dimension(s), where rows and columns are needed. Reshape your "
            "data with X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    if array.dtype.kind in "biuf":
        return np.ma.filled(X.astype(float), np.nan) if np.ma.isMaskedArray(X) else array
    # NumPy turns a list that mixes numbers and text into all text.
    return pd.DataFrame(X if isinstance(X, list | tuple) else array)


def _to_pandas(frame: nw.DataFrame[Any], only_values: bool, as_amounts: bool) -> pd.DataFrame:
    if only_values and len(frame) <= FEW_ROWS:
        cells = np.array(frame.rows(), dtype=object)
        if cells.shape == frame.shape:
            return pd.DataFrame(cells, columns=frame.columns, dtype=object)
    schema = frame.schema
    kinds = set(map(type, schema.values()))
    if kinds == {nw.Float64} or (as_amounts and kinds and kinds <= _AMOUNTS):
        return pd.DataFrame(frame.to_numpy(), columns=frame.columns, copy=False)
    for name, dtype in schema.items():
        # Arrow has no 128-bit integers, and would give an object's address for its value.
        if type(dtype) in (nw.Object, nw.Int128, nw.UInt128):
            raise InputError(f"Column {name!r} has the type {dtype}; cast it to text or Float64.")
    return frame.to_arrow().to_pandas(date_as_object=False)
