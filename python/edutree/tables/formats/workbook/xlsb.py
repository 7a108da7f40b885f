"""What a binary `.xlsb` sheet displays. The records are those of the specification MS-XLSB."""

import struct
from collections.abc import Iterator

from edutree.tables.formats.workbook.archive import Archive
from edutree.tables.formats.workbook.display import BUILT_IN_FORMATS, Display, changes_meaning

BOOK = "xl/workbook.bin"
_ROW, _FORMULA_ERROR, _FORMAT, _STYLE, _COLUMNS, _SHEET = 0, 11, 44, 47, 60, 156
_BEGIN_CELL_STYLES = 617
_CELLS_WITH_CONTENT = range(2, 12)


def read_displays(archive: Archive) -> dict[str, Display]:
    targets, formats = archive.targets(BOOK), _formats(archive.read("xl/styles.bin"))
    displays = {}
    for kind, body in _records(archive.read(BOOK)):
        if kind == _SHEET:
            link, end = _text(body, 8)
            displays[_text(body, end)[0]] = _display(archive.read(targets.get(link, "")), formats)
    return displays


def _formats(part: bytes) -> dict[int, str]:
    """The number formats that change a cell's meaning, by the number of their style."""
    codes, styles = dict(BUILT_IN_FORMATS), []
    for kind, body in _records(part):
        if kind == _FORMAT:
            codes[struct.unpack_from("<H", body)[0]] = _text(body, 2)[0]
        elif kind == _STYLE:
            styles.append(codes.get(struct.unpack_from("<H", body, 2)[0], ""))
        elif kind == _BEGIN_CELL_STYLES:
            styles.clear()  # Those so far were named styles, to which no cell refers.
    return {number: code for number, code in enumerate(styles) if changes_meaning(code)}


def _display(part: bytes, formats: dict[int, str]) -> Display:
    display, row = Display(), 0
    for kind, body in _records(part):
        if kind in _CELLS_WITH_CONTENT:
            column, style = struct.unpack_from("<II", body)
            display.reach(row, column)
            if kind == _FORMULA_ERROR:
                display.errors.append((row, column))
            elif code := formats.get(style & 0xFFFFFF):
                display.formats[row, column] = code
        elif kind == _ROW:
            (row,) = struct.unpack_from("<I", body)
            if body[11] & 0x10:  # fDyZero
                display.hidden_rows.add(row)
        elif kind == _COLUMNS and body[16] & 1:  # fHidden
            first, last = struct.unpack_from("<II", body)
            display.hidden_columns.update(range(first, min(last + 1, 2**14)))
    return display


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place < len(part):
        kind, place = _number(part, place)
        size, place = _number(part, place)
        yield kind, part[place : place + size]
        place += size


def _number(part: bytes, place: int) -> tuple[int, int]:
    """A number of seven bits a byte, and where it ends."""
    number = 0
    for shift in range(0, 28, 7):
        number |= (part[place] & 0x7F) << shift
        place += 1
        if part[place - 1] < 0x80:
            break
    return number, place


def _text(body: bytes, place: int) -> tuple[str, int]:
    """Text after its length, and where it ends."""
    end = place + 4 + 2 * max(struct.unpack_from("<i", body, place)[0], 0)
    return body[place + 4 : end].decode("utf-16-le"), end
