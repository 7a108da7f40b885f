"""Text in any usual encoding, as UTF-8."""

import codecs
import re

import numpy as np

from edutree import _core
from edutree.errors import InputError
from edutree.runtime import thread_count
from edutree.tables.source import Bytes

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
# Nearly any bytes decode in these two, so joined exports show only by their UTF-8 letters.
_UTF8_WITHIN = {
    "gb18030": rb"(?<![\x80-\xff])(?:[\xe4-\xe9][\x80-\xbf]{2}){2,}(?![\x80-\xff])",
    "cp1252": rb"\xc3[\x80-\xbf]|(?:[\xe4-\xe9][\x80-\xbf]{2}){2}",
}
_SAVE_AGAIN = (
    "Save it again as UTF-8 (in Excel, 'CSV UTF-8'), or name its encoding with --encoding."
)


def as_utf8(data: Bytes, encoding: str | None, notes: list[str]) -> memoryview:
    """The text without its byte-order mark."""
    has_utf16_zeros = data[:200].count(0) > len(data[:200]) // 4
    if (
        encoding
        or has_utf16_zeros
        or not _core.is_utf8(np.frombuffer(data, "u1"), thread_count(None))
    ):
        data = _decode(bytes(data), encoding or _detect(bytes(data), notes))
    return memoryview(data)[3 if data[:3] == codecs.BOM_UTF8 else 0 :]


def _detect(data: bytes, notes: list[str]) -> str:
    import chardet

    # chardet reads only the start, which in a long file may be all ASCII.
    first = re.search(rb"[\x00\x80-\xff]", data)
    start = data.rfind(b"\n", 0, first.start() if first else 0) + 1
    found = chardet.detect(data[start:], include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    if not found["encoding"]:
        raise InputError("it is not text, a workbook or Parquet. Save the table as CSV or .xlsx.")
    encoding = codecs.lookup(found["encoding"]).name
    if encoding in _UTF8_WITHIN:
        if mixed := re.search(_UTF8_WITHIN[encoding], data):
            raise InputError(
                f"it is not text in one encoding: line {_line_at(data, mixed.start())} is UTF-8 "
                f"and others are not, as when two exports are joined. {_SAVE_AGAIN}"
            )
        notes.append(f"The text was read as {encoding}; if letters look wrong, give --encoding.")
    return encoding


def _decode(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError as error:
        raise InputError(
            f"{encoding!r} is not an encoding. Usual ones are utf-8, utf-16, gb18030 and cp1252."
        ) from error
    except UnicodeError as error:
        line = _line_at(data, getattr(error, "start", 0))
        raise InputError(
            f"it is not text in one encoding: line {line} is not {encoding}. {_SAVE_AGAIN}"
        ) from error


def _line_at(data: bytes, place: int) -> int:
    return data.count(b"\n", 0, place) + 1
