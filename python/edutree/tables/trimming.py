"""Leaving out what is not data: empty rows and columns, repeated headers, totals and remarks."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree.tables.asides import find_asides
from edutree.tables.grid import Cells, Grid, empty_rows
from edutree.tables.header import looks_numeric

# Totals come from spreadsheets made by hand, so a long export is searched only near its end.
SUMMARY_ROWS = 10_000


def record_rows(grid: Grid, notes: list[str]) -> slice | NDArray[np.intp]:
    """The rows of `grid` that are records."""
    count = len(grid.lines)
    dropped = np.zeros(count, bool)
    dropped[empty_rows(grid.columns)] = True
    if len(repeats := _repeated_headers(grid.columns)):
        dropped[repeats] = True
        notes.append(
            f"Left out {len(repeats)} repeat(s) of the header, from {grid.place(repeats[0])}."
        )

    start = max(0, count - SUMMARY_ROWS)
    if len(grid.columns) > 1 and not dropped[start:].all():
        end = grid.take(slice(start, None))
        if asides := find_asides(end, dropped[start:]):
            dropped[start:][list(asides)] = True
            listed = ", ".join(f"{asides[row]} ({end.place(row)})" for row in sorted(asides)[:5])
            notes.append(f"Left out {len(asides)} row(s) of totals, headings or remarks: {listed}.")

    kept = count - int(np.count_nonzero(dropped))
    return np.flatnonzero(~dropped) if dropped[:kept].any() else slice(kept)


def _repeated_headers(columns: list[Cells]) -> NDArray[np.intp]:
    named = [column for column in columns if column.name and not looks_numeric(column.name)]
    if len(named) < 2 or any(column.texts is None for column in named):
        return np.empty(0, np.intp)
    masks = [pc.equal(column.texts, column.name).fill_null(False) for column in named]
    return np.flatnonzero(np.all(masks, axis=0))


def name_columns(grid: Grid, notes: list[str]) -> Grid:
    """Drop columns with neither a name nor a value, and name the other nameless ones."""
    taken, columns = {column.name for column in grid.columns}, []
    for place, column in enumerate(grid.columns, 1):
        if column.name:
            columns.append(column)
        elif not column.empty().all():
            name = f"column_{place}"
            while name in taken:
                name += "_"
            notes.append(f"Column {place} has no name, and was called {name!r}.")
            columns.append(replace(column, name=name))
    return replace(grid, columns=columns)
