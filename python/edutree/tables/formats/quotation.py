"""Stray quotation marks. pyarrow reads on after one, so that it swallows the rows below it."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from edutree.errors import InputError
from edutree.tables.layout.shapes import looks_numeric

_QUOTED = rb'"(?:[^"]|"")*+"'
# Longer than any line that is read as part of a table.
_TAIL_BYTES = 2**20


def without_padding(text: bytes, separator: str) -> bytes:
    """`text` without spaces before quotation marks, which would make those part of the value."""
    start = rb"(?<![^%s\r\n])" % re.escape(separator.encode())
    return re.sub(start + rb" *(%s)" % _QUOTED, rb"\1", text)


def check_quotation(text: memoryview, starts: ArrayLike, separator: str, first_line: int) -> None:
    """Check the records that could have an open mark: those of several lines, and the last."""
    starts = np.asarray(starts)
    if len(starts) < 2:
        return
    mark = separator.encode()
    rest = rb"[^%s\r\n]*+" % re.escape(mark)
    # Text may follow the closing mark on one line, as in `"Bo" Li`, but not after several.
    field = rb'(?>%s *(?=%s|$)|"(?:[^"\r\n]|"")*+"%s|(?!")%s)' % (
        (_QUOTED, re.escape(mark), rest, rest)
    )
    record = re.compile(rb"%s(?:%s%s)*" % (field, re.escape(mark), field))
    spanning = np.flatnonzero(np.diff(starts) > 1).tolist()
    if spanning:
        lines = bytes(text).splitlines()
        suspects = {row: lines[starts[row] : starts[row + 1]] for row in spanning}
        suspects[len(starts) - 2] = lines[starts[-2] :]
    else:
        suspects = {len(starts) - 2: bytes(text[-_TAIL_BYTES:]).splitlines()[-1:]}
    for row, own in suspects.items():
        if not record.fullmatch(b"\n".join(own)) or (len(own) > 1 and _are_rows(own, mark)):
            raise InputError(
                f"the row starting on line {first_line + starts[row]} has an unclosed quotation "
                "mark, which would swallow the rows after it. Close it or remove it."
            )


def _are_rows(lines: Sequence[bytes], separator: bytes) -> bool:
    """Whether each line is a row by itself, as when two ditto marks pair up.

    The lines of an address may have as many commas by chance, but not numbers in the same places.
    """
    rows = [line.split(separator) for line in lines if line]
    if len(rows[0]) < 3 or any(len(row) != len(rows[0]) for row in rows):
        return False
    if b'"' in rows[0] and b'"' in rows[-1]:
        return True
    numeric = {tuple(looks_numeric(cell.decode().strip()) for cell in row) for row in rows}
    return len(numeric) == 1 and any(numeric.pop())
