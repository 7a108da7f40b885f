"""A table's cells before their types are known, from text and workbooks alike."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree.tables.text import Texts, as_texts

Row: TypeAlias = list[str]


def number_text(number: float) -> str:
    """A number as a spreadsheet shows it: 101, never 101.0."""
    return f"{number:.0f}" if number.is_integer() and abs(number) < 1e20 else f"{number:.15g}"


@dataclass(frozen=True)
class Cells:
    """One column. Each cell is in `numbers`, in `texts` or empty; one of the two may be absent."""

    name: str
    numbers: NDArray[np.float64] | None
    texts: Texts | None
    typed: Any = None
    """In place of both, the values of a file that states their type, ready for pandas."""

    def take(self, rows: slice | NDArray[np.intp]) -> "Cells":
        numbers, texts = None if self.numbers is None else self.numbers[rows], self.texts
        if texts is not None:
            texts = texts[rows] if isinstance(rows, slice) else texts.take(rows)
        return Cells(self.name, numbers, texts, self.typed)

    def empty(self) -> NDArray[np.bool_]:
        masks: list[Any] = [] if self.numbers is None else [np.isnan(self.numbers)]
        if self.texts is not None:
            masks.append(self.texts.is_null().to_numpy(zero_copy_only=False))
        empty: NDArray[np.bool_] = masks[0] & masks[-1]
        return empty

    def text_at(self, row: int) -> str:
        if self.numbers is not None and not math.isnan(self.numbers[row]):
            return number_text(float(self.numbers[row]))
        return "" if self.texts is None else self.texts[row].as_py() or ""

    def as_text(self) -> Texts:
        if self.numbers is None:
            return self.texts
        distinct, codes = np.unique(self.numbers, return_inverse=True)
        spelled = [
            None if np.isnan(number) else number_text(number) for number in distinct.tolist()
        ]
        numbers = as_texts(spelled).take(pa.array(codes))
        return numbers if self.texts is None else pc.coalesce(self.texts, numbers)


@dataclass(frozen=True)
class Grid:
    columns: list[Cells]
    lines: NDArray[np.integer[Any]]
    """The line or row of the file that each row came from, counted from 1."""
    decimal: str | None
    """The file's decimal mark, where it shows one."""
    sheets: NDArray[np.object_] | None = None
    """In a workbook, the sheet of each row."""
    unit: str = "line"
    """What `lines` counts, outside workbooks."""

    def take(self, rows: slice | NDArray[np.intp]) -> Self:
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            lines=self.lines[rows],
            sheets=None if self.sheets is None else self.sheets[rows],
        )

    def place(self, row: int) -> str:
        """Where a user finds `row`."""
        line = self.lines[row]
        return (
            f"{self.unit} {line}" if self.sheets is None else f"row {line} of {self.sheets[row]!r}"
        )

    def row_texts(self, row: int) -> Row:
        return [column.text_at(row) for column in self.columns]

    def all_row_texts(self) -> list[Row]:
        columns = [column.as_text().fill_null("").to_pylist() for column in self.columns]
        return list(map(list, zip(*columns, strict=True)))


def empty_rows(columns: list[Cells]) -> NDArray[np.intp]:
    rows = np.flatnonzero(columns[0].empty())
    for column in columns[1:]:
        rows = rows[column.take(rows).empty()] if len(rows) else rows
    return rows
