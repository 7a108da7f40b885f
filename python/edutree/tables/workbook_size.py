"""Refusing a workbook that is too large, before calamine unpacks it.

calamine allocates the whole rectangle around a sheet's cells, and a failed allocation ends the
process. One stray value in the far corner is enough.
"""

import io
import re
import zipfile

from edutree.tables import limits
from edutree.tables.source import Bytes

# A cell with content; `<c r="A1" s="2"/>` has only a format.
_CELL = re.compile(rb' r="([A-Za-z]+)(\d+)"[^>/]*>')
_CHUNK_BYTES, _OVERLAP = 2**22, 200


def check_workbook_size(data: Bytes) -> None:
    remedy = "Save the sheet as CSV."
    limits.check_bytes(len(data), limits.MAX_WORKBOOK_BYTES, remedy)
    if data[:2] != b"PK":
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
        limits.check_bytes(sum(e.file_size for e in entries), limits.MAX_WORKBOOK_BYTES, remedy)
        for entry in entries:
            limits.check_sheet_shape(*_extent(archive, entry))


def _extent(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> tuple[int, int]:
    """The last row and column. Reading to the end also shows that the stated size is true."""
    rows, columns, rest = 0, 0, b""
    with archive.open(entry) as member:
        while chunk := member.read(_CHUNK_BYTES):
            if cells := _CELL.findall(rest + chunk):
                letters, numbers = map(set, zip(*cells, strict=True))
                rows = max(rows, *map(int, numbers))
                columns = max(columns, *map(_column_number, letters))
            rest = chunk[-_OVERLAP:]
    return rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**power for power, letter in enumerate(letters[:8][::-1]))
