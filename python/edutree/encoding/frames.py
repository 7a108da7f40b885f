"""Everything that users pass as X, as one of two things: a pandas frame or an array of numbers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding.columns import FEW_ROWS
from edutree.errors import InputError

Table: TypeAlias = "pd.DataFrame | NDArray[Any]"
_ToPandas: TypeAlias = Callable[[nw.DataFrame[Any]], pd.DataFrame]

_AMOUNTS = {nw.Float32, nw.Float64, nw.Int8, nw.Int16, nw.Int32, nw.Int64, nw.UInt8, nw.UInt32}


def as_table(X: Any) -> Table:
    """A pandas frame with the columns' types, or a 2-D array if `X` is an array of numbers."""
    return _as_table(X, _to_pandas)


def as_values(X: Any) -> Table:
    """As `as_table`, for a caller that knows the columns' kinds: their types may be lost."""
    return _as_table(X, _to_pandas_values)


def as_amounts(X: Any) -> Table:
    """As `as_values`, for a caller that expects only numbers: whole ones may become floats."""
    return _as_table(X, lambda frame: _float_frame(frame, _to_pandas_values))


def as_frame(X: Any) -> pd.DataFrame:
    """A pandas frame of `X`, sharing its memory where that is possible."""
    table = as_table(X)
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)


def as_training_table(X: Any) -> Table:
    """As `as_table`, but the numbers in an array of text are numbers, not so many categories."""
    table = _as_table(X, lambda frame: _float_frame(frame, _to_pandas))
    if isinstance(X, np.ndarray) and X.dtype.kind == "U" and isinstance(table, pd.DataFrame):
        for place, texts in enumerate(X.T):
            with suppress(ValueError):
                table.isetitem(place, np.where(texts == "", "nan", texts).astype(np.float64))
    return table


def take_rows(table: Table, rows: Any) -> Table:
    """The rows at these positions, or in this slice."""
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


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


def is_sparse(X: Any) -> bool:
    """Whether `X` is one of SciPy's sparse matrices, told without importing SciPy."""
    return hasattr(type(X), "tocsr")


def refuse_empty(shape: tuple[int, ...]) -> None:
    for size, what in zip(shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(
                f"X has 0 {what}(s) (shape={shape}) while a minimum of 1 is required; "
                "give a table with rows and columns."
            )


def _as_table(X: Any, to_pandas: _ToPandas) -> Table:
    table = _without_string_views(X) if isinstance(X, pd.DataFrame) else _convert(X, to_pandas)
    refuse_empty(table.shape)
    return table


def _without_string_views(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas can hold Arrow's `string_view`, which polars exports, but cannot work on it."""
    dtypes = frame.dtypes.tolist()
    views = [
        place
        for place, dtype in enumerate(dtypes)
        if isinstance(dtype, pd.ArrowDtype) and str(dtype.pyarrow_dtype) == "string_view"
    ]
    if views:
        import pyarrow as pa

        frame = frame.copy(deep=False)
        for place in views:
            texts = pa.array(frame.iloc[:, place].array).cast(pa.large_string())
            frame.isetitem(place, pd.arrays.ArrowExtensionArray(texts))
    return frame


def _convert(X: Any, to_pandas: _ToPandas) -> Table:
    if is_sparse(X):
        raise InputError("X is a sparse matrix, which is not supported; pass X.toarray().")
    if not isinstance(X, np.ndarray | list | tuple):
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            return to_pandas(frame)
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


def _float_frame(frame: nw.DataFrame[Any], otherwise: _ToPandas) -> pd.DataFrame:
    """A frame of only numbers as one block, which is quicker than going through Arrow."""
    kinds = set(map(type, frame.schema.values()))
    if kinds and kinds <= _AMOUNTS:
        return pd.DataFrame(frame.to_numpy(), columns=frame.columns, copy=False)
    return otherwise(frame)


def _to_pandas_values(frame: nw.DataFrame[Any]) -> pd.DataFrame:
    if len(frame) <= FEW_ROWS:
        cells = np.array(frame.rows(), dtype=object)
        if cells.shape == frame.shape:
            return pd.DataFrame(cells, columns=frame.columns, dtype=object)
    return _to_pandas(frame)


def _to_pandas(frame: nw.DataFrame[Any]) -> pd.DataFrame:
    schema = frame.schema
    if set(map(type, schema.values())) == {nw.Float64}:
        return pd.DataFrame(frame.to_numpy(), columns=frame.columns, copy=False)
    for name, dtype in schema.items():
        # Arrow has no 128-bit integers, and would give an object's address for its value.
        if type(dtype) in (nw.Object, nw.Int128, nw.UInt128):
            raise InputError(f"Column {name!r} has the type {dtype}; cast it to text or Float64.")
    return frame.to_arrow().to_pandas(date_as_object=False)
