"""A table on its way through the checks, with what they have decided so far."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.cleaning import Cleaning
from edutree.checks.findings import Finding
from edutree.checks.roles import ColumnRoles
from edutree.encoding import Column, as_frame
from edutree.encoding.columns import check_finite
from edutree.evaluation.target import Target
from edutree.runtime import map_long
from edutree.splits import group_codes
from edutree.wording import listed, refuse_repeated_columns

Floats = NDArray[np.float64]
_T = TypeVar("_T")

# A finding names this many columns and counts the rest, so that it stays one readable line.
MOST_NAMED = 12


@dataclass(frozen=True)
class CheckedTable:
    """What each stage of the checks takes, and gives to the next.

    The index of `table` is each row's position in the user's table. `uses` says what became of the
    columns that are no predictors. `target` and `y` are None until the target has been read.
    """

    table: pd.DataFrame
    roles: ColumnRoles
    uses: dict[str, str]
    n_jobs: int | None = None
    findings: tuple[Finding, ...] = ()
    cleaning: Cleaning = field(default_factory=Cleaning)
    target: Target | None = None
    y: pd.Series | None = None

    @property
    def predictors(self) -> list[str]:
        """The columns that have not been set aside."""
        return [name for name in self.table.columns if name not in self.uses]

    @property
    def optional(self) -> list[str]:
        """The predictors that a check may still leave out."""
        return [name for name in self.predictors if name not in self.roles.required]

    @cached_property
    def students(self) -> NDArray[np.intp]:
        """A number for each row's student. A row without an ID is a student of its own."""
        if self.roles.id is None:
            return np.arange(len(self.table))
        return group_codes(self.table[self.roles.id], len(self.table))

    @cached_property
    def _columns(self) -> dict[str, pd.Series]:
        return dict(self.table.items())

    def examine(self, check: Callable[[pd.Series], _T | None], names: list[str]) -> dict[str, _T]:
        """What `check` finds in each of these columns, where it finds anything."""
        columns = (self._columns[name] for name in names)
        results = map_long(check, len(self.table), columns, n_jobs=self.n_jobs)
        return {name: found for name, found in zip(names, results, strict=True) if found}

    def as_asked(self, cells: pd.Series) -> pd.Series:
        """A column under its survey question or variable label, if it has one."""
        question = self.roles.questions.get(str(cells.name))
        return cells if question is None else cells.rename(question)

    def with_columns(self, columns: Mapping[str, pd.Series]) -> Self:
        """The same, with other cells in these columns."""
        if not columns:
            return self
        table = self.table.copy(deep=False)
        for name, cells in columns.items():
            table[name] = cells
        return self.changed(table=table)

    def set_aside(self, names: Iterable[str], use: str) -> Self:
        """The same, with these columns no longer among the predictors."""
        return self.changed(uses=self.uses | dict.fromkeys(names, use))

    def noting(self, kind: str, text: str, names: Iterable[str], *, warning: bool = False) -> Self:
        """The same, with a finding on these columns if there are any. They stand for {} in it."""
        if not (names := tuple(names)):
            return self
        finding = Finding(kind, text.replace("{}", listed(names, MOST_NAMED), 1), names, warning)
        return self.adding(finding)

    def adding(self, *findings: Finding) -> Self:
        """The same, with further findings."""
        return self.changed(findings=(*self.findings, *findings))

    def changed(self, **fields: Any) -> Self:
        """`dataclasses.replace`, which keeps what was worked out from the same rows and cells."""
        new = replace(self, **fields)
        same_rows = len(new.table) == len(self.table) and new.roles.id == self.roles.id
        if same_rows and "students" in vars(self):
            vars(new)["students"] = self.students
        if new.table is self.table and "_columns" in vars(self):
            vars(new)["_columns"] = self._columns
        return new


def named_frame(data: Any) -> pd.DataFrame:
    """A pandas frame whose columns have different names, all text."""
    frame = as_frame(data).rename(columns=str)
    frame.attrs = {}
    refuse_repeated_columns(frame.columns)
    return frame


def read_column(cells: pd.Series) -> tuple[Column, Floats]:
    """A column's name and kind, and its numbers or category codes with NaN where missing."""
    name = str(cells.name)
    if pd.api.types.infer_dtype(cells) == "string":
        # Listing the categories of a million IDs would take seconds.
        column = Column(name, "category")
        return column, column.as_floats(pd.factorize(cells)[0])
    column = Column.of(name, cells)
    values = column.as_floats(column.read(cells))
    check_finite(name, values)
    return column, values


def holds_text(cells: pd.Series) -> bool:
    """Whether the cells are text or unordered categories, whose values have no order."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return not cells.dtype.ordered
    return (
        cells.dtype.kind in "OU" and read_column(cells.dropna().iloc[:1000])[0].kind == "category"
    )
