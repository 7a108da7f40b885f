"""CSV and other delimited text: Python studies the first lines, and Rust splits the rest."""

import re
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree import _core
from edutree.errors import InputError
from edutree.runtime import thread_count
from edutree.tables import limits
from edutree.tables.grid import Cells, Grid
from edutree.tables.header import HEAD_ROWS, find_header
from edutree.tables.numerals import decimal_mark, is_label, read_numeral
from edutree.tables.options import Options
from edutree.tables.separator import find_separator, split_lines
from edutree.tables.text import Texts, is_marker, tidy_rows, tidy_trimmed
from edutree.tables.trimming import name_columns, record_rows

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_HEAD_BYTES, _MIN_HEAD_LINES, _MAX_LINE_BYTES = 2**14, 30, 2**20


def read_delimited(text: memoryview, options: Options, notes: list[str]) -> Grid:
    lines = _head_lines(text)
    declared = re.fullmatch(r'"?sep=([,;|\t])"?[,;]*\s*', lines[0]) if lines else None
    separator = declared[1] if declared else find_separator(lines)
    rows, starts = split_lines(["\n", *lines[1:]] if declared else lines, separator)
    limits.check_shape(0, max(map(len, rows), default=0))
    rows = tidy_rows(rows)
    if not any(map(any, rows)):
        raise InputError("it is empty. Export the table again.")

    header = find_header(rows, options.header, notes)
    if header.body and starts[header.body] - starts[header.body - 1] > 1:
        # A stray quotation mark in the header would pass for a name of several lines.
        start, end = starts[header.body - 1 : header.body + 1]
        _Body(memoryview("".join(lines[start:end]).encode()), start, separator, ".").read([], [])
    names = options.respell(header.names, notes)
    sample = [row for row in rows[header.body :] if any(row)]
    # Some programs end every row but the header with a separator.
    ends_empty = sample and all(row[len(names) :] == [""] for row in sample[:10])
    names += [""] if ends_empty else []
    columns = [column[1:] for column in zip_longest(names, *sample, fillvalue="")][: len(names)]
    decimal = options.decimal or decimal_mark(columns, None if separator == ";" else ".")

    skipped = starts[header.body]
    body = _Body(text[len("".join(lines[:skipped]).encode()) :], skipped, separator, decimal)
    numeric = [
        options.kind_of(name) in (None, "number") and _seems_plain(column, decimal)
        for name, column in zip(names, columns, strict=True)
    ]
    cells, fields = body.read(names, numeric)
    grid = Grid(cells, np.arange(skipped + 1, skipped + 1 + len(fields)), decimal)
    records = record_rows(grid, notes)
    grid = grid.take(records)
    _check_fields(grid, fields[records], len(header.names))
    return name_columns(grid, notes)


def _head_lines(text: memoryview) -> list[str]:
    lines: list[str] = []
    for match in _LINE.finditer(text[: _MIN_HEAD_LINES * _MAX_LINE_BYTES]):
        if match.end() - match.start() > _MAX_LINE_BYTES:
            raise InputError(f"line {len(lines) + 1} is over 1 MB long. Is it a table?")
        lines.append(match[0].decode())
        if len(lines) >= (_MIN_HEAD_LINES if match.end() > _HEAD_BYTES else HEAD_ROWS):
            break
    return lines


def _seems_plain(sample: tuple[str, ...], decimal: str | None) -> bool:
    """Whether to try a column as numbers. Text is always right, and slower for numbers."""
    if decimal is None:
        # 1.234 can be trusted only beside a number such as 1.5.
        numerals = [numeral for text in set(sample) if (numeral := read_numeral(text))]
        if any(n.is_ambiguous for n in numerals) and all(len(n.values) > 1 for n in numerals):
            return False
    first = next((text for text in sample if text and not is_marker(text)), "0")
    return read_numeral(first) is not None and not is_label(first)


class _Body:
    """The lines below the header."""

    def __init__(self, text: memoryview, skipped: int, separator: str, decimal: str | None) -> None:
        self._text, self._skipped = np.frombuffer(text, np.uint8), skipped
        self._dialect = ord(separator), ord(decimal or ".")

    def read(self, names: list[str], numeric: list[bool]) -> tuple[list[Cells], NDArray[np.uint32]]:
        """The columns, and the number of fields on each line."""
        cells, fields = self._split(names, numeric)
        # Beside other text, numbers may be labels or be spelled another way: keep their spelling.
        plain = [
            was and (column.texts is None or _only_markers(column.texts))
            for was, column in zip(numeric, cells, strict=True)
        ]
        if plain != numeric:
            del cells
            return self._split(names, plain)
        return cells, fields

    def _split(
        self, names: list[str], numeric: list[bool]
    ) -> tuple[list[Cells], NDArray[np.uint32]]:
        numbers: list[NDArray[np.float64] | None] = []

        def allocate(lines: int) -> list[NDArray[np.float64] | None]:
            limits.check_shape(lines, len(names))
            numbers.extend(
                _staggered(lines, n) if is_one else None for n, is_one in enumerate(numeric)
            )
            return numbers

        fields, texts, unclosed = _core.split_delimited(
            self._text, *self._dialect, allocate, thread_count(None)
        )
        if unclosed is not None:
            raise _unclosed_quote(self._skipped + unclosed + 1)
        columns = []
        for name, values, buffers in zip(names, numbers, texts, strict=True):
            if buffers:
                columns.append(Cells(name, values, tidy_trimmed(_as_arrow(*buffers))))
            else:
                columns.append(
                    Cells(name, np.full(len(fields), np.nan) if values is None else values, None)
                )
        return columns, fields


def _staggered(size: int, place: int) -> NDArray[np.float64]:
    """Large arrays all start on a page, where the cells of one row would evict each other."""
    offset = 8 * (place % 64)
    return np.empty(offset + size)[offset:]


def _as_arrow(offsets: NDArray[np.int64], content: NDArray[np.uint8]) -> Texts:
    filled = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
    buffers = [pa.py_buffer(array) for array in (filled, offsets, content)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def _only_markers(texts: Texts) -> bool:
    return all(is_marker(text.as_py()) for text in pc.unique(pc.drop_null(texts)))


def _unclosed_quote(line: int) -> InputError:
    return InputError(
        f"the row starting on line {line} has an unclosed quotation mark, which would swallow "
        "the rows after it. Close it or remove it."
    )


def _check_fields(grid: Grid, fields: NDArray[np.uint32], expected: int) -> None:
    named = max(place for place, column in enumerate(grid.columns, 1) if column.name)
    wrong = (fields < named) | (fields > len(grid.columns))
    if len(grid.columns) > expected:
        wrong |= ~grid.columns[-1].empty()
    if wrong.any():
        row = int(wrong.argmax())
        cause = (
            "Put a value that holds the separator in quotation marks"
            if fields[row] > expected
            else "The file may be cut short; give an empty field for each missing value"
        )
        raise InputError(
            f"{grid.place(row)} has {fields[row]} field{'s' * int(fields[row] > 1)} "
            f"where the header has {expected}. {cause}."
        )
