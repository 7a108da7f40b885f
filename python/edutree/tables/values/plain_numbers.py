"""Columns of nothing but plain numbers, which Arrow parses at once.

This is a short cut to what `read_numeral` gives for each cell. Any doubt leaves the column as text.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree.tables.text import Texts, bytes_of, in_one_piece, offsets_of
from edutree.tables.values.markers import MISSING, is_marker
from edutree.tables.values.numerals import CHOICES, is_label, read_numeral

_FRACTION = re.compile(r"-?\d*\.\d*[1-9]\d*")
_MISSING = pa.array(["", *MISSING], pa.string())
# From here on, a whole number has more digits than a float keeps.
_TOO_LONG = 1e15


def seems_plain(sample: Sequence[str], decimal: str | None) -> bool:
    """Whether the first cells of a column make `read_plain` worth trying."""
    if decimal is None:
        # 1.234 can be trusted only beside a number such as 1.5.
        numerals = [numeral for text in set(sample) if (numeral := read_numeral(text))]
        if any(n.is_ambiguous for n in numerals) and all(len(n.values) > 1 for n in numerals):
            return False
    if "," in "".join(sample) and all(map(CHOICES.fullmatch, filter(None, sample))):
        return False
    first = next((text for text in sample if text and not is_marker(text)), "0")
    return read_numeral(first) is not None and not is_label(first)


def are_floats(sample: Sequence[str]) -> bool:
    """Whether the first cells have no marker, and have decimals, so that they are no IDs."""
    return MISSING.isdisjoint(sample) and any(map(_FRACTION.fullmatch, sample[:50]))


def read_plain(texts: Any, decimal: str | None) -> tuple[NDArray[np.float64], Texts | None] | None:
    """The numbers in a chunked array of strings, and the cells such as `NA` if there are any."""
    if decimal == ",":
        if any((bytes_of(chunk) == ord(".")).any() for chunk in texts.chunks):
            return None
        texts = pc.replace_substring(texts, ",", ".")
    markers = None
    if (numbers := _parse(texts)) is None:
        texts = pc.ascii_trim_whitespace(texts)
        missing = pc.is_in(texts, _MISSING)
        is_word = pc.and_(missing, pc.not_equal(texts, ""))
        markers = (
            in_one_piece(pc.if_else(is_word, texts, None)) if pc.any(is_word).as_py() else None
        )
        texts = pc.if_else(missing, None, texts)
        numbers = _parse(texts)
    return None if numbers is None or _has_labels(texts, numbers) else (numbers, markers)


def _parse(texts: Any) -> NDArray[np.float64] | None:
    numbers, start = np.empty(len(texts)), 0
    for chunk in texts.chunks:
        try:
            parsed = chunk.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None
        # Arrow takes "NaN" for a number, and it has to be noted as a missing value.
        if np.count_nonzero(np.isnan(parsed)) > chunk.null_count:
            return None
        numbers[start : (start := start + len(parsed))] = parsed
    return numbers


def _has_labels(texts: Any, numbers: NDArray[np.float64]) -> bool:
    """Whether whole numbers include one such as 007, 9E1 or a very long ID."""
    if any(number % 1 > 0 for number in numbers[:50].tolist()):
        return False
    if np.fmax.reduce(numbers, initial=0) >= _TOO_LONG:
        return True
    has_letters = any(bytes_of(chunk).max(initial=0) > ord("9") for chunk in texts.chunks)
    if not has_letters and not any(map(_has_leading_zero, texts.chunks)):
        return False
    suspects = texts if has_letters else texts.filter(pc.starts_with(texts, "0"))
    return any(is_label(text) for text in pc.unique(suspects).drop_null().to_pylist())


def _has_leading_zero(chunk: Any) -> bool:
    offsets = offsets_of(chunk)
    starts = offsets[:-1].compress(np.diff(offsets) > 1)
    return b"0" in bytes_of(chunk).take(starts).tobytes()
