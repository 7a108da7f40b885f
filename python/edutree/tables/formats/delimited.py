"""CSV and other delimited text: the first lines show the layout, and then the rest is split."""

import re
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.runtime import map_long
from edutree.tables import limits
from edutree.tables.formats.decoding import as_utf8
from edutree.tables.formats.quotation import check_quotation, without_padding
from edutree.tables.formats.separator import find_separator
from edutree.tables.formats.splitting import Splitter, TooRaggedError
from edutree.tables.grid import Cells, Grid
from edutree.tables.layout.header import HEAD_ROWS, find_header
from edutree.tables.layout.names import name_columns, settle_names
from edutree.tables.layout.record_profile import LABEL_COLUMNS
from edutree.tables.layout.trimming import record_rows
from edutree.tables.notes import Notes, shorten
from edutree.tables.options import Options
from edutree.tables.text import has_digit, in_one_piece, tidy_all, tidy_rows
from edutree.tables.values.markers import is_marker
from edutree.tables.values.numerals import decimal_mark
from edutree.tables.values.plain_numbers import are_floats, read_plain, seems_plain
from edutree.wording import counted

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# A wide table shows its layout in fewer lines.
_HEAD_BYTES, _MIN_HEAD_LINES, _MAX_LINE_BYTES = 2**14, 30, 2**20


class _Plan(NamedTuple):
    """How to read the columns, going by the first lines."""

    names: list[str]
    numeric: dict[int, bool]
    """The places of the columns to read, and whether each may be plain numbers."""
    floats: set[int]
    """Those that the splitter may parse by itself."""
    decimal: str | None


def read_delimited(data: bytes, options: Options, notes: Notes) -> Grid:
    text, separator = _in_standard_form(as_utf8(data, options.encoding, notes))
    splitter = Splitter(separator, b'"' in text)
    lines = _head_lines(text)
    rows, starts = splitter.rows(b"".join(lines) or b"\n")
    rows = tidy_rows(rows)
    if not any(map(any, rows)):
        raise InputError("it is empty. Export the table again.")

    header = find_header(rows, options.header, notes)
    skipped = starts[header.body]
    above = b"".join(lines[:skipped])
    if splitter.quoted:
        check_quotation(memoryview(above), starts[: header.body + 1], separator, 1)
    names = settle_names(header.names, options, notes)
    sample = [row for row in rows[header.body :] if any(row)]
    # Some programs end every row but the header with a separator.
    ends_empty = sample and all(row[len(names) :] == [""] for row in sample[:10])
    names += [""] if ends_empty else []
    samples = [column[1:] for column in zip_longest(names, *sample, fillvalue="")][: len(names)]
    decimal = options.decimal or decimal_mark(samples, None if separator == ";" else ".")

    numeric = {
        place: options.kind_of(name) in (None, "number") and seems_plain(samples[place], decimal)
        for place, name in enumerate(names)
        if options.wants(name) or place < LABEL_COLUMNS or not name
    }
    floats = {
        place
        for place in numeric
        if numeric[place] and decimal == "." and are_floats(samples[place])
    }
    body = memoryview(text)[len(above) :]
    plan = _Plan(names, numeric, floats, decimal)
    grid, fields = _read_body(body, skipped + 1, splitter, plan, options.threads)
    records = record_rows(grid, notes)
    grid = grid.take(records)
    _check_fields(grid, fields[records], names, len(header.names), notes)
    return name_columns(grid, [place + 1 for place in numeric], notes)


def _in_standard_form(text: bytes) -> tuple[bytes, str]:
    """The text as pyarrow can split it, with every line in its place, and the separator."""
    head = [line.decode("utf-8-sig") for line in _head_lines(text)]
    if declared := head and re.fullmatch(r'("?sep=([,;|\t])"?[,;]*)\s*', head[0]):
        text, separator = text.replace(declared[1].encode(), b"", 1), declared[2]
    else:
        separator = find_separator(head)
    if separator == " ":
        return re.sub(rb"(?m)^ | (?=\r|$)", b"", re.sub(rb"[ \t]{2,}|\t", b" ", text)), separator
    if any(f'{separator} "' in line for line in head):
        text = without_padding(text, separator)
    return text, separator


def _head_lines(text: bytes) -> list[bytes]:
    lines: list[bytes] = []
    for match in _LINE.finditer(text, 0, _MIN_HEAD_LINES * _MAX_LINE_BYTES):
        if match.end() - match.start() > _MAX_LINE_BYTES:
            raise InputError(f"line {len(lines) + 1} is over 1 MB long. Is it a table?")
        lines.append(match[0])
        if len(lines) >= (_MIN_HEAD_LINES if match.end() > _HEAD_BYTES else HEAD_ROWS):
            break
    return lines


def _read_body(
    body: memoryview, first_line: int, splitter: Splitter, plan: _Plan, threads: int
) -> tuple[Grid, NDArray[np.int32]]:
    """The planned columns, and each record's width."""
    names, numeric, floats, decimal = plan
    if not body:
        raise InputError("it has no rows of data. Export the table again.")
    if len(body) * len(numeric) > limits.MAX_CELLS:
        limits.check_shape(_count_lines(body), len(numeric))
    try:
        split = splitter.columns(body, len(names), list(numeric), floats, threads)
    except TooRaggedError as error:
        record, width = error.args
        raise _wrong_width(f"line {first_line + record}", width, len(names)) from error
    if splitter.quoted:
        check_quotation(body, split.starts, splitter.separator, first_line)
    columns = dict(zip(numeric, split.columns, strict=True))
    split.columns.clear()

    def as_cells(place: int) -> Cells:
        texts: Any = columns.pop(place)  # So that each column's text is freed once it is read.
        if texts.type == pa.float64():
            return Cells(names[place], np.require(texts.to_numpy(), requirements="W"), None)
        if numeric[place] and (plain := read_plain(texts, decimal)):
            return Cells(names[place], *plain)
        return Cells(names[place], None, tidy_all(in_one_piece(texts)))

    cells = map_long(as_cells, len(split.fields), numeric, n_jobs=threads)
    return Grid(cells, split.starts[:-1] + first_line, decimal), split.fields


def _count_lines(text: memoryview, step: int = 2**18) -> int:
    content = np.frombuffer(text, np.uint8)
    end = ord("\n") if ord("\n") in content[:_MAX_LINE_BYTES] else ord("\r")
    pieces = (content[start : start + step] for start in range(0, len(content), step))
    return sum(int(np.count_nonzero(piece == end)) for piece in pieces)


def _check_fields(
    grid: Grid, fields: NDArray[np.int32], names: list[str], expected: int, notes: Notes
) -> None:
    named = max(place for place, name in enumerate(names, 1) if name)
    short, wrong = fields < named, fields > len(names)
    if len(names) > expected:
        wrong |= ~grid.columns[-1].empty()
    if short.any() and (word := _last_word(grid.take(np.flatnonzero(short)), fields[short], names)):
        notes.add(
            f"The missing fields of {counted(int(short.sum()), 'row')} that stopped at "
            f"{shorten(word)} were taken as empty, from {grid.place(int(short.argmax()))}."
        )
    else:
        wrong |= short
    if wrong.any():
        row = int(wrong.argmax())
        raise _wrong_width(grid.place(row), int(fields[row]), expected)


def _last_word(short: Grid, fields: NDArray[np.int32], names: list[str]) -> str | None:
    """The status at which all short rows stop, as Gradescope's do at "Missing"."""
    last = next((cells for cells in short.columns if cells.name == names[fields[0] - 1]), None)
    if last is None or (fields != fields[0]).any() or fields[0] == 1:
        return None
    word, *others = last.as_text().unique().to_pylist()
    if others or not word or has_digit(word):
        return None
    # One row that stops at any other word is more likely the end of a file that was cut short.
    return str(word) if len(fields) > 1 or is_marker(word) else None


def _wrong_width(place: str, fields: int, expected: int) -> InputError:
    remedy = (
        "Put a value that holds the separator in quotation marks"
        if fields > expected
        else "The file may be cut short; give an empty field for each missing value"
    )
    return InputError(
        f"{place} has {counted(fields, 'field')} where the header has {expected}. {remedy}."
    )
