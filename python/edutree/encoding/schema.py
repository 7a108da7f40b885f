"""The columns that a model was fitted on, and finding them again in a new table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree import _core
from edutree.encoding.columns import FEW_ROWS, Column, check_finite
from edutree.encoding.frames import (
    Table,
    as_amounts,
    as_block,
    as_frame,
    as_table,
    as_values,
    holds_plain_numbers,
    is_plain,
)
from edutree.errors import InputError
from edutree.runtime import fields_only
from edutree.wording import as_list, find_column, listed, refuse_repeated_columns

Categorical: TypeAlias = Iterable[str | int] | str | int | None
"""Columns by name or position, or a boolean for each column."""

# On short frames with many numeric columns, making a Series of each costs more than reading it.
_SHORT_ROWS, _MANY_COLUMNS = 10_000, 20


@dataclass(frozen=True)
class Schema:
    """Columns in fitting order. Unless `named`, they are x0, x1 ... and match by position."""

    columns: tuple[Column, ...]
    named: bool

    @classmethod
    def of(cls, X: Any, categorical: Categorical = None) -> Self:
        """Describe each column of `X`. The numbers in the `categorical` columns are codes."""
        table = as_table(X)
        if isinstance(table, np.ndarray) and categorical is None:
            return cls.of_numbers(table.shape[1])
        frame = as_frame(table)
        names = _column_names(frame)
        coded = categorical_mask(categorical, names)
        columns = (
            Column(name)
            if is_plain(dtype, "iuf") and not coded[place]
            else Column.of(name, frame.iloc[:, place], categorical=coded[place])
            for place, (name, dtype) in enumerate(zip(names, frame.dtypes.tolist(), strict=True))
        )
        return cls(tuple(columns), _has_names(frame))

    @classmethod
    def of_numbers(cls, width: int) -> Self:
        """The columns of an array."""
        return cls(_numbered_columns(width), named=False)

    @classmethod
    def learn(
        cls, X: Any, threads: int = 1, categorical: Categorical = None
    ) -> tuple[Self, NDArray[np.float64]]:
        """`of` and `read` at once, in half the time for columns of text."""
        table = as_table(X)
        if holds_plain_numbers(table):
            return (schema := cls.of(table, categorical)), schema.read(table, threads)
        assert isinstance(table, pd.DataFrame)
        names = _column_names(table)
        coded = categorical_mask(categorical, names)
        values, columns = np.empty(table.shape[::-1]), []
        for place, (_, cells) in enumerate(table.items()):
            column, read = Column.learn(names[place], cells, categorical=coded[place])
            values[place] = column.as_floats(read)
            columns.append(column)
        schema = cls(tuple(columns), _has_names(table))
        return schema, schema.checked(values, threads)

    @cached_property
    def all_numbers(self) -> bool:
        return all(column.kind in ("number", "boolean") for column in self.columns)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def select(self, X: Any) -> Table:
        """The fitted columns of `X`, in fitting order. Other named columns are passed over."""
        return self._fitted_columns(as_table(X))

    def select_values(self, X: Any) -> Table:
        """As `select`, but quicker on other libraries' frames, whose types may be lost."""
        return self._fitted_columns(as_amounts(X) if self.all_numbers else as_values(X))

    def _fitted_columns(self, table: Table) -> Table:
        if self.named and isinstance(table, pd.DataFrame) and self._matches_by_name(table):
            names, given = self.names, list(map(str, table.columns.tolist()))
            if given == names:
                return table
            positions = {name: position for position, name in enumerate(given)}
            if missing := [name for name in names if name not in positions]:
                raise InputError(
                    f"The model needs {len(missing)} column(s) that this table lacks: "
                    f"{listed(missing, 10)}. Add them, empty if the values are unknown."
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

    def read(self, X: Any, threads: int = 1) -> NDArray[np.float64]:
        """Columns by rows, in C or Fortran order, as `Column.as_floats` gives them.

        Infinities are refused. If all are numbers, it may be a read-only view of `X`.
        """
        return self.checked(self.read_unchecked(X), threads)

    def read_unchecked(self, X: Any) -> NDArray[np.float64]:
        """As `read`, for a caller that would notice an infinity, and spares the search for one."""
        table = self.select_values(X)
        if self.all_numbers and holds_plain_numbers(table):
            values = as_block(table, np.float64).T
            values.flags.writeable = False
        else:
            values = np.empty(table.shape[::-1])
            for row, column, read in zip(
                values, self.columns, self.read_selected(table), strict=True
            ):
                row[:] = column.as_floats(read)
        return values

    def checked(self, values: NDArray[np.float64], threads: int) -> NDArray[np.float64]:
        """A result of `read_unchecked`, unless it holds an infinity."""
        if _core.any_huge(values, threads):
            for column, row in zip(self.columns, values, strict=True):
                check_finite(column.name, row)
        return values

    def read_selected(self, table: Table) -> Iterator[NDArray[Any]]:
        """Each column of a result of `select`, as `Column.read` gives it."""
        if isinstance(table, pd.DataFrame) and len(table) <= FEW_ROWS:
            table = table.to_numpy(dtype=object)
        parts = table.T if isinstance(table, np.ndarray) else self._parts(table)
        return (column.read(part) for column, part in zip(self.columns, parts, strict=True))

    def _parts(self, frame: pd.DataFrame) -> Iterator[Any]:
        """The columns. If many short ones are numbers, they come from one array, not as Series."""
        kinds = zip(self.columns, frame.dtypes.tolist(), strict=True)
        plain = np.array([c.kind == "number" and is_plain(kind) for c, kind in kinds])
        if len(frame) > _SHORT_ROWS or np.count_nonzero(plain) < _MANY_COLUMNS:
            return (part for _, part in frame.items())
        numbers = iter(frame.iloc[:, plain].to_numpy(np.float64).T)
        others = (part for _, part in frame.iloc[:, ~plain].items())
        return (next(numbers if is_number else others) for is_number in plain)

    __getstate__ = fields_only


def categorical_mask(categorical: Categorical, names: list[str]) -> list[bool]:
    """For each column, whether `categorical` lists it. A number is a name if a column has it."""
    given = as_list(categorical)
    if given and all(isinstance(entry, bool | np.bool_) for entry in given):
        if len(given) != len(names):
            raise InputError(
                f"`categorical=` has {len(given)} booleans for {len(names)} columns; give one for "
                "each, or the columns' names."
            )
        return list(map(bool, given))
    mask = [False] * len(names)
    for entry in given:
        if not isinstance(entry, Integral) or str(entry) in names:
            mask[names.index(find_column(entry, names, "categorical"))] = True
        elif -len(names) <= int(entry) < len(names):
            mask[int(entry)] = True
        else:
            raise InputError(
                f"`categorical=` holds {entry}, but the columns' positions are 0 to "
                f"{len(names) - 1}; give those or their names."
            )
    return mask


@lru_cache(maxsize=1)
def _numbered_columns(width: int) -> tuple[Column, ...]:
    """Kept, since a search or a cross-validation fits arrays of one width again and again."""
    return tuple(Column(f"x{place}") for place in range(width))


def _column_names(frame: pd.DataFrame) -> list[str]:
    labels = (
        frame.columns.tolist() if _has_names(frame) else map("x{}".format, range(frame.shape[1]))
    )
    names = list(map(str, labels))
    _refuse_repeats(names, names)
    return names


def _has_names(frame: pd.DataFrame) -> bool:
    """Years, dates and the tuples of a pivot table are names too; only 0, 1, 2 ... are not."""
    return any(type(name) is not int or name != place for place, name in enumerate(frame.columns))


def _refuse_repeats(given: list[str], needed: list[str]) -> None:
    if len(set(given)) < len(given):
        refuse_repeated_columns(filter(set(needed).__contains__, given))
