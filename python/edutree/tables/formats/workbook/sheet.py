"""One sheet, from its cells as they are displayed to a grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from python_calamine import CellError

from edutree.errors import InputError
from edutree.tables import limits
from edutree.tables.formats.workbook.display import Display, Place, as_shown
from edutree.tables.formats.workbook.opening import Workbook
from edutree.tables.grid import Cells, Grid, number_text
from edutree.tables.layout.header import HEAD_ROWS, find_header
from edutree.tables.layout.names import name_columns, settle_names
from edutree.tables.layout.trimming import record_rows
from edutree.tables.notes import Notes
from edutree.tables.options import Options
from edutree.tables.text import as_texts, tidy
from edutree.tables.values.markers import MISSING
from edutree.tables.values.numerals import decimal_mark
from edutree.wording import counted, listed

_ANY_ERROR = "#ERROR!"


@dataclass
class Sheet:
    name: str
    rows: list[list[Any]]
    corner: Place
    """Where in the sheet `rows` start."""
    display: Display

    @classmethod
    def load(cls, workbook: Workbook, name: str) -> Self:
        has_merges = not workbook.is_opendocument  # calamine raises if asked for those of ODS.
        values = workbook.values.get_sheet_by_name(name, load_merged_cells=has_merges)
        limits.check_sheet_shape(values.height, values.width)
        display = workbook.displays.get(name) or Display()
        display.merged += values.merged_cell_ranges if has_merges else []
        sheet = cls(name, values.to_python(preserve_errors=True), values.start or (0, 0), display)
        for place, code in display.formats.items():
            if type(number := sheet[place]) in (float, int):
                sheet[place] = as_shown(number, code)
        for place in display.errors:
            sheet[place] = sheet[place] or _ANY_ERROR
        for place in display.uncalculated:
            sheet[place] = ""
        return sheet

    def __getitem__(self, place: Place) -> Any:
        row, column = place[0] - self.corner[0], place[1] - self.corner[1]
        return self.rows[row][column] if self._holds(row, column) else ""

    def __setitem__(self, place: Place, value: Any) -> None:
        row, column = place[0] - self.corner[0], place[1] - self.corner[1]
        if self._holds(row, column):
            self.rows[row][column] = value

    def _holds(self, row: int, column: int) -> bool:
        return 0 <= row < len(self.rows) and 0 <= column < len(self.rows[0])

    def grid(self, options: Options, notes: Notes) -> Grid:
        rows, top = self.rows, self.corner[0]
        head = [[cell if cell == "" else _text(cell) for cell in row] for row in rows[:HEAD_ROWS]]
        if not any(map(any, head)):
            raise InputError("there is no table. Choose another sheet.")
        header = find_header(head, options.header, notes)
        self._fill_merged(top + header.body, notes)
        # A stray cell can lie a million rows below the table. One empty row marks each such space.
        filled = np.array([row.count("") < len(row) for row in rows])
        kept = np.flatnonzero((filled | np.roll(filled, 1))[header.body :]) + header.body
        body = [rows[row] for row in kept.tolist()]
        names = settle_names(header.names, options, notes)
        columns = list(zip(*body, strict=True)) or [() for _ in names]
        written = [
            [cell for cell in column[:HEAD_ROWS] if cell and type(cell) is str]
            for column in columns
        ]
        grid = Grid(
            [_cells(*column) for column in zip(names, columns, strict=True)],
            kept + top + 1,
            options.decimal or decimal_mark(written, "."),
            np.full(len(body), self.name, object),
        )
        grid = grid.take(record_rows(grid, notes))
        by_column = dict(enumerate(names, self.corner[1]))
        self._check_formulas(grid, by_column, options, notes)
        self._warn_of_hidden(grid, by_column, notes)
        return name_columns(grid, range(1, len(names) + 1), notes)

    def _fill_merged(self, first_row: int, notes: Notes) -> None:
        """Give each row the value of a cell that spans it, as a class's name often does."""
        count = 0
        for (first, column), (last, _) in self.display.merged:
            value = self[first, column]
            if first_row <= first < last and value != "":
                count += 1
                for row in range(first + 1, min(last + 1, self.corner[0] + len(self.rows))):
                    self[row, column] = value
        if count:
            notes.add(
                f"In sheet {self.name!r}, the value of {counted(count, 'merged cell')} was given "
                "to each row that the cell spans."
            )

    def _check_formulas(
        self, grid: Grid, names: dict[int, str], options: Options, notes: Notes
    ) -> None:
        lines = set(grid.lines.tolist()) if self.display.uncalculated else set()
        places = (place for place in self.display.uncalculated if place[0] + 1 in lines)
        affected = dict.fromkeys(names[column] for _, column in places if names.get(column))
        needed = [name for name in affected if options.kind_of(name) != "text"]
        problem = f"the formulas in {listed(needed or affected)} have no saved result"
        if needed:
            raise InputError(
                f"{problem}, as when a program writes a workbook. Open it in a spreadsheet "
                "program, have it recalculated, and save it. A column that is not needed can be "
                f"passed over with `types={ {needed[0]: 'text'} }`."
            )
        if affected:
            notes.add(f"In sheet {self.name!r}, {problem}, so those cells are empty.")

    def _warn_of_hidden(self, grid: Grid, names: dict[int, str], notes: Notes) -> None:
        hidden = np.intersect1d(grid.lines, [row + 1 for row in self.display.hidden_rows])
        if len(hidden):
            notes.warn(
                f"Sheet {self.name!r} has {counted(len(hidden), 'hidden row')}, from row "
                f"{hidden[0]}. Rows that are hidden or filtered out are read like the others; to "
                "leave them out, delete them."
            )
        columns = [names[n] for n in sorted(self.display.hidden_columns) if names.get(n)]
        if columns:
            notes.add(f"Hidden columns of sheet {self.name!r} were read too: {listed(columns)}.")


def _cells(name: str, values: Sequence[Any]) -> Cells:
    if values.count("") == len(values):
        return Cells(name, np.full(len(values), np.nan), None)
    if set(map(type, values)) <= {float, int}:
        return Cells(name, np.array(values, float), None)
    numbers = np.array(
        [value if type(value) in (float, int) else math.nan for value in values], float
    )
    texts = as_texts([None if type(value) in (float, int) else _text(value) for value in values])
    if texts.null_count == len(texts):
        return Cells(name, numbers, None)
    return Cells(name, None if np.isnan(numbers).all() else numbers, texts)


def _text(cell: Any) -> str:
    if type(cell) is bool:
        return "TRUE" if cell else "FALSE"
    if type(cell) is CellError:
        return cell.value if cell.value in MISSING else _ANY_ERROR
    return number_text(cell) if type(cell) is float else tidy(str(cell))
