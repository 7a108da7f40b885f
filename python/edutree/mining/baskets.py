"""Frames as baskets: one-hot columns, or a table whose items are `column=value`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.primitives.baskets import Baskets
from edutree.wording import refuse_repeated_columns

# A value that more of a column's rows hold is taken for a category, and not for a slip.
_STRAY_SHARE = 0.01


def read_baskets(transactions: Any) -> Baskets:
    """Baskets from anything that `apriori` takes."""
    if not hasattr(transactions, "columns"):
        return Baskets.of(transactions)
    frame = transactions
    if not isinstance(frame, pd.DataFrame):
        from edutree.encoding import as_frame

        frame = as_frame(frame)
    names, kinds = frame.columns.tolist(), set(frame.dtypes.tolist())
    refuse_repeated_columns(names)
    if kinds and all(isinstance(kind, pd.SparseDtype) and not kind.fill_value for kind in kinds):
        return Baskets.from_sparse(_sparse_matrix(frame), names)
    if kinds <= {np.dtype(bool)}:
        return Baskets.from_one_hot(frame.to_numpy(dtype=bool), names)
    if all(_is_one_hot(values) for _, values in frame.items()):
        return Baskets.from_one_hot(frame.eq(1).fillna(False).to_numpy(dtype=bool), names)
    _refuse_stray_values(frame)
    return _from_categories(frame)


def from_codes(
    codes: Sequence[NDArray[Any]], sizes: Sequence[int], labels: Sequence[str] | None = None
) -> Baskets:
    """Baskets with an item from each column. Items are numbered column after column.

    A column's codes run below its size, and a negative code is a missing value.
    """
    n_baskets, n_items = len(codes[0]), sum(sizes)
    items = np.empty((len(codes), n_baskets), dtype=np.int32)
    for row, column, start in zip(items, codes, np.cumsum([0, *sizes]).tolist(), strict=False):
        np.add(column, np.int32(start), out=row, casting="unsafe")
        row[column < 0] = n_items
    offsets = np.arange(n_baskets + 1, dtype=np.int64) * len(codes)
    names = np.append(np.arange(n_items, dtype=np.int32), np.int32(-1))
    return Baskets((offsets, items.T.ravel()), n_baskets, names, labels)


def _is_one_hot(values: pd.Series) -> bool:
    if values.dtype == object:
        return pd.api.types.infer_dtype(values) in ("boolean", "empty")
    if values.dtype.kind not in "biuf":
        return False
    numbers = (
        values.to_numpy() if isinstance(values.dtype, np.dtype) else values.dropna().to_numpy()
    )
    return not ((numbers != 0) & (numbers != 1) & (numbers == numbers)).any()


def _refuse_stray_values(frame: pd.DataFrame) -> None:
    """Raise if the frame is one-hot but for a few cells, which would make an item of each 0."""
    if not any(kind.kind in "biuf" for kind in frame.dtypes):
        return
    strays, n_cells, are_rare = [], 0, True
    for name, values in frame.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            return
        if not _is_one_hot(values):
            found = values[~(values.isin([0, 1, "0", "1", ""]) | values.isna())]
            n_cells += len(found)
            are_rare &= len(found) <= _STRAY_SHARE * len(frame)
            if (n_cells > 1 and not are_rare) or len(found) == len(frame):
                return
            strays += [(name, row, value) for row, value in found[:1].items()]
    if strays:
        name, row, value = strays[0]
        raise InputError(
            f"Column {name!r} holds {value!r} in row {row!r}, but nearly all of the frame is 0 and "
            "1. Correct that cell, or pass `frame > 0` if these are quantities, or "
            '`frame.astype("category")` to make each column=value an item.'
        )


def _sparse_matrix(frame: pd.DataFrame) -> Any:
    from scipy.sparse import csc_array

    columns = [values.array for _, values in frame.items()]
    rows = np.concatenate([column.sp_index.to_int_index().indices for column in columns])
    starts = np.cumsum([0, *(column.npoints for column in columns)])
    values = np.concatenate([column.sp_values for column in columns])
    return csc_array((values, rows, starts), shape=frame.shape)


def _from_categories(frame: pd.DataFrame) -> Baskets:
    from edutree.encoding.columns import category_text, factorize

    columns, sizes, labels = [], [], []
    for name, values in frame.items():
        codes, uniques = factorize(values)
        # Values that read the same, such as 3 and "3", are one item, and empty text is missing.
        texts = [category_text(value) for value in uniques]
        distinct = {text: n for n, text in enumerate(sorted(set(texts) - {""}))}
        columns.append(np.array([*(distinct.get(text, -1) for text in texts), -1], np.int32)[codes])
        sizes.append(len(distinct))
        labels += [f"{name}={text}" for text in distinct]
    return from_codes(columns, sizes, labels)
