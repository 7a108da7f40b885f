"""What was assumed about the values of the columns, as notes for the user."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from edutree.tables.notes import shorten
from edutree.wording import listed

_MOST_LISTED = 5


@dataclass
class Remarks:
    """Those of one column."""

    notes: list[str] = field(default_factory=list)
    """Each is a sentence without its subject, such as "was read as text"."""
    missing: Counter[str] = field(default_factory=Counter)
    """How often each text was taken as a missing value."""


def as_notes(columns: dict[str, Remarks]) -> list[str]:
    """One note for each remark and each marker, however many columns it is about."""
    subjects = defaultdict(list)
    totals: Counter[str] = Counter()
    for name, remarks in columns.items():
        totals.update(remarks.missing)
        for note in remarks.notes:
            subjects[note].append(name)
    notes = [
        f"{'Column' if len(names) == 1 else 'Each of'} {listed(names, _MOST_LISTED)} {note}."
        for note, names in subjects.items()
    ]
    commonest = totals.most_common()
    for text, count in commonest[:_MOST_LISTED]:
        names = [name for name, remarks in columns.items() if text in remarks.missing]
        taken = (
            "was taken as a missing value, not zero"
            if count == 1
            else "were taken as missing values, not zeros"
        )
        notes.append(f"{count:,} {shorten(text)} in {listed(names, _MOST_LISTED)} {taken}.")
    if rest := sum(count for _, count in commonest[_MOST_LISTED:]):
        notes.append(f"Other words or codes were taken as missing values too: {rest:,} in all.")
    return notes
