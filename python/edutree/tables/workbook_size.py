"""Refusing a workbook that is too large, before calamine unpacks it.

calamine allocates the whole rectangle around a sheet's cells, and a failed allocation ends the
process. One stray value in the far corner is enough.
"""

import io
import re
import zipfile
from collections.abc import Iterator

from edutree.tables import limits
from edutree.tables.source import Bytes

# A cell with content; `<c r="A1" s="2"/>` has only a format.
_CELL = re.compile(rb' r="([A-Za-z]+)(\d+)"[^>/]*>')
# One outside A1:CZ99999, which is within the limit. Most sheets have none, and this is quicker.
_FAR_CELL = re.compile(rb' r="(?![A-C]?[A-Z]\d{1,5}"|\d+")')
_CHUNK_BYTES, _LONGEST_TAG = 2**22, 1000


def check_workbook_size(data: Bytes) -> None:
    remedy = "Save the sheet as CSV."
    limits.check_bytes(len(data), limits.MAX_WORKBOOK_BYTES, remedy)
    if data[:2] != b"PK":
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
        limits.check_bytes(sum(e.file_size for e in entries), limits.MAX_WORKBOOK_BYTES, remedy)
        for entry in entries:
            if any(map(_FAR_CELL.search, _chunks(archive, entry))):
                limits.check_sheet_shape(*_extent(_chunks(archive, entry)))


def _chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """Pieces that end with a tag. Reading them all also shows that the stated size is true."""
    rest = b""
    with archive.open(entry) as member:
        while chunk := member.read(_CHUNK_BYTES):
            whole, bracket, rest = (rest[-_LONGEST_TAG:] + chunk).rpartition(b">")
            yield whole + bracket


def _extent(chunks: Iterator[bytes]) -> tuple[int, int]:
    """The last row and the last column."""
    rows, columns = 0, 0
    for cells in filter(None, map(_CELL.findall, chunks)):
        letters, numbers = map(set, zip(*cells, strict=True))
        rows = max(rows, *map(int, numbers))
        columns = max(columns, *map(_column_number, letters))
    return rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**power for power, letter in enumerate(letters[:8][::-1]))
