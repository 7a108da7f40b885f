"""What a table's records have in common, and so which rows beside them are not records.

Gradebooks put the points possible, due dates or a class average next to the header or at the end,
and surveys the questions' wording. Whatever the system and its language, such a row has no
student's ID, or has words wherever students have numbers.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from edutree.tables.grid import Row
from edutree.tables.layout.shapes import Shape, column_shapes, shape_of
from edutree.tables.text import has_digit
from edutree.tables.values.markers import is_marker
from edutree.tables.values.numerals import read_numeral

# Where a name is all that a student has, only its wording sets such a row apart.
_ABOUT_THE_WORK = re.compile(
    r"(?i)(?:(?:max\.?|maximum|total|possible|full|available) ?(?:points?|marks?|scores?|grades?)"
    r"|(?:points|marks)(?: possible| available)?|out of|weight(?:ing)?s?|due|(?:due )?dates?"
    r"|(?:max\.? |maximale )?punkte?|puntos(?: posibles)?|barème|coefficient|满分|分值|权重)"
    r"(?: ?\(.*\))? ?[:：]?"
)
# A row's label is in one of the first columns.
LABEL_COLUMNS = 3
# The share of records that makes something the rule, which allows for blanks and namesakes.
_USUALLY = 0.8
# With fewer records, a student may be the best or the average by chance.
_ENOUGH_RECORDS = 5
# Below this, whole numbers that all differ are as likely marks as IDs.
_LEAST_ID_DIGITS = 4


@dataclass(frozen=True)
class _Column:
    shape: Shape | None
    identifies: bool
    """Whether each record has its own value here: a name, an ID or an address."""
    coded: bool
    """Whether those values have digits or an @, as a label such as "Points" has not."""
    categories: set[str]
    """Its values, if they are a few words."""

    def fits(self, cell: str) -> bool:
        """Whether `cell` is a sign that its row is a record."""
        if self.shape in ("number", "date"):
            return shape_of(cell) == self.shape
        return cell in self.categories or (self.coded and _is_code(cell))


class RecordProfile:
    def __init__(self, rows: list[Row], typical: list[Row]) -> None:
        """`rows` are those to compare marks with; `typical` ones are all records, or nearly."""
        self._rows = rows
        shapes = column_shapes(typical, len(typical[0]))
        self._columns = list(map(_describe, zip(*typical, strict=True), shapes))

    def describes_columns(self, row: Row) -> bool:
        """Whether `row` has words, and nothing else, where records have numbers, dates or IDs."""
        cells = [(cell, column) for cell, column in zip(row, self._columns, strict=True) if cell]
        # A question's number in "Q1" or in a line of JSON is no ID.
        if any(column.fits(cell) for cell, column in cells if not column.coded):
            return False
        if any(column.coded and column.fits(cell) and " " not in cell for cell, column in cells):
            return False
        strange = {
            cell
            for cell, column in cells
            if (column.shape in ("number", "date") or column.coded) and not is_marker(cell)
        }
        if self.is_anonymous(row):
            # Otherwise it is a student of whom little is known.
            return bool(strange) or not (
                self._labels(row) or any(map(_is_word, row[:LABEL_COLUMNS]))
            )
        # A student who is away has a name, and one or two excuses in place of marks.
        unseen = {cell for cell, column in cells if column.categories}
        return bool(strange) and len(strange | unseen) + (row[0] in strange) >= 3

    def summarises(self, row: Row) -> bool:
        """Whether `row` is no student's, and holds the maximum, mean or sum of each column."""
        labels = self._labels(row)
        if len(labels) == 1 and _ABOUT_THE_WORK.fullmatch(labels[0]):
            return True
        if not self.is_anonymous(row):
            return False
        # Canvas writes "(read only)", in any language, in the columns that it calculates.
        if any(cell[:1] == "(" and not has_digit(cell) for cell in row):
            return True
        if len(self._records) < _ENOUGH_RECORDS:
            return False
        tests = [
            (_is_maximum(numeral.lowest, marks), _is_statistic(numeral.lowest, cell, marks))
            for place, cell in enumerate(row)
            if (numeral := read_numeral(cell)) and (marks := self._marks(place))
        ]
        # A student without an ID may be top in one test. Extra credit may pass one maximum.
        enough = max(2 if labels else 1, 0.75 * len(tests))
        return any(sum(passed) >= enough for passed in zip(*tests, strict=True))

    def is_anonymous(self, row: Row) -> bool:
        """Whether it has at most a label, where records have an ID or several names."""
        cells = list(zip(row, self._columns, strict=True))
        own = [(cell, column) for cell, column in cells if column.identifies]
        if len(self._labels(row)) > 1 or any(cell in column.categories for cell, column in cells):
            return False
        if any(cell and column.fits(cell) for cell, column in own):
            return False
        return any(not cell or column.coded for cell, column in own)

    def _labels(self, row: Row) -> list[str]:
        cells = zip(row, self._columns, strict=True)
        return [cell for cell, column in cells if column.identifies and cell[:1] not in ("", "(")]

    @cached_property
    def _records(self) -> list[Row]:
        return [row for row in self._rows if not self.is_anonymous(row)]

    def _marks(self, place: int) -> list[float]:
        numerals = (read_numeral(row[place]) for row in self._records if row[place])
        return [numeral.lowest for numeral in numerals if numeral]


def _describe(cells: tuple[str, ...], shape: Shape | None) -> _Column:
    if shape == "number" and not (cells[0].isdecimal() and len(cells[0]) >= _LEAST_ID_DIGITS):
        return _Column(shape, False, False, set())
    values = set(cells) - {""}
    identifies = len(values) >= _USUALLY * len(cells)
    coded = identifies and sum(map(_is_code, values)) >= _USUALLY * len(values)
    is_category = shape == "word" and 3 * len(values) <= len(cells)
    return _Column(shape, identifies, coded, values if is_category else set())


def _is_word(text: str) -> bool:
    return bool(text) and not is_marker(text)


def _is_code(text: str) -> bool:
    return (has_digit(text) or "@" in text) and not text.startswith("{")


def _is_maximum(value: float, marks: list[float]) -> bool:
    return value >= max(marks) and (2 * value).is_integer()


def _is_statistic(value: float, text: str, marks: list[float]) -> bool:
    """Whether it is the mean or the sum of `marks`, to as many decimals as `text` shows."""
    decimals = re.search(r"[.,](\d+)", text)
    rounding = 0.501 * 10.0 ** -len(decimals[1] if decimals else "")
    return min(abs(value - fmean(marks)), abs(value - sum(marks))) <= rounding
