"""Baskets of items in the forms that users have, as the arrays that the search reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.errors import InputError

_INT32_END = 2**31


@dataclass(frozen=True)
class Baskets:
    """Numbered items, by basket (offsets and items) or by item (bits and the number of baskets).

    `names` gives each item its number in the result, or -1 to ignore it. That number is a position
    in `labels`; without `labels` it is the item itself.
    """

    layout: tuple[NDArray[np.int64], NDArray[np.int32]] | tuple[NDArray[np.uint64], int]
    n_baskets: int
    names: NDArray[np.int32]
    labels: Sequence[Any] | None = None

    @classmethod
    def of(cls, transactions: Any) -> Self:
        """Read lists of items, a sparse matrix or a one-hot array."""
        if isinstance(transactions, cls):
            return transactions
        if hasattr(transactions, "tocsr"):
            return cls.from_sparse(transactions)
        if isinstance(transactions, np.ndarray) and transactions.dtype.kind in "biuf":
            return cls.from_one_hot(transactions)
        if hasattr(transactions, "columns") or not np.iterable(transactions):
            raise InputError(
                f"Baskets cannot be read from this {type(transactions).__name__}; give lists of "
                "items, a one-hot array or a sparse matrix, or pass a frame to edutree.apriori."
            )
        if hasattr(transactions, "to_pylist"):
            transactions = transactions.to_pylist()
        elif isinstance(transactions, tuple) or getattr(transactions, "dtype", None) == "O":
            transactions = list(transactions)  # The baskets of a list are read many at a time.
        offsets, items, labels = _core.number_items(transactions)
        return cls((offsets, items), len(offsets) - 1, *_name_items(labels))

    @classmethod
    def from_sparse(cls, matrix: Any, labels: Sequence[Any] | None = None) -> Self:
        """Read a SciPy matrix of 0 and 1, with a basket in each row."""
        _check_two_dimensions(matrix.shape)
        # Through COO's own conversion, an item listed twice would become a 2.
        stored = matrix.data if matrix.format == "coo" else (matrix := matrix.tocsr()).data
        if not (stored.all() if stored.dtype == bool else (stored == 1).all()):
            matrix = matrix.tocoo(copy=True)
            if len(wrong := np.flatnonzero(_is_wrong(matrix.data))):
                _refuse(matrix.col[wrong[0]], matrix.data[wrong[0]], labels)
            matrix.data = matrix.data == 1
            matrix.eliminate_zeros()
        rows = matrix.tocsr()
        layout = (
            np.require(rows.indptr, np.int64, ["C", "A"]),
            np.require(rows.indices, np.int32, ["C", "A"]),
        )
        return cls(layout, rows.shape[0], np.arange(rows.shape[1], dtype=np.int32), labels)

    @classmethod
    def from_one_hot(cls, table: NDArray[Any], labels: Sequence[Any] | None = None) -> Self:
        """Read an array of booleans, or of 0 and 1, with a basket in each row. NaN counts as 0."""
        _check_two_dimensions(table.shape)
        if table.dtype != bool:
            if (wrong := _is_wrong(table)).any():
                row, column = np.unravel_index(wrong.argmax(), table.shape)
                _refuse(int(column), table[row, column], labels)
            table = table == 1
        n_baskets, n_items = table.shape
        bits = np.zeros((n_items, -(-n_baskets // 64) * 8), dtype=np.uint8)
        bits[:, : -(-n_baskets // 8)] = _pack_columns(table)
        words = bits.reshape(-1).view("<u8")
        return cls((words, n_baskets), n_baskets, np.arange(n_items, dtype=np.int32), labels)


def _pack_columns(table: NDArray[np.bool_]) -> NDArray[np.uint8]:
    if table.strides[0] == 1:
        return np.packbits(table.T, axis=1, bitorder="little")
    # Across rows `packbits` works cell by cell, and takes many times as long as this.
    packed = np.zeros((-(-len(table) // 8), table.shape[1]), dtype=np.uint8)
    for bit in range(8):
        rows = table[bit::8]
        packed[: len(rows)] |= rows * np.uint8(1 << bit)
    return packed.T


def _is_wrong(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray((values != 0) & (values != 1) & (values == values))


def _check_two_dimensions(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(f"The matrix has shape {shape}; give it a row a basket, a column an item.")


def _refuse(column: int, value: Any, labels: Sequence[Any] | None) -> NoReturn:
    name = int(column) if labels is None else labels[column]
    raise InputError(
        f"Column {name!r} holds the value {value}, but a one-hot matrix holds only 0 and 1. Pass "
        "`matrix > 0` if these are quantities, or `matrix.tolist()` if they are the items."
    )


def _name_items(
    labels: list[Any] | NDArray[np.int32],
) -> tuple[NDArray[np.int32], Sequence[Any] | None]:
    """Number the items in sorted order, leaving out missing ones."""
    if isinstance(labels, np.ndarray):
        return labels, None
    kinds = set(map(type, labels))
    present = [n for n, label in enumerate(labels) if label is not None]
    if not kinds <= {int, str, type(None)}:
        import pandas as pd

        present = [n for n in present if pd.isna(labels[n]) is not True]
    if any(issubclass(kind, str) for kind in kinds):
        present = [n for n in present if not (isinstance(labels[n], str) and labels[n] == "")]
    names = np.full(len(labels), -1, dtype=np.int32)
    items = [labels[n] for n in present]
    whole = all(issubclass(kind, Integral) for kind in set(map(type, items)))
    if (
        whole
        and bool not in kinds
        and min(items, default=0) >= 0
        and max(items, default=0) < _INT32_END
    ):
        names[present] = items
        return names, None
    try:
        present.sort(key=labels.__getitem__)
    except TypeError:
        present.sort(key=lambda n: repr(labels[n]))
    names[present] = np.arange(len(present))
    return names, [labels[n] for n in present]
