"""The words and signs that stand for no value."""

import re

# Missing in a column of any type. "None" and "unknown" are not, as they are also categories.
MISSING = frozenset({
    "NA", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "NaT", "<NA>", "NULL", "null", "\\N", "?", "-",
    "--", "–", "—", "——", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!",
    "#SPILL!", "#CALC!", "#ERROR!",
})  # fmt: skip
# Missing among numbers or dates, however few those are. Other words must be the exception.
_MARKERS = frozenset({text.casefold() for text in MISSING} | {
    "absent", "abs", "exempt", "excused", "ex", "exc", "missing", "unknown", "withdrawn", "sick",
    "ill", "dns", "pending", "tbc", "tbd", "n.a.", "n.a", "not available", "not taken",
    "needs grading", "needs marking", "requires grading", "in progress", "not yet graded",
    "not graded", "ungraded", "not submitted", "no submission", "ausente", "absente", "fehlt",
    "krank", "k.a.", "/", "0000-00-00", "0000-00-00 00:00:00",
    "缺考", "缓考", "免考", "免修", "缺", "请假", "未考",
})  # fmt: skip
# Statistical offices print such signs in place of a figure that is suppressed or unknown, and a
# quiz has "-- / 5" for an answer that is not marked.
_SIGNS = re.compile(r"[*†‡§¶.…]+|-{3,}|-+ ?/ ?\d+")


def is_marker(text: str) -> bool:
    # An earlier mark may follow in brackets: "Needs Grading(85.00)".
    word = text.partition("(")[0].rstrip().casefold()
    return word in _MARKERS or _SIGNS.fullmatch(text) is not None
