"""A file's bytes, and its format. The content decides, because extensions are often wrong."""

import gzip
import io
import mmap
import re
import zlib
from pathlib import Path
from typing import Literal, TypeAlias

from edutree.errors import InputError
from edutree.tables import limits

Bytes: TypeAlias = bytes | mmap.mmap

_SPLIT_IT = "Split it, or keep only the columns needed."
_NOT_TABLES = {
    "a web page or XML": rb"(?i)<(\?xml|!doctype|html|table|meta|head|style)\b|MIME-Version:",
    "a PDF document": rb"%PDF-",
    "JSON": rb"\[\s*[{\[]|\{\s*\"",
    "an SPSS file": rb"\$FL[23]",
    "a picture": rb"\x89PNG|\xff\xd8\xff",
    "an archive": rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
}


def read_bytes(path: Path) -> Bytes:
    """The content of `path`, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size if path.is_file() else 0
            limits.check_bytes(size, limits.MAX_FILE_BYTES, _SPLIT_IT)
            # Mapping spares a copy that takes as long as parsing; a pipe cannot be mapped.
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size else _drain(file)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path, {path.absolute()}.") from error
    if data[:2] != b"\x1f\x8b":
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as unpacked:
            # Deflate shrinks by 1,032 at most. Measure first if that could pass the limit.
            if 1032 * len(data) > limits.MAX_FILE_BYTES:
                size = unpacked.seek(limits.MAX_FILE_BYTES + 1)
                limits.check_bytes(size, limits.MAX_FILE_BYTES, _SPLIT_IT)
                unpacked.rewind()
            return unpacked.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"its gzip packing is damaged ({error}). Copy it again.") from error


def _drain(stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(2**20):
        limits.check_bytes(content.tell() + len(chunk), limits.MAX_FILE_BYTES, _SPLIT_IT)
        content.write(chunk)
    return content.getvalue()


def format_of(data: Bytes) -> Literal["workbook", "parquet", "text"]:
    if data[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return "workbook"
    if data[:5] == b"PAR1\x15" or data[:4] == data[-4:] == b"PAR1":
        return "parquet"
    start = data[:1000].removeprefix(b"\xef\xbb\xbf").lstrip()
    for what, pattern in _NOT_TABLES.items():
        if re.match(pattern, start):
            raise InputError(f"it is {what}. Save the table as CSV or as an .xlsx workbook.")
    return "text"
