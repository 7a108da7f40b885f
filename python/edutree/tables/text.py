"""Cells of text: tidying them, and the words that stand for no value."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# An Arrow array of large strings, with nulls for empty cells.
Texts: TypeAlias = Any

# Gaps in a column of any type. "None" and "unknown" are not, as they are also categories.
GAPS = frozenset({
    "NA", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "NaT", "<NA>", "NULL", "null", "\\N", "?", "-",
    "--", "–", "—", "——", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!",
})  # fmt: skip
# Gaps among numbers or dates, however few those are.
_MARKERS = frozenset({gap.casefold() for gap in GAPS} | {
    "absent", "abs", "exempt", "excused", "missing", "unknown", "withdrawn", "sick", "ill", "dns",
    "pending", "tbc", "tbd", "n.a.", "n.a", "not available", "not taken", "ausente", "absente",
    "fehlt", "krank", "k.a.", ".", "..", "/", "缺考", "缓考", "免考", "免修", "缺", "请假", "未考",
})  # fmt: skip
# Ways to stop a spreadsheet from dropping an ID's zeros.
_GUARDED = re.compile(r"""="(\w*)"|['`](\d+[Xx]?)""")
_UNSEEN = dict.fromkeys([0xA0, 0x2007, 0x202F, 0x3000], " ") | dict.fromkeys([0x200B, 0xFEFF], "")


def is_marker(text: str) -> bool:
    return text.casefold() in _MARKERS


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_UNSEEN)
    text = text.strip("\0\x1a").strip()
    guarded = text[:1] in "='`" and _GUARDED.fullmatch(text)
    return (guarded[1] or guarded[2] or "") if guarded else text


def tidy_rows(rows: list[list[str]]) -> list[list[str]]:
    """`tidy` each cell. In most rows that only takes off spaces, which one look shows."""
    return [list(map(str.strip if _is_plain("".join(row)) else tidy, row)) for row in rows]


def _is_plain(text: str) -> bool:
    return text.isascii() and not any(mark in text for mark in "\0\x1a='`")


def as_texts(values: list[str | None]) -> Texts:
    return pa.array([value or None for value in values], pa.large_string())


def map_distinct(texts: Texts, change: Callable[[str], str]) -> Texts:
    """Apply `change` once for each distinct value."""
    coded = pc.dictionary_encode(texts)
    before = coded.dictionary.to_pylist()
    after = [change(text) for text in before]
    return texts if after == before and all(after) else as_texts([*after]).take(coded.indices)


def bytes_of(texts: Texts) -> Any:
    """All the characters at once, to rule out slower work quickly."""
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8)


def offsets_of(texts: Texts) -> Any:
    """Where each text starts in `bytes_of`, and where the last one ends."""
    return np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]


def tidy_trimmed(texts: Texts) -> Texts:
    """`tidy` each of `texts`, which have no ASCII spaces at their ends."""
    content, starts = bytes_of(texts), offsets_of(texts)
    first_bytes = content.take(starts[:-1], mode="clip").tobytes()
    if content.max() < 0x80 and not any(guard in first_bytes for guard in b"='`"):
        return texts
    return map_distinct(texts, tidy)


def tidy_all(texts: Texts) -> Texts:
    """`tidy` each of `texts`, and make the empty ones null."""
    content, offsets = bytes_of(texts), offsets_of(texts)
    filled = np.flatnonzero(np.diff(offsets))
    if len(filled) and len(filled) == len(texts) - texts.null_count:
        outer = np.minimum(content[offsets[filled]], content[offsets[filled + 1] - 1])
        if outer.min() > ord(" "):
            return tidy_trimmed(texts)
    return map_distinct(texts, tidy)


def spread_sample(texts: Texts, size: int = 200) -> list[str]:
    """Up to about `size` values from all over the column."""
    filled = pc.drop_null(texts)
    sample: list[str] = filled.take(np.arange(0, len(filled), len(filled) // size + 1)).to_pylist()
    return sample


def shorten(text: str) -> str:
    """`text` quoted for a message."""
    return repr(text if len(text) <= 40 else f"{text[:39]}…")
