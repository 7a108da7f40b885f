"""Text in any usual encoding, as UTF-8."""

import re

import bytesense

from edutree.errors import InputError
from edutree.tables.notes import Notes, shorten

# Each further encoding fits more files by chance, and garbles some that these would read.
_ENCODINGS = ["utf_8", "utf_8_sig", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
# Any higher, and short files in these encodings begin to be refused.
_LEAST_CONFIDENCE = 0.3
_SHOWN_BYTES = 2**16
_SAVE_AGAIN = (
    "Save it again as UTF-8 (in Excel, 'CSV UTF-8'), or name its encoding with `encoding=`."
)


def as_utf8(data: bytes, encoding: str | None, notes: Notes) -> bytes:
    if encoding or not data:
        return _decode(data, encoding or "utf_8")
    found = bytesense.from_bytes(
        data, cp_isolation=_ENCODINGS, min_confidence=_LEAST_CONFIDENCE, use_hints=False
    ).encoding
    if found is None:
        raise InputError(
            "it is not text in one encoding of UTF-8, UTF-16, GB18030 and Windows-1252. It may be "
            f"in another, or be two exports joined. {_SAVE_AGAIN}"
        )
    text = data if found.startswith("utf_8") else _decode(data, found)
    if not found.startswith("utf"):
        # From both ends, so that two exports joined show their garbled half.
        ends = (text[:_SHOWN_BYTES] + b" " + text[-_SHOWN_BYTES:]).decode(errors="ignore")
        words = [word for word in re.split(r'[\s,;|"]+', ends) if not word.isascii()]
        shown = " and ".join(map(shorten, dict.fromkeys(words[:1] + words[-1:])))
        example = f", as in {shown}" if shown else ""
        notes.add(f"The text was read as {found}{example}; if that is wrong, give `encoding=`.")
    return text


def _decode(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError as error:
        raise InputError(
            f"{encoding!r} is not an encoding. Usual ones are utf-8, utf-16, gb18030 and cp1252."
        ) from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"it is not text in one encoding: line {line} is not {encoding}. {_SAVE_AGAIN}"
        ) from error
