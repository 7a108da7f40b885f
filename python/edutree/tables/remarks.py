"""What was assumed about the values of the columns, as notes for the user."""

from collections import Counter
from dataclasses import dataclass, field

from edutree.tables.text import shorten

_MOST_LISTED = 5


@dataclass
class Remarks:
    """Those of one column."""

    notes: list[str] = field(default_factory=list)
    gaps: Counter[str] = field(default_factory=Counter)
    """How often each text was taken as a gap."""


def as_notes(columns: dict[str, Remarks]) -> list[str]:
    """Each column's notes, then one for each marker, wherever it was found."""
    notes = [note for remarks in columns.values() for note in remarks.notes]
    totals: Counter[str] = Counter()
    for remarks in columns.values():
        totals.update(remarks.gaps)
    commonest = totals.most_common()
    for text, count in commonest[:_MOST_LISTED]:
        names = [repr(name) for name, remarks in columns.items() if text in remarks.gaps]
        more = len(names) - _MOST_LISTED
        where = ", ".join(names[:_MOST_LISTED]) + (f" and {more} more columns" if more > 0 else "")
        taken = "was taken as a gap, not zero" if count == 1 else "were taken as gaps, not zeros"
        notes.append(f"{count:,} {shorten(text)} in {where} {taken}.")
    if rest := sum(count for _, count in commonest[_MOST_LISTED:]):
        notes.append(f"Other words among numbers or dates were taken as gaps too: {rest:,} in all.")
    return notes
