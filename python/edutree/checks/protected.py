"""Columns that plainly hold a protected characteristic. They are audited instead of used."""

import re
from dataclasses import replace

import pandas as pd

from edutree.checks.names import LABEL_WORDS, STUDENT_WORDS, words_of
from edutree.checks.table import CheckedTable, read_column

# These count anywhere in a name, unless it also has a word of `_ABOUT_SOMETHING_ELSE`.
_PLAIN = re.compile(
    "gender|sexual|ethnic|na[tc]ionalit|citizen|religio|disab|specialneed|specialeducation"
    "|dateofbirth|placeofbirth|countryofbirth|yearofbirth|birth(date|day|year|place|country)"
    "|countryoforigin|nationalorigin|howoldareyou"
    "|性[别別]|民族|族别|[种種]族|[国國]籍|宗教|[残殘][疾障]|年[龄齡]|周岁|出生|生日"
)
# A subject, as in "Religious Studies" and 民族学, or somebody else, as in "family_disabled".
_ABOUT_SOMETHING_ELSE = {
    *("studies", "mark", "score", "exam", "quiz", "test", "essay", "assignment", "lesson"),
    *("grade", "result", "points", "gcse"),
    *("teacher", "tutor", "school", "course", "class", "rate", "ratio", "share"),
    *("family", "household", "parent", "father", "mother", "sibling", "guardian", "relative"),
}
_CHINESE_SOMETHING_ELSE = re.compile("成绩|分数|课|学$|教师|老师|家庭|家人|家长|父|母|比例")
# These have other senses, as in "reading age", so they count only among words of `_FILLERS`.
_SHORT = {
    *("sex", "male", "female", "boy", "girl", "age", "aged", "dob", "born", "birth", "race"),
    *("racial", "hispanic", "latino", "indigenous", "caste", "faith", "international", "foreign"),
    *("sen", "send", "iep"),
}
_FILLERS = {
    *STUDENT_WORDS,
    *LABEL_WORDS,
    *("s", "q", "what", "your", "you", "are", "is", "has", "the", "of", "at", "on", "in", "or"),
    *("band", "group", "range", "category", "type", "status", "flag", "legal", "current"),
    *("a", "an", "were", "when", "where", "please", "select", "selected", "choice"),
    *("years", "months", "year", "entry", "enrolment", "enrollment", "admission", "start"),
    *("registration", "application", "over", "under", "m", "f", "provision", "date", "place"),
}
_GENDERS = ({"male", "female"}, {"man", "woman"}, {"boy", "girl"}, {"男", "女"})
_SCHOOL_SUBJECTS = re.compile("religio|citizenship|宗教")
# A survey has no more codes for religion or citizenship than this; marks have.
_MOST_CODES = 20
_CELLS_TO_JUDGE = 200


def audit_protected(checked: CheckedTable) -> CheckedTable:
    """Compare results between the groups of each protected column, and learn nothing from it."""
    roles, table = checked.roles, checked.table
    unchosen = [name for name, use in checked.uses.items() if use == "not chosen"]

    def protected(name: str) -> bool:
        cells = table[name]
        asked = checked.as_asked(cells)
        return is_protected(cells) or is_protected(asked) or _holds_genders(asked)

    names = list(filter(protected, [*checked.optional, *unchosen]))
    # Dates of birth make no groups to compare.
    dates = [name for name in names if read_column(table[name])[0].kind == "date"]
    audited = [name for name in names if name not in dates]
    used = [n for n in checked.predictors if n in roles.required and protected(n)]
    return (
        checked.changed(roles=replace(roles, audit=[*roles.audit, *audited]))
        .set_aside(audited, "audit")
        .set_aside(dates, "left out: protected")
        .noting(
            "protected", "Audited instead of used, as protected: {}. `keep=` uses one.", audited
        )
        .noting("protected", "Left out {}, as age is protected. `keep=` uses it.", dates)
        .noting("protected_used", "Used as you asked, though protected: {}.", used)
    )


def is_protected(cells: pd.Series) -> bool:
    """Whether a column is named for gender, ethnicity, nationality, religion, disability or age."""
    words = words_of(str(cells.name))
    # Joined, because exports break words at random: "NationalITy", "PlaceofBirth".
    joined = "".join(words)
    if not _PLAIN.search(joined):
        return bool(_SHORT.intersection(words)) and set(words) <= _SHORT | _FILLERS
    if _is_about_something_else(str(cells.name)):
        return False
    are_marks = cells.dtype.kind in "iuf" and cells.nunique() > _MOST_CODES
    return not (are_marks and _SCHOOL_SUBJECTS.search(joined))


def _holds_genders(cells: pd.Series) -> bool:
    """Whether the answers show it, under a name such as Q2 that says nothing."""
    name = str(cells.name)
    if cells.dtype.kind != "O" or len(words_of(name)) > 1 or _is_about_something_else(name):
        return False
    answers = {str(cell).casefold() for cell in cells.iloc[:_CELLS_TO_JUDGE].dropna().unique()}
    return any(pair <= answers for pair in _GENDERS)


def _is_about_something_else(name: str) -> bool:
    words = words_of(name)
    in_chinese = _CHINESE_SOMETHING_ELSE.search("".join(words))
    return bool(in_chinese or _ABOUT_SOMETHING_ELSE.intersection(words))
