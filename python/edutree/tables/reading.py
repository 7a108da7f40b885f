"""`read_table`: from a file as people save it to a clean frame."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from edutree.errors import InputError
from edutree.runtime import map_long
from edutree.tables.columns import convert
from edutree.tables.decoding import as_utf8
from edutree.tables.delimited import read_delimited
from edutree.tables.grid import Grid
from edutree.tables.options import Kind, Options
from edutree.tables.remarks import as_notes
from edutree.tables.source import format_of, read_bytes

# pandas warns when a column is added to a frame of more blocks than this.
_MAX_BLOCKS = 90


def read_table(
    path: str | os.PathLike[str],
    sheet: str | Sequence[str] | None = None,
    encoding: str | None = None,
    *,
    header: bool | None = None,
    types: Mapping[str, Kind] | None = None,
    other_columns: Kind | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> pd.DataFrame:
    """Read delimited text, a workbook or Parquet, gzipped or not, as a pandas frame.

    Titles and totals are left out, markers such as "absent" among numbers become gaps, and IDs
    keep their zeros. `frame.attrs["notes"]` lists what was left out or assumed.

    Parameters
    ----------
    path
        The file. Its content decides its format.
    sheet
        A sheet's name, a list of names or `"all"`. Several are stacked, with a column `sheet`.
    encoding
        By default UTF-8, UTF-16, GB18030 and Windows-1252 are told apart.
    header
        Whether a row names the columns. Without one they are `column_1`, `column_2` and so on.
    types
        Types by column name: `"number"`, `"boolean"`, `"date"`, `"category"` (text in which
        `NA` and the like are gaps) or `"text"` (as written). Names not in the file are ignored.
    other_columns
        The type of the columns not in `types`. By default each is inferred.
    decimal
        `"."` or `","`, for a file that does not show whether `1,234` has decimals.
    day_first
        For a file that does not show whether `01/02/2024` is in February.

    Raises
    ------
    InputError
        If the file is damaged, too large or ambiguous. The message names the cause and the line.
    """
    options = Options(sheet, encoding, header, types or {}, other_columns, decimal, day_first)
    path = Path(path).expanduser()
    notes: list[str] = []
    try:
        grid, columns = _read_cells(path, options, notes)
        if not len(grid.lines):
            raise InputError("it has no rows of data. Export the table again.")
        columns |= _convert_all(grid, options, notes)
    except InputError as error:
        raise InputError(f"Cannot read {path.name}: {error}") from error.__cause__
    frame = pd.DataFrame(columns, copy=len(columns) > _MAX_BLOCKS)
    frame.attrs["notes"] = list(dict.fromkeys(notes))
    return frame


def _read_cells(path: Path, options: Options, notes: list[str]) -> tuple[Grid, dict[str, Any]]:
    data = read_bytes(path)
    kind = format_of(data)
    if kind == "workbook":
        from edutree.tables.workbook import read_workbook

        return read_workbook(data, options, notes), {}
    if options.sheet not in (None, "all"):
        raise InputError(f"it is not a workbook, so it has no sheet {options.sheet!r}. Give none.")
    if kind == "parquet":
        from edutree.tables.parquet import read_parquet

        return read_parquet(data, options, notes)
    text = as_utf8(data, options.encoding, notes)
    if ".ts" in path.suffixes:
        # sktime's series: remarks and settings, then rows of values with `:label` at the end.
        text = memoryview(re.sub(rb"(?m)^[#@%].*", b"", text).replace(b":", b","))
    return read_delimited(text, options, notes), {}


def _convert_all(grid: Grid, options: Options, notes: list[str]) -> dict[str, Any]:
    converted = map_long(
        lambda cells: convert(cells, grid, options), len(grid.lines), grid.columns, n_jobs=None
    )
    names = [cells.name for cells in grid.columns]
    values, remarks = zip(*converted, strict=True) if converted else ((), ())
    notes += as_notes(dict(zip(names, remarks, strict=True)))
    return dict(zip(names, values, strict=True))
