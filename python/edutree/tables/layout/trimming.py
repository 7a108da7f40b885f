"""Leaving out what is not data: empty rows, repeated headers, totals and remarks."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree.tables.grid import Cells, Grid, empty_rows
from edutree.tables.layout.non_data_rows import find_non_data_rows
from edutree.tables.layout.shapes import looks_numeric
from edutree.tables.notes import Notes
from edutree.tables.text import as_texts
from edutree.wording import counted

# Totals come from spreadsheets made by hand, so a long export is searched only near its end.
_SEARCHED_ROWS = 10_000


def record_rows(grid: Grid, notes: Notes) -> slice | NDArray[np.intp]:
    """The rows of `grid` that are records."""
    count = len(grid.lines)
    dropped = np.zeros(count, bool)
    dropped[empty_rows(grid.columns)] = True
    if len(repeats := _repeated_headers(grid.columns)):
        dropped[repeats] = True
        notes.add(
            f"Left out {counted(len(repeats), 'repeat')} of the header, "
            f"from {grid.place(repeats[0])}."
        )

    start = max(0, count - _SEARCHED_ROWS)
    if len(grid.columns) > 1 and not dropped[start:].all():
        end = grid.take(slice(start, None))
        if found := find_non_data_rows(end, dropped[start:]):
            dropped[start:][list(found)] = True
            listed = ", ".join(f"{found[row]} ({end.place(row)})" for row in sorted(found)[:5])
            notes.add(f"Left out {counted(len(found), 'non-data row')}: {listed}.")

    kept = count - int(np.count_nonzero(dropped))
    return np.flatnonzero(~dropped) if dropped[:kept].any() else slice(kept)


def _repeated_headers(columns: list[Cells]) -> NDArray[np.intp]:
    named = [column for column in columns if column.name and not looks_numeric(column.name)]
    if len(named) < 2 or any(column.texts is None for column in named):
        return np.empty(0, np.intp)
    rows = np.flatnonzero(pc.equal(named[0].texts, named[0].name).fill_null(False))
    for column in named[1:]:
        # A repeated name has been numbered.
        spellings = as_texts([column.name, column.name.rpartition("_")[0]])
        cells = column.take(rows).as_text()
        rows = rows[np.asarray(pc.and_(pc.is_in(cells, spellings), cells.is_valid()))]
    return rows
