"""Whether one column, by its name and values, is like an ID, a name or a row number."""

import re
from enum import IntEnum

import numpy as np
import pandas as pd

from edutree.checks.names import (
    CATEGORY_WORDS,
    LABEL_WORDS,
    STUDENT_WORDS,
    named_as_groups,
    named_as_rank,
    words_of,
)
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.table import Floats, holds_text, read_column
from edutree.encoding import category_text

_STUDENT_IDS = {"id", "idnumber", "idno", "sid", "uid", "studentid", "userid", "sisuserid"}
_STUDENT_IDS |= {"personid", "学号", "学籍号", "考号", "考生号", "准考证号"}
_ROW_NAMES = {"sample", "index", "row", "serial", "sn", "no", "unnamed", "序号"}
_WHOSE = f"(?:{'|'.join(sorted(STUDENT_WORDS))}|recipient|respondent|participant|学生)?s?"
# How a form asks for a name or an ID.
_ASKING = re.compile(r"^(what (is|s) |(please )?(enter|type|write|give) )?your (?=.)")
# Qualtrics adds where each respondent was.
_WHEREABOUTS = (["location", "latitude"], ["location", "longitude"])
_FULL_NAME = re.compile(f"{_WHOSE}(?:(?:full|display)?name|姓名|名字)")
_NAME_PART = re.compile(
    f"{_WHOSE}(?:(?:first|last|given|family|middle|sur|fore|preferred)names?|姓|名)"
)
_ACCOUNT = re.compile(f"{_WHOSE}(?:username|e?mail(?:address)?)")
_TIMES = {"time", "timestamp", "date", "datetime", "时间", "日期", "时间戳", "提交时间"}
# Labels with these words in their name belong to something other than a student.
_THINGS = CATEGORY_WORDS | {
    *("module", "unit", "subject", "room", "date", "born", "birth", "post", "town", "city"),
    *("village", "area", "cohort", "term", "semester", "year", "week", "day"),
}
_SERIAL = re.compile(r"[^\d\s]*[ -]?\d[\d/-]*|\S+@\S+")
_MOMENT = re.compile(r".*(\d:\d\d|\b\d{1,4}([/.-])\d{1,2}\2\d{1,4}\b).*")
_SCIENTIFIC = r"\d(?:[.,]\d+)?[Ee]\+\d+"
# A label that repeats more often than this is a course or a class, and not a student with a row
# for each course or week.
_MOST_ROWS_A_STUDENT = 20
# No more than this many values may well be categories, however seldom each repeats.
_MOST_PLAIN_CATEGORIES = 30
# The share of the rows that have a value of their own in a column of IDs: nearly all or, if its
# name is like "code", still many.
NEARLY_ALL, _MANY = 0.9, 0.3
_CELLS_TO_JUDGE = 200


class IdKind(IntEnum):
    """How a column tells rows apart; a higher kind is a likelier student ID."""

    NO_ID = 1
    """A time or a few remarks: different in each row, but nobody is looked up by it."""
    ROW_NUMBER = 2
    NAME_PART = 3
    NAME = 4
    LABEL = 5
    STUDENT = 6


def may_number_rows(name: str) -> bool:
    """Whether the name, as "id" does, leaves open if a student or a record is meant."""
    return "".join(words_of(name)) in {"id", "", *_ROW_NAMES}


def holds_names(cells: pd.Series) -> bool:
    """Whether a column holds students' names, going by its own name and its first cells."""
    first = cells.iloc[:_CELLS_TO_JUDGE]
    return holds_text(first) and bool(_name_kind(_words(str(cells.name)), first, first.nunique()))


def cut_id(ids: pd.Series) -> str | None:
    """An ID that a spreadsheet has rounded, if there is one."""
    if ids.dtype.kind in "iuf":
        # From twelve digits a spreadsheet shows six and an exponent, and saves that to CSV.
        long = ids[ids >= 1e11].unique()
        is_cut = len(long) and all(float(f"{value:.5E}") == value for value in long)
        if is_cut and (len(long) > 1 or (ids == long[0]).sum() > 1):
            return f"{long[0]:.5E}"
    elif len(cut := ids[ids.astype(str).str.fullmatch(_SCIENTIFIC)]):
        return str(cut.iloc[0])
    # Of a longer number it keeps fifteen digits, and zeros follow.
    texts = {category_text(value) for value in ids.iloc[:_CELLS_TO_JUDGE]}
    long = sorted(text for text in texts if text.isdecimal() and len(text.lstrip("0")) > 16)
    return long[0] if len(long) > 2 and not any(int(t.lstrip("0")[15:]) for t in long) else None


def id_kind(cells: pd.Series) -> IdKind | None:
    """How a column tells rows apart, or None if it describes them."""
    column, values = read_column(cells)
    if column.kind not in ("number", "category") or cells.dtype.kind == "m":
        return None
    if (words := _words(column.name)) in _WHEREABOUTS:
        return IdKind.NO_ID
    known = values[~np.isnan(values)]
    if (known != np.rint(known)).any():
        return None
    distinct = _count_distinct(known)
    is_text = column.kind == "category"
    if is_text and distinct > 1 and (kind := _name_kind(words, cells, distinct)):
        return kind
    if _names_a_student(words) and distinct:
        # With a few values, "student" may be a yes or a no. But cut IDs are few too.
        is_sure = "id" in words or "".join(words) in _STUDENT_IDS
        many = distinct > min(1 if is_sure else SMALLEST_GROUP, len(known) / 2)
        if many or cut_id(cells.dropna()):
            return IdKind.STUDENT
    is_thing = named_as_groups([column.name]) or not _THINGS.isdisjoint(words)
    if is_thing and STUDENT_WORDS.isdisjoint(words) and distinct <= NEARLY_ALL * len(known):
        return None
    is_label = "id" in words or words[-1] in LABEL_WORDS or column.name.endswith(("号", "姓名"))
    if is_text:
        return _text_kind(cells, words, distinct, named_as_label=is_label)
    if distinct < max(SMALLEST_GROUP, len(known) / _MOST_ROWS_A_STUDENT) or named_as_rank(
        column.name
    ):
        return None
    kind = _number_kind(known, words, distinct, named_as_label=is_label)
    return IdKind.NO_ID if kind and not _TIMES.isdisjoint(words) else kind


def _words(name: str) -> list[str]:
    return _ASKING.sub("", " ".join(words_of(name))).split(" ")


def _count_distinct(whole: Floats) -> int:
    # Marks and category codes span a short range, in which counting is far quicker than sorting.
    if len(whole) and np.ptp(whole) < len(whole):
        return int(np.count_nonzero(np.bincount((whole - whole.min()).astype(np.intp))))
    return len(np.unique(whole))


def _names_a_student(words: list[str]) -> bool:
    """Whether the name is one like student_id, StudentNo, "ID number" or 学号."""
    only_id_words = bool(STUDENT_WORDS & set(words)) and set(words) <= STUDENT_WORDS | LABEL_WORDS
    return only_id_words or "".join(words) in _STUDENT_IDS


def _name_kind(words: list[str], cells: pd.Series, distinct: int) -> IdKind | None:
    joined = "".join(words)
    if _NAME_PART.fullmatch(joined):
        return IdKind.NAME_PART
    # A column "name" with a few values names a course or a test.
    if distinct <= min(SMALLEST_GROUP - 1, cells.count() / 2):
        return None
    if _FULL_NAME.fullmatch(joined):
        return IdKind.NAME
    # Under "Student" stands either an ID or a name, which has a space or else no digit.
    is_name = joined in STUDENT_WORDS and _mostly(cells, re.compile(r"\D+|.*[^\W\d].*, .*"))
    return IdKind.NAME if is_name else None


def _text_kind(
    cells: pd.Series, words: list[str], distinct: int, *, named_as_label: bool
) -> IdKind | None:
    size = cells.count()
    # A column named as a label needs fewer different values to be one.
    share = _MANY if named_as_label else NEARLY_ALL
    many = distinct >= SMALLEST_GROUP and distinct > size * share
    account = distinct >= SMALLEST_GROUP and _ACCOUNT.fullmatch("".join(words))
    serial = _may_repeat(distinct, size) and _mostly(cells, _SERIAL, 1.0)
    if not (many or account or serial or distinct > max(_MOST_PLAIN_CATEGORIES, size / 2)):
        return None
    if reads_as_prose(cells.dropna().iloc[:_CELLS_TO_JUDGE]):
        return None
    is_time = not _TIMES.isdisjoint(words) or _mostly(cells, _MOMENT)
    return IdKind.NO_ID if is_time and not named_as_label else IdKind.LABEL


def _number_kind(
    known: Floats, words: list[str], distinct: int, *, named_as_label: bool
) -> IdKind | None:
    size, steps = len(known), np.diff(known)
    named_as_row = words[0] in _ROW_NAMES and len(words) == 1
    # Stacked sheets each count from 1 again, and rows may have been filtered or sorted.
    counts_up = np.mean(steps == 1) > NEARLY_ALL and (distinct == size or 1 in known)
    if counts_up or named_as_row:
        return IdKind.ROW_NUMBER
    long_serial = are_serial_numbers(known)
    # Amounts that never repeat are spread widely; IDs are given out in turn.
    in_turn = size >= _MOST_PLAIN_CATEGORIES and ((steps > 0).all() or np.ptp(known) < 1.5 * size)
    if distinct == size and (long_serial or in_turn):
        return IdKind.LABEL
    if long_serial and _may_repeat(distinct, size):
        return IdKind.LABEL
    return IdKind.LABEL if named_as_label and distinct > size * _MANY else None


def are_serial_numbers(values: Floats) -> bool:
    """Whether numbers are long and begin alike, as those that start with the year of entry do."""
    return bool(values.min() >= 1e5 and np.ptp(values) < values.min() / 10)


def reads_as_prose(texts: pd.Series) -> bool:
    """Whether texts are sentences rather than labels: five words, or ten Chinese characters."""
    texts = texts.astype(str)
    words = texts.str.count(" +") + 1 + texts.str.count("[一-鿿]") / 2.5
    return bool(words.mean() >= 5 and not _mostly(texts, _MOMENT))


def _may_repeat(distinct: int, size: int) -> bool:
    """Whether so many different labels could be students who have several rows each."""
    return distinct > max(_MOST_PLAIN_CATEGORIES, size / _MOST_ROWS_A_STUDENT)


def _mostly(cells: pd.Series, pattern: re.Pattern[str], share: float = 0.8) -> bool:
    sample = cells.dropna().iloc[:_CELLS_TO_JUDGE]
    return sum(bool(pattern.fullmatch(str(cell))) for cell in sample) >= share * len(sample)
