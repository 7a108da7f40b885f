"""The columns that a model was fitted on, and finding them again in a new table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding.columns import FEW_ROWS, Column, check_finite
from edutree.encoding.frames import Table, as_table
from edutree.errors import InputError


@dataclass(frozen=True)
class Schema:
    """Columns in fitting order. Unless `named`, they are x0, x1 ... and match by position."""

    columns: tuple[Column, ...]
    named: bool

    @classmethod
    def of(cls, X: Any) -> Self:
        """Describe each column of `X`."""
        table = as_table(X)
        if isinstance(table, np.ndarray):
            return cls(tuple(Column(f"x{n}") for n in range(table.shape[1])), named=False)
        return cls(tuple(Column.of(*pair) for pair in _named_columns(table)), _has_names(table))

    @classmethod
    def learn(cls, X: Any) -> tuple[Self, list[NDArray[Any]]]:
        """`of` and `read` at once, in half the time for columns of text."""
        table = as_table(X)
        if isinstance(table, np.ndarray):
            return (schema := cls.of(table)), schema.read(table)
        columns, arrays = zip(*(Column.learn(*pair) for pair in _named_columns(table)), strict=True)
        for column, values in zip(columns, arrays, strict=True):
            if column.kind != "category":
                check_finite(column.name, values)
        return cls(columns, _has_names(table)), list(arrays)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def select(self, X: Any) -> Table:
        """The fitted columns of `X`, in fitting order. Other named columns are passed over."""
        table = as_table(X, only_values=True)
        if self.named and isinstance(table, pd.DataFrame) and self._matches_by_name(table):
            names, given = self.names, list(map(str, table.columns.tolist()))
            if given == names:
                return table
            positions = {name: position for position, name in enumerate(given)}
            if missing := [name for name in names if name not in positions]:
                listed = ", ".join(map(repr, missing[:10])) + (" ..." if len(missing) > 10 else "")
                raise InputError(
                    f"The model needs {len(missing)} column(s) that this table lacks: {listed}. "
                    "Add them, empty if the values are unknown."
                )
            _refuse_repeats(given, names)
            return table.iloc[:, [positions[name] for name in names]]
        if table.shape[1] != len(self.columns):
            raise InputError(
                f"X has {table.shape[1]} features, but edutree is expecting {len(self.columns)} "
                "features as input; give the columns that the model was fitted on, in order."
            )
        return table

    def _matches_by_name(self, frame: pd.DataFrame) -> bool:
        return _has_names(frame) or set(map(str, frame.columns)).issuperset(self.names)

    def read(self, X: Any) -> list[NDArray[Any]]:
        """One array for each column, as `Column.read` gives it. Infinities are refused."""
        arrays = list(self.read_selected(self.select(X)))
        for column, values in zip(self.columns, arrays, strict=True):
            check_finite(column.name, values)
        return arrays

    def read_selected(self, table: Table) -> Iterator[NDArray[Any]]:
        """As `read`, for a result of `select`: one column at a time, infinities left in."""
        if isinstance(table, pd.DataFrame) and len(table) <= FEW_ROWS:
            table = table.to_numpy(dtype=object)
        parts = table.T if isinstance(table, np.ndarray) else (part for _, part in table.items())
        return (column.read(part) for column, part in zip(self.columns, parts, strict=True))


def _named_columns(frame: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    labels = (
        frame.columns.tolist() if _has_names(frame) else map("x{}".format, range(frame.shape[1]))
    )
    names = list(map(str, labels))
    _refuse_repeats(names, names)
    return zip(names, (values for _, values in frame.items()), strict=True)


def _has_names(frame: pd.DataFrame) -> bool:
    """Years, dates and the tuples of a pivot table are names too; only 0, 1, 2 ... are not."""
    return any(type(name) is not int or name != place for place, name in enumerate(frame.columns))


def _refuse_repeats(given: list[str], needed: list[str]) -> None:
    if len(set(given)) < len(given):
        index = pd.Index(given)
        if len(repeated := index[index.duplicated()].intersection(needed)):
            raise InputError(f"More than one column is named {repeated[0]!r}; rename or drop one.")
