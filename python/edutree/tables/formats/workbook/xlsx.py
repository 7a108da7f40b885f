"""What an `.xlsx` sheet displays."""

import re
from functools import cache
from xml.etree import ElementTree

from edutree.tables.formats.workbook.archive import Archive
from edutree.tables.formats.workbook.display import (
    BUILT_IN_FORMATS,
    Display,
    Place,
    changes_meaning,
    parse_xml,
)

BOOK = "xl/workbook.xml"
_TRUE = ("1", "true")
# Most sheets have none of these, and a search is many times quicker than parsing: a cell outside
# A1:CZ99999 (which is within the limit), a cell that does not state its place, a formula, and a
# hidden row or column.
_SIGNS = [
    rb' r=["\'](?![A-C]?[A-Z]\d{1,5}["\']|\d+["\'])',
    rb"<c(?! r=)[ >]",
    rb"<\w+:row",
    rb"<f[ >/]",
    rb' hidden=["\'][1t]',
]
# LibreOffice may state a sheet's extent as whole rows or columns, which calamine rejects.
_OPEN_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:\d+:\d+|[A-Z]+:[A-Z]+|)" ?/>')


def read_displays(archive: Archive) -> dict[str, Display]:
    book, formats = ElementTree.fromstring(archive.read(BOOK)), _formats(archive)
    # A program that cannot calculate writes zeros, and asks for that to be done on opening.
    stale = any(each.get("fullCalcOnLoad") in _TRUE for each in book.iterfind("{*}calcPr"))
    styled = [rb' s=["\'](?:%s)["\']' % "|".join(formats).encode()] if formats else []
    signs = [re.compile(sign) for sign in [*_SIGNS, *styled]]
    displays = {}
    for name, part in _sheet_parts(archive, book).items():
        sheet = _Sheet(formats)
        if any(sign.search(piece) for piece in archive.pieces(part) for sign in signs):
            parse_xml(archive.pieces(part), sheet)
        displays[name] = sheet.finish(zeros_are_stale=stale)
    return displays


def mended(archive: Archive, data: bytes) -> bytes:
    """The workbook as calamine can open it."""
    parts = _sheet_parts(archive, ElementTree.fromstring(archive.read(BOOK))).values()
    if any(_OPEN_EXTENT.search(next(archive.pieces(part), b""), 0, 2**12) for part in parts):
        return archive.rewritten(lambda content: _OPEN_EXTENT.sub(b"", content, 1))
    return data


def _sheet_parts(archive: Archive, book: ElementTree.Element) -> dict[str, str]:
    targets = archive.targets(BOOK)
    return {
        sheet.get("name", ""): targets[link]
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and targets.get(link, "") in archive
    }


def _formats(archive: Archive) -> dict[str, str]:
    """The number formats that change a cell's meaning, by the number of their style."""
    root = ElementTree.fromstring(archive.read("xl/styles.xml") or b"<none/>")
    codes = BUILT_IN_FORMATS | {
        int(each.get("numFmtId", 0)): each.get("formatCode", "")
        for each in root.iterfind("{*}numFmts/{*}numFmt")
    }
    styles = root.iterfind("{*}cellXfs/{*}xf")
    by_style = (codes.get(int(style.get("numFmtId", 0)), "") for style in styles)
    return {str(number): code for number, code in enumerate(by_style) if changes_meaning(code)}


class _Sheet:
    """Follows a sheet's XML, tag by tag."""

    def __init__(self, formats: dict[str, str]) -> None:
        self._formats, self._display = formats, Display()
        self._row = self._column = -1
        self._cell: dict[str, str] = {}
        self._results: dict[Place, str] = {}
        self._in_result = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, display, self._in_result = tag.rpartition(":")[2], self._display, False
        if tag == "c":
            self._cell, self._column = attributes, self._column + 1
            if reference := attributes.get("r"):
                letters = reference.rstrip("0123456789")
                self._row, self._column = int(reference[len(letters) :]) - 1, _column_of(letters)
        elif tag in ("v", "is"):
            place = self._row, self._column
            display.reach(*place)
            self._in_result = place in self._results
            if code := self._formats.get(self._cell.get("s", "0")):
                display.formats[place] = code
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
            if attributes.get("hidden") in _TRUE:
                display.hidden_rows.add(self._row)
        elif tag == "f" and self._cell:
            # A result of empty text, as from IF(A1="", "", A1), is saved as its type alone.
            self._results[self._row, self._column] = "text" * (self._cell.get("t") == "str")
        elif tag == "col" and attributes.get("hidden") in _TRUE:
            first, last = int(attributes["min"]), min(int(attributes["max"]), 2**14)
            display.hidden_columns.update(range(first - 1, last))
        elif tag in ("conditionalFormatting", "dataValidations", "extLst"):
            self._cell = {}  # The formulas in these belong to no cell.

    def text(self, text: str) -> None:
        if self._in_result:
            self._results[self._row, self._column] += text.strip()

    def finish(self, *, zeros_are_stale: bool) -> Display:
        unsaved = (
            {"", "0"} if zeros_are_stale and {"", "0"}.issuperset(self._results.values()) else {""}
        )
        self._display.uncalculated = [p for p, result in self._results.items() if result in unsaved]
        return self._display


@cache
def _column_of(letters: str) -> int:
    return sum((ord(letter) & 31) * 26**power for power, letter in enumerate(letters[::-1])) - 1
