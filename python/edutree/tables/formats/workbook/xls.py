"""What a sheet of Excel 97-2003 displays, read with xlrd."""

import io
from typing import Any

import xlrd

from edutree.tables.formats.workbook.display import Display, changes_meaning


def read_displays(data: bytes) -> dict[str, Display]:
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    by_style = (
        getattr(book.format_map.get(xf.format_key), "format_str", "") for xf in book.xf_list
    )
    formats = {n: code for n, code in enumerate(by_style) if code and changes_meaning(code)}
    return {sheet.name: _display(sheet, formats) for sheet in book.sheets()}


def _display(sheet: Any, formats: dict[int, str]) -> Display:
    display = Display(
        hidden_rows={row for row, about in sheet.rowinfo_map.items() if about.hidden},
        hidden_columns={column for column, about in sheet.colinfo_map.items() if about.hidden},
    )
    for row in range(sheet.nrows if formats else 0):
        for column, cell in enumerate(sheet.row(row)):
            if cell.xf_index in formats:
                display.formats[row, column] = formats[cell.xf_index]
    return display
