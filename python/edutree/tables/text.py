"""Cells of text, one at a time and as Arrow arrays."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# An Arrow array of large strings, with nulls for empty cells.
Texts: TypeAlias = Any

# Ways to stop a spreadsheet from dropping an ID's zeros.
_GUARDED = re.compile(r"""="(\w*)"|['`](\d+[Xx]?)""")
_DIGIT = re.compile(r"\d")
# Spaces of other widths, and characters of none.
_INVISIBLE = str.maketrans("\xa0\u2007\u202f\u3000", "    ", "\u200b\ufeff")


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    text = text.strip("\0\x1a").strip()
    guarded = text[:1] in "='`" and _GUARDED.fullmatch(text)
    return (guarded[1] or guarded[2] or "") if guarded else text


def tidy_rows(rows: list[list[str]]) -> list[list[str]]:
    """`tidy` each cell. In most rows that only takes off spaces, which is quicker by itself."""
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
    width = np.int64 if pa.types.is_large_string(texts.type) else np.int32
    return np.frombuffer(texts.buffers()[1], width)[texts.offset :][: len(texts) + 1]


def in_one_piece(values: Any) -> Texts:
    """An Arrow array, chunked or not, as `Texts`."""
    return unchunked(values.cast(pa.large_string()))


def unchunked(values: Any) -> Any:
    """An Arrow array that is not chunked. A single chunk is not copied."""
    if not isinstance(values, pa.ChunkedArray):
        return values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def tidy_all(texts: Texts) -> Texts:
    """`tidy` each of `texts`, and make the empty ones null."""
    content, offsets = bytes_of(texts), offsets_of(texts)
    if texts.null_count == len(texts):
        return texts
    starts, ends = offsets[:-1], offsets[1:]
    if texts.null_count:
        filled = np.asarray(texts.is_valid())
        starts, ends = starts[filled], ends[filled]
    # Most columns need nothing, which their first and last characters show.
    if (starts < ends).all() and content.max() < 0x80:
        first, last = content.take(starts), content.take(ends - 1)
        unpadded = min(first.min(), last.min()) > ord(" ")
        if unpadded and not any(guard in first.tobytes() for guard in b"='`"):
            return texts
    return map_distinct(texts, tidy)


def spread_sample(texts: Texts, size: int = 200) -> list[str]:
    """Up to about `size` values from all over the column."""
    filled = pc.drop_null(texts)
    sample: list[str] = filled.take(np.arange(0, len(filled), len(filled) // size + 1)).to_pylist()
    return sample


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None
