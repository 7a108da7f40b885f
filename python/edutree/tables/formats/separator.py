"""Which character separates the fields of a text file."""

import re
from collections import Counter

from edutree.tables.layout.shapes import looks_numeric

# A tie goes to the first: commas are the likeliest to be part of the values.
_SEPARATORS = "\t;|,"
_QUOTED = re.compile(r'"[^"]*"')


def find_separator(lines: list[str]) -> str:
    """The separator that cuts the most `lines` into the same number of fields."""
    bare = _QUOTED.sub("q", "".join(lines)).splitlines()
    bare = [line for line in bare if line.strip()]
    if not bare or ("," not in bare[0] and all(re.fullmatch(r"-?\d*,?\d*", x) for x in bare[1:])):
        return "\t"  # One column, perhaps with decimal commas.
    agreement = {mark: _agreement([line.count(mark) for line in bare]) for mark in _SEPARATORS}
    best = max(agreement, key=agreement.__getitem__)
    if agreement[best] >= 0.5:
        return best
    # Spaces separate only numbers: between words, they are part of a name or a phrase.
    words = [line.split() for line in bare]
    numeric = sum(map(looks_numeric, words[-1])) >= max(2, len(words[-1]) / 2)
    even = _agreement([len(line) - 1 for line in words]) > 0.9
    if numeric and (even or all(map(looks_numeric, words[0]))):
        return " "
    return best if best in bare[0] else "\t"


def _agreement(counts: list[int]) -> float:
    """The share of lines that have the commonest count other than zero."""
    return max(Counter(filter(None, counts)).values(), default=0) / len(counts)
