"""Several sheets as one table, with the sheet's name as a column."""

from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa

from edutree.errors import InputError
from edutree.tables.grid import Cells, Grid
from edutree.tables.notes import Notes
from edutree.tables.text import as_texts

SHEET_COLUMN = "sheet"


def stack(grids: dict[str, Grid], notes: Notes) -> Grid:
    """Columns are matched by name; one that a sheet lacks has missing values there."""
    first, *_ = grids
    names: list[str] = []
    sheets = {}
    for sheet, grid in grids.items():
        columns = {column.name: column for column in grid.columns}
        own = list(columns)
        for name, known in zip(own, names, strict=False):
            if name not in names and known not in columns and _is_slip(name, known):
                columns[known] = columns.pop(name)
                notes.add(f"In sheet {sheet!r}, column {name!r} was taken to be {known!r}.")
        if 2 * len(columns.keys() & set(names)) < min(len(names), len(columns)):
            raise InputError(
                f"sheets {first!r} and {sheet!r} have mostly different columns, so they cannot "
                "be stacked. Choose the sheets with `sheet=`."
            )
        names += [name for name in columns if name not in names]
        sheets[sheet] = columns
    for sheet, columns in sheets.items():
        if missing := [repr(name) for name in names if name not in columns]:
            notes.add(
                f"Sheet {sheet!r} has no {', '.join(missing)}, so its rows have no value there."
            )

    sizes = [len(grid.lines) for grid in grids.values()]
    stacked = [_join(name, [sheet.get(name) for sheet in sheets.values()], sizes) for name in names]
    sheet_of_row = np.repeat(np.array(list(grids), object), sizes)
    label = SHEET_COLUMN
    while label in names:
        label += "_name"
    marks = {grid.decimal for grid in grids.values()}
    return Grid(
        [*stacked, Cells(label, None, as_texts(sheet_of_row.tolist()))],
        np.concatenate([grid.lines for grid in grids.values()]),
        marks.pop() if len(marks) == 1 else None,
        sheet_of_row,
    )


def _is_slip(name: str, known: str) -> bool:
    """`Year of Enry` is `Year of Entry`, but `Test A` is not `Test B`, nor `Term 2` `Term 1`."""
    words, known_words = (text.casefold().replace("_", " ").split() for text in (name, known))
    # About one letter in nine may differ, so short words have to be the same.
    return len(words) == len(known_words) and all(
        a == b
        or ((a + b).isalpha() and len(a + b) > 8 and SequenceMatcher(None, a, b).ratio() > 0.88)
        for a, b in zip(words, known_words, strict=True)
    )


def _join(name: str, parts: list[Cells | None], sizes: list[int]) -> Cells:
    numbers, texts = [], []
    for part, size in zip(parts, sizes, strict=True):
        numbers.append(part.numbers if part and part.numbers is not None else np.full(size, np.nan))
        texts.append(part.texts if part and part.texts else pa.nulls(size, pa.large_string()))
    return Cells(name, np.concatenate(numbers), pa.concat_arrays(texts))
