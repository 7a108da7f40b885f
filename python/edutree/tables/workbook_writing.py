"""A frame as a workbook that is ready to read, filter and print."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter
from rich.cells import cell_len

from edutree.errors import InputError

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_WIDEST = 48


def write_workbook(
    frame: pd.DataFrame, path: Path, name: str, formats: Mapping[str, str], notes: Sequence[str]
) -> None:
    if len(frame) > _MAX_ROWS or frame.shape[1] > _MAX_COLUMNS:
        raise InputError(
            f"A sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, and this table has "
            f"{len(frame):,} and {frame.shape[1]:,}. Write it as .csv."
        )
    # In memory, XlsxWriter leaves no copy of students' records in the system's temporary folder.
    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True, "remove_timezone": True})
    sheet = book.add_worksheet(name)
    heading = book.add_format({"bold": True, "bg_color": "#E8EEF4", "bottom": 1, "text_wrap": True})
    for place, (label, column) in enumerate(frame.items()):
        _write_text(sheet, 0, place, str(label), heading)
        _write_column(book, sheet, place, column, formats.get(label))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), max(0, frame.shape[1] - 1))
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    if notes:
        sheet = book.add_worksheet("Notes")
        paragraph = book.add_format({"text_wrap": True, "valign": "top"})
        sheet.set_column(0, 0, 100)
        for row, note in enumerate(notes):
            _write_text(sheet, row, 0, note, paragraph)
    book.close()
    path.write_bytes(content.getbuffer())


def _write_column(
    book: Any, sheet: Any, place: int, column: Any, number_format: str | None
) -> None:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    kind, filled = column.dtype.kind, column.reset_index(drop=True).dropna()
    if kind in "iu" and (filled.abs() >= 10**15).any():
        kind = "O"  # Excel keeps 15 digits, which would change a long ID.
    style: dict[str, Any] = {"valign": "top"}
    width = 9
    if kind == "M":
        has_time = (filled != filled.dt.normalize()).any()
        style["num_format"], width = ("yyyy-mm-dd hh:mm", 16) if has_time else ("yyyy-mm-dd", 10)
    elif kind in "iuf":
        style["num_format"] = "0" if kind != "f" else "General"
        width = max(width, len(f"{filled.abs().max():.0f}") if len(filled) else 0)
    elif kind != "b":
        filled = filled.map(str)
        width = max(map(cell_len, filled.unique()), default=0)
        style |= {"num_format": "@" if width < 255 else "General", "text_wrap": width > _WIDEST}
    cell = book.add_format(style | ({"num_format": number_format} if number_format else {}))
    sheet.set_column(place, place, min(max(width, cell_len(str(column.name)) + 2), _WIDEST) + 2)
    for row, value in zip((filled.index + 1).tolist(), filled.tolist(), strict=True):
        if kind == "M":
            sheet.write_datetime(row, place, value, cell)
        elif kind == "b":
            sheet.write_boolean(row, place, value, cell)
        elif kind in "iuf" and math.isfinite(value):
            sheet.write_number(row, place, value, cell)
        else:
            _write_text(sheet, row, place, str(value), cell)


def _write_text(sheet: Any, row: int, place: int, text: str, cell: Any) -> None:
    if len(text) > _MAX_CHARACTERS:
        raise InputError(
            f"Row {row + 1} has {len(text):,} characters in column {place + 1}, and a cell holds "
            f"{_MAX_CHARACTERS:,}. Write the table as .csv."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and put it in the file unescaped.
        sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], cell)
    else:
        sheet.write_string(row, place, text, cell)
