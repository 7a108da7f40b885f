"""What a cell looks like at a glance, which is enough to tell a header from data."""

import re
from typing import Literal, TypeAlias

from edutree.tables.grid import Row
from edutree.tables.text import has_digit
from edutree.tables.values.dates import is_date
from edutree.tables.values.markers import is_marker
from edutree.tables.values.numerals import read_numeral

Shape: TypeAlias = Literal["number", "date", "word"]

_CLOCK = re.compile(r"\d+:\d\d(:\d\d)?")
_RULE = re.compile(r"[-=_*~+|─═—–. ]+")
# Enough cells to tell what the columns hold; a wide table needs few rows for that.
_SAMPLE_CELLS, _SAMPLE_ROWS = 400, 6


def shape_of(text: str) -> Shape:
    # Most cells are settled here, without the cost of a grammar.
    if text.removeprefix("-").replace(".", "", 1).isdecimal():
        return "number"
    if not has_digit(text) or (text[0].isalpha() and " " not in text):
        return "word"
    numeral = read_numeral(text)
    # "1 (10 points)" is a question's heading.
    if (numeral and "(" not in numeral.annotation) or _CLOCK.fullmatch(text):
        return "number"
    return "date" if is_date(text) else "word"


def looks_numeric(text: str) -> bool:
    return shape_of(text) != "word"


def is_ruled_line(row: Row) -> bool:
    """Whether it is dashes or the like, and more than a dash for each missing value."""
    cells = list(filter(None, row))
    return all(map(_RULE.fullmatch, cells)) and any(len(cell) > 2 for cell in cells)


def column_shapes(rows: list[Row], width: int) -> list[Shape | None]:
    """The commonest shape in each column; None where there is no value."""
    sample = rows[: _SAMPLE_ROWS + _SAMPLE_CELLS // width]
    return [_commonest_shape(sample, place) for place in range(width)]


def _commonest_shape(rows: list[Row], place: int) -> Shape | None:
    counts: dict[Shape, int] = {}
    for row in rows:
        if (cell := row[place]) and not is_marker(cell):
            shape = shape_of(cell)
            counts[shape] = counts.get(shape, 0) + 1
            if 2 * counts[shape] > len(rows):
                return shape
    return max(counts, key=counts.__getitem__, default=None)
