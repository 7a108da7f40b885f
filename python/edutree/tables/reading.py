"""`read_table`: from a file as people save it to a clean frame."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from edutree.errors import InputError
from edutree.runtime import map_long, thread_count
from edutree.tables import limits
from edutree.tables.formats.source import format_of, read_bytes
from edutree.tables.grid import Grid
from edutree.tables.notes import Notes
from edutree.tables.options import Kind, Options
from edutree.tables.values.columns import convert
from edutree.tables.values.remarks import as_notes
from edutree.wording import as_list

# pandas warns when a column is added to a frame of more blocks than this.
_MAX_BLOCKS = 90


def read_table(
    path: str | os.PathLike[str],
    sheet: str | int | Sequence[str] | None = None,
    encoding: str | None = None,
    *,
    header: bool | None = None,
    columns: Collection[str] | None = None,
    types: Mapping[str, Kind] | None = None,
    other_columns: Kind | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Read delimited text, a workbook, Parquet, SPSS, Stata or SAS as a pandas frame.

    Titles, totals and other non-data rows are left out, markers such as "absent" among numbers
    become missing values, and IDs keep their zeros. `frame.attrs["notes"]` lists what was left
    out or assumed, `attrs["warnings"]` those notes that need a decision, and `attrs["source"]` is
    the file's name. `attrs["questions"]` has a survey's wording, or the variable label, by column.

    Parameters
    ----------
    path
        The file, gzipped or not. Its content decides its format.
    sheet
        A sheet's name, its place counted from 0, a list of names or `"all"`. Several are stacked,
        with a column `sheet`.
    encoding
        By default UTF-8, UTF-16, GB18030 and Windows-1252 are told apart.
    header
        Whether a row names the columns. Without one they are `column_1`, `column_2` and so on.
    columns
        The only columns to read. Names not in the file are ignored.
    types
        Types by column name: `"number"`, `"boolean"`, `"date"`, `"duration"`, `"category"` (text
        in which `NA` and the like are missing values) or `"text"` (as written). Names not in the
        file are ignored.
    other_columns
        The type of the columns not in `types`. By default each is inferred.
    decimal
        `"."` or `","`, for a file that does not show whether `1,234` has decimals.
    day_first
        For a file that does not show whether `01/02/2024` is in February.
    n_jobs
        The most threads to use; by default every core.

    Raises
    ------
    InputError
        If the file is damaged, too large or ambiguous. The message names the cause and the line.
    """
    options = Options(
        sheet=sheet,
        encoding=encoding,
        header=header,
        columns=None if columns is None else as_list(columns),
        types=types or {},
        other_columns=other_columns,
        decimal=decimal,
        day_first=day_first,
        threads=thread_count(n_jobs),
    )
    path, notes = Path(path).expanduser(), Notes()
    try:
        grid = _read_grid(path, options, notes)
        if not len(grid.lines):
            raise InputError("it has no rows of data. Export the table again.")
        values = _convert_all(grid, options, notes)
    except InputError as error:
        raise InputError(f"Cannot read {path.name}: {error}") from error.__cause__
    except MemoryError as error:
        raise InputError(
            f"Cannot read {path.name}: it is too large for the memory available. {limits.SPLIT_IT}"
        ) from error
    frame = pd.DataFrame(values, copy=len(values) > _MAX_BLOCKS)
    frame.attrs = {
        "source": path.name,
        "notes": list(dict.fromkeys(notes.texts)),
        "warnings": notes.warnings,
        "questions": {name: text for name, text in notes.questions.items() if name in values},
    }
    return frame


def _read_grid(path: Path, options: Options, notes: Notes) -> Grid:
    """Each format is imported only when it is met, so that commands start quickly."""
    data = read_bytes(path)
    kind = format_of(data)
    if kind == "workbook":
        from edutree.tables.formats.workbook.reading import read_workbook

        return read_workbook(data, options, notes)
    if options.sheet not in (None, 0, "all"):
        raise InputError(f"it is not a workbook, so it has no sheet {options.sheet!r}. Give none.")
    if kind == "text":
        from edutree.tables.formats.delimited import read_delimited

        return read_delimited(data, options, notes)
    if kind == "parquet":
        from edutree.tables.formats.parquet import read_parquet

        return read_parquet(data, options, notes)
    from edutree.tables.formats.statistical import read_statistical

    return read_statistical(data, kind, options, notes)


def _convert_all(grid: Grid, options: Options, notes: Notes) -> dict[str, Any]:
    wanted = [cells for cells in grid.columns if options.wants(cells.name)]
    converted = map_long(
        lambda cells: convert(cells, grid, options), len(grid.lines), wanted, n_jobs=options.threads
    )
    names = [cells.name for cells in wanted]
    values, remarks = zip(*converted, strict=True) if converted else ((), ())
    notes.texts += as_notes(dict(zip(names, remarks, strict=True)))
    return dict(zip(names, values, strict=True))
