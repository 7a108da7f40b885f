"""Finding the column names among the first rows, below any title."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from edutree.errors import InputError
from edutree.tables.text import is_marker, shorten

Row: TypeAlias = list[str]

HEAD_ROWS = 200
_MOST_TITLES = 12
_SHAPES = re.compile(
    r"(?P<date>\d+[-/.年]\d+[-/.月]\d+.*)"
    r"|(?P<number>[-+−$€£¥]?[.,]?\d[\d.,' ]*(?:[eE][+-]?\d+)?%?)"
)
# Enough cells to tell what the columns hold; a wide table needs few rows for that.
_SAMPLE_CELLS, _SAMPLE_ROWS = 400, 6


@dataclass(frozen=True)
class Header:
    names: Row
    """As wide as the header row; a column without a name has an empty one."""
    body: int
    """The first row of data."""


def looks_numeric(text: str) -> bool:
    return _shape(text) != "word"


def find_header(rows: list[Row], has_header: bool | None, notes: list[str]) -> Header:
    """Lay out the first tidied `rows` of a file, at least one of which is not empty."""
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    filled = [number for number, row in enumerate(padded) if any(row)]
    skipped = _count_titles([padded[number] for number in filled], filled, has_header)
    titles, top, below = filled[:skipped], filled[skipped], filled[skipped + 1 :]
    names, body = padded[top], top + 1
    data = [padded[number] for number in below if padded[number] != names]
    shapes = _column_shapes(data, width)

    if has_header is False or (has_header is None and _is_data(names, data, shapes)):
        if has_header is None:
            notes.append(
                "The first row looks like data, so the columns are named column_1, column_2 and "
                "so on. If it does hold their names, give --header."
            )
        names, body = [f"column_{n + 1}" if n < len(rows[top]) else "" for n in range(width)], top
    elif len(data) > 1 and _is_second_header(names, data[0], data[1:]):
        body = below[0] + 1
        if any(lower and not upper for upper, lower in zip(names, data[0], strict=True)):
            names = _join(names, data[0], notes)
        else:
            notes.append(f"Left out the row of units below the header, {_sketch(data[0])}.")
    elif titles and titles[-1] == top - 1 and _completes(padded[top - 1], names):
        names = _join(padded[titles.pop()], names, notes)

    if titles:
        sketches = ", ".join(_sketch(padded[number]) for number in titles[:3])
        notes.append(f"Left out {len(titles)} title row(s) above the table: {sketches}.")
    last_named = max(place for place, name in enumerate(names) if name)
    names = [" ".join(name.split()) for name in names[: max(len(rows[top]), last_named + 1)]]
    check_names(names)
    return Header(names, body)


def check_names(names: Row) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            *others, last = [str(place) for place, each in enumerate(names, 1) if each == name]
            raise InputError(
                f"the name {shorten(name)} is repeated, in columns {', '.join(others[:5])} and "
                f"{last}. Give each column its own name, or give --no-header if there are no names."
            )


def _shape(text: str) -> str:
    match = _SHAPES.fullmatch(text)
    return str(match.lastgroup) if match else "word"


def _column_shapes(rows: list[Row], width: int) -> list[str]:
    """The commonest shape in each column; empty where there is no value."""
    shapes, sample = [], rows[: _SAMPLE_ROWS + _SAMPLE_CELLS // width]
    for place in range(width):
        cells = (row[place] for row in sample)
        counts = Counter(_shape(cell) for cell in cells if cell and not is_marker(cell))
        shapes.append(max(counts, key=counts.__getitem__, default=""))
    return shapes


def _count_titles(rows: list[Row], numbers: list[int], has_header: bool | None) -> int:
    """Titles have far fewer cells than the table, or lie above a row that is surely its names."""
    fills = [len(row) - row.count("") for row in rows]
    # Where the fullest rows are rare, as when one has stray notes beside it, they are no guide.
    usual = sorted(fills)[-1 - len(fills) // 4]
    first = next(place for place, fill in enumerate(fills) if 2 * fill > usual)
    for place in range(first + 1, min(len(rows) - 1, first + _MOST_TITLES)):
        row, above, below = rows[place], rows[place - 1], rows[place + 1 :]
        if has_header is False or fills[place] < usual or any(map(looks_numeric, row)):
            continue
        shapes = _column_shapes(below, len(row))
        numeric = [n for n, shape in enumerate(shapes) if shape in ("number", "date")]
        if numeric and any(all(looks_numeric(r[n]) for n in numeric) for r in rows[first:place]):
            break  # The data has begun.
        adjacent = numbers[place] == numbers[place - 1] + 1
        if _is_names(row, below, numeric, set_apart=not adjacent or fills[first] < usual):
            return place - (adjacent and _is_second_header(above, row, below))
    return first


def _is_names(row: Row, below: list[Row], numeric: list[int], *, set_apart: bool) -> bool:
    """Whether a row of words is more than a student who has a word in place of each mark."""
    cells = list(filter(None, row))
    if len(set(cells)) < len(cells) and not set_apart:
        return False
    if numeric:
        named = all(row[place] and not is_marker(row[place]) for place in numeric)
        return named and (set_apart or len(numeric) > 1)
    few_values = [
        column for column in zip(*below, strict=True) if 3 * len(set(column)) <= len(column)
    ]
    recurs = any(cell in column for cell, column in zip(row, zip(*below, strict=True), strict=True))
    return set_apart and bool(few_values) and not recurs


def _is_data(row: Row, data: list[Row], shapes: list[str]) -> bool:
    places = [place for place, cell in enumerate(row) if cell and not is_marker(cell)]
    numeric = [place for place in places if shapes[place] in ("number", "date")]
    if any(_shape(row[place]) != shapes[place] for place in numeric):
        return False
    # Years and question numbers are names too.
    counted = [int(row[p]) for p in numeric if row[p].isdecimal() and len(row[p]) < 10]
    if len(counted) == len(numeric) > 1:
        if all(b == a + 1 for a, b in pairwise(counted)):
            return False
        if all(1900 < a < b < 2100 for a, b in pairwise(counted)) and len(data[0][numeric[0]]) != 4:
            return False
    words = [place for place in places if place not in numeric]
    recurs = [any(other[place] == row[place] for other in data) for place in words]
    if not numeric:
        return 2 * sum(recurs) > len(recurs)
    # A word above a column of a few repeated values, and not one of them, is that column's name.
    few_values = [0 < 5 * len({other[place] for other in data}) <= len(data) for place in words]
    named = [not again for again, few in zip(recurs, few_values, strict=True) if few]
    return 2 * sum(named) <= len(named) or (not named and len(numeric) >= len(words))


def _is_second_header(names: Row, row: Row, data: list[Row]) -> bool:
    """Whether `row` has words only, and only above numbers or where `names` has none."""
    if any(map(looks_numeric, row)):
        return False
    shapes = _column_shapes(data, len(names))
    cells = [
        (name, cell, shape) for name, cell, shape in zip(names, row, shapes, strict=True) if cell
    ]
    # Markers count only with no ID beside them: otherwise the first student missed every exam.
    return any(
        shape == "number" and not (row[0] and is_marker(cell)) for _, cell, shape in cells
    ) and all(
        shape != "word" or not name or cell[0] in "([-" or cell == "text"
        for name, cell, shape in cells
    )


def _completes(upper: Row, names: Row) -> bool:
    """Whether group names in `upper` supply what is missing or repeated in `names`."""
    given = [name for name in names if name]
    supplies = any(group and not name for group, name in zip(upper, names, strict=True))
    return len(upper) - upper.count("") > 1 and (supplies or len(set(given)) < len(given))


def _join(upper: Row, lower: Row, notes: list[str]) -> Row:
    names, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        # A merged cell has its text at the left.
        group = above or (group if below else "")
        names.append(f"{group} {below}".strip())
    notes.append("The header has two rows, which were joined.")
    return names


def _sketch(row: Row) -> str:
    return shorten(next(filter(None, row)))
