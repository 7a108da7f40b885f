"""What a user sees in a sheet and calamine does not report."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from xml.parsers import expat

from edutree.tables import limits

# A row and a column, counted from 0.
Place: TypeAlias = tuple[int, int]

BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}
# In a number format: quoted text, a colour or condition, and an escaped or padding character.
_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')
# Zeros that pad a whole number, perhaps with letters before them or dashes between.
_PADDED = re.compile(r'(?:"[^"0]*"|\\[^0])*0(?:(?:\\?-)?0)+')


@dataclass
class Display:
    formats: dict[Place, str] = field(default_factory=dict)
    """The number formats that change what a cell says."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    uncalculated: list[Place] = field(default_factory=list)
    """Formulas that were saved without a result."""
    errors: list[Place] = field(default_factory=list)
    """Errors that calamine takes for empty cells."""
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    """The first and last cell of each merged range, where calamine does not give them."""
    height: int = 0
    width: int = 0

    def reach(self, row: int, column: int) -> None:
        """Note a cell with content, and refuse the sheet as soon as it is too large.

        calamine allocates the whole rectangle around a sheet's cells, and a failed allocation
        ends the process. One stray value in the far corner is enough.
        """
        if row >= self.height or column >= self.width:
            self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)
            limits.check_sheet_shape(self.height, self.width)


def changes_meaning(code: str) -> bool:
    """Whether a number format shows 0.87 as 87%, or 101 as 000101."""
    return _is_percentage(code) or _PADDED.fullmatch(code.partition(";")[0]) is not None


def as_shown(number: float, code: str) -> str | float:
    """A cell whose format changes its meaning, as the sheet saved as CSV would have it."""
    if _is_percentage(code):
        text = f"{number * 100:.15g}"
        # With a fourth decimal, the point cannot be taken for a thousands mark.
        return text + ("0%" if text[-4:-3] == "." and "e" not in text else "%")
    if number < 0 or number % 1:
        return number
    first, *rest = re.sub(r'["\\]', "", code.partition(";")[0]).split("0")
    digits = f"{number:0{len(rest)}.0f}"
    spare = len(digits) - len(rest)
    return first + digits[:spare] + "".join(map(str.__add__, digits[spare:], rest))


def _is_percentage(code: str) -> bool:
    return "%" in code and "%" in _LITERAL.sub("", code)


def parse_xml(pieces: Iterator[bytes], reader: Any) -> None:
    """Call `reader.start(tag, attributes)` and its other handlers, without building a tree."""
    parser = expat.ParserCreate()
    parser.StartElementHandler = reader.start
    parser.CharacterDataHandler = getattr(reader, "text", None)
    parser.buffer_text = True
    for piece in pieces:
        parser.Parse(piece)
