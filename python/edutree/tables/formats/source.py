"""A file's bytes, and its format. The content decides, because extensions are often wrong."""

import gzip
import io
import re
import zlib
from pathlib import Path
from typing import Literal, TypeAlias

from edutree.errors import InputError
from edutree.tables import limits

Statistical: TypeAlias = Literal["sav", "por", "dta", "sas7bdat", "xport"]
Format: TypeAlias = Literal["text", "workbook", "parquet"] | Statistical

_SIGNATURES: dict[Format, bytes] = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "sav": rb"\$FL[23]",
    "por": rb".{40}ASCII SPSS PORT FILE",
    # Until release 117: the release, the byte order, the file type and a byte of padding.
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_NOT_TABLES = {
    "a web page or XML": rb"(?i)<(\?xml|!doctype|html|table|meta|head|style)\b|MIME-Version:",
    "a PDF document": rb"%PDF-",
    "JSON": rb"\[\s*[{\[]|\{\s*\"",
    "a picture": rb"\x89PNG|\xff\xd8\xff",
    "an archive": rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
}


def read_bytes(path: Path) -> bytes:
    """The content of `path`, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size if path.is_file() else 0
            limits.check_bytes(size)
            # A pipe does not tell its size.
            data = file.read() if size else _drain(file)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path, {path.absolute()}.") from error
    if data[:2] != b"\x1f\x8b":
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as unpacked:
            # Deflate shrinks by 1,032 at most. Measure first if that could pass the limit.
            if 1032 * len(data) > limits.MAX_FILE_BYTES:
                size = unpacked.seek(limits.MAX_FILE_BYTES + 1)
                limits.check_bytes(size)
                unpacked.rewind()
            return unpacked.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"its gzip packing is damaged ({error}). Copy it again.") from error


def _drain(stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(2**20):
        limits.check_bytes(content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()


def format_of(data: bytes) -> Format:
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return kind
    if data[:4] == data[-4:] == b"PAR1":  # With no rows, it has no first page.
        return "parquet"
    start = data[:1000].removeprefix(b"\xef\xbb\xbf").lstrip()
    for what, pattern in _NOT_TABLES.items():
        if re.match(pattern, start):
            raise InputError(f"it is {what}. Save the table as CSV or as an .xlsx workbook.")
    return "text"
