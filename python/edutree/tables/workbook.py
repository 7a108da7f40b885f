"""Excel and OpenDocument workbooks, read with calamine."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from edutree.errors import InputError
from edutree.tables import limits
from edutree.tables.grid import Cells, Grid, number_text
from edutree.tables.header import HEAD_ROWS, find_header
from edutree.tables.numerals import decimal_mark
from edutree.tables.options import Options
from edutree.tables.percentages import with_percent_signs
from edutree.tables.source import Bytes
from edutree.tables.stacking import stack
from edutree.tables.text import as_texts, tidy
from edutree.tables.trimming import name_columns, record_rows
from edutree.tables.workbook_size import check_workbook_size


class _Sheet(NamedTuple):
    top: int
    """How many empty rows there are above `rows`."""
    rows: list[list[Any]]
    merged: list[tuple[int, int, int]]
    """The column, first row and end of each cell that spans rows, as a class's name often does."""


def read_workbook(data: Bytes, options: Options, notes: list[str]) -> Grid:
    with _reporting_damage():
        check_workbook_size(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(with_percent_signs(data)))
        has_merges = b"opendocument" not in data[:100]  # calamine reads none from ODS.
        names = _candidates(workbook, options, notes)
        sheets = {name: _load(workbook, name, has_merges) for name in names}
    if options.sheet is None or (options.sheet == "all" and "all" not in workbook.sheet_names):
        sheets = _with_tables(sheets, notes)
    if options.sheet is None and len(sheets) > 1:
        raise InputError(
            f"it has {len(sheets)} sheets with data: {_listed(list(sheets))}. Choose one with "
            "--sheet NAME, or stack them with --sheet all."
        )
    grids = {}
    for name, sheet in sheets.items():
        try:
            grids[name] = _grid(name, sheet, options, notes)
        except InputError as error:
            raise InputError(f"in sheet {name!r}, {error}") from error
    is_one = options.sheet is None or options.sheet in list(grids)
    return next(iter(grids.values())) if is_one else stack(grids, notes)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except PasswordError as error:
        raise InputError("it is locked with a password. Save a copy without one.") from error
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    # calamine panics on some damaged files, and PyO3 raises that as a BaseException.
    except BaseException as error:
        raise InputError(
            f"it is damaged or is not a workbook ({str(error)[:100]}). Unpack it if it is a zip "
            "archive, or open it and save it again as .xlsx or CSV."
        ) from error


def _candidates(workbook: CalamineWorkbook, options: Options, notes: list[str]) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if options.sheet is None or (options.sheet == "all" and "all" not in names):
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        if hidden:
            notes.append(f"Left out hidden sheet(s): {_listed(hidden)}.")
        return [name for name in names if name not in hidden]
    chosen = list(options.sheet) if isinstance(options.sheet, list | tuple) else [options.sheet]
    for name in chosen or [None]:
        if name not in names:
            raise InputError(f"it has no sheet {name!r}. Its sheets are {_listed(names)}.")
    return [str(name) for name in chosen]


def _load(workbook: CalamineWorkbook, name: str, has_merges: bool) -> _Sheet:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
    limits.check_sheet_shape(sheet.height, sheet.width)
    top, left = sheet.start or (0, 0)
    merged = []
    for (first, column), (last, last_column) in sheet.merged_cell_ranges if has_merges else []:
        if column == last_column and 0 <= column - left < sheet.width and first >= top:
            merged.append((column - left, first - top, min(last - top + 1, sheet.height)))
    return _Sheet(top, sheet.to_python(), merged)


def _with_tables(sheets: dict[str, _Sheet], notes: list[str]) -> dict[str, _Sheet]:
    """Leave out empty sheets, and those of remarks in one column beside real tables."""
    filled = {name: sheet for name, sheet in sheets.items() if sheet.rows}
    if not filled:
        raise InputError("it is empty. Export the table again.")
    tables = {name: sheet for name, sheet in filled.items() if len(sheet.rows[0]) > 1} or filled
    if remarks := [name for name in filled if name not in tables]:
        notes.append(f"Left out sheet(s) with one column of remarks: {_listed(remarks)}.")
    return tables


def _grid(name: str, sheet: _Sheet, options: Options, notes: list[str]) -> Grid:
    rows = sheet.rows
    head = [[cell if cell == "" else _text(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    if not any(map(any, head)):
        raise InputError("there is no table. Choose another sheet.")
    header = find_header(head, options.header, notes)
    for column, start, end in sheet.merged:
        for row in rows[start + 1 : end] if start >= header.body else []:
            row[column] = rows[start][column]
    # A stray cell can lie a million rows below the table. One empty row marks each such gap.
    filled = np.array([row.count("") < len(row) for row in rows])
    kept = np.flatnonzero((filled | np.roll(filled, 1))[header.body :]) + header.body
    body = [rows[row] for row in kept.tolist()]
    names = options.respell(header.names, notes)
    columns = list(zip(*body, strict=True)) or [() for _ in names]
    written = [
        [cell for cell in column[:HEAD_ROWS] if cell and type(cell) is str] for column in columns
    ]
    grid = Grid(
        [_cells(*column) for column in zip(names, columns, strict=True)],
        kept + sheet.top + 1,
        options.decimal or decimal_mark(written, "."),
        np.full(len(body), name, object),
    )
    return name_columns(grid.take(record_rows(grid, notes)), notes)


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
    return number_text(cell) if type(cell) is float else tidy(str(cell))


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
