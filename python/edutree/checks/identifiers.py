"""Columns whose values are labels, not amounts: IDs, row numbers and category codes."""

import re
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import Column

_PEOPLE = {"student", "stu", "pupil", "learner", "candidate", "applicant", "matric", "roll"}
_LABELS = {"id", "no", "nr", "num", "number", "code", "key", "name", "ref"}
_STUDENT_NAMES = {"id", "sid", "uid", "studentid", "学号", "学籍号", "考号", "考生号", "准考证号"}
_ROW_NAMES = {"sample", "index", "row", "serial", "sn", "no", "unnamed", "序号"}
_RANKS = re.compile("rank|position|place|排名|名次", re.IGNORECASE)
_CODE_WORDS = {
    *("id", "code", "type", "kind", "mode", "status", "category", "group", "class", "track"),
    *("course", "major", "programme", "program", "department", "school", "campus", "region"),
    *("occupation", "qualification", "nationality", "ethnicity", "race", "religion"),
}
_CHINESE_CODE = re.compile("(代码|编码|类别|类型|班级|专业|民族|学校)$")
_MOST_CODES = 60
_PERSONAL = re.compile(
    "((first|last|full|given|family|middle|user|sur|fore)?name|e?mail(address)?|姓名|名字)"
)
# Labels with these words in their name belong to something other than a student.
_THINGS = _CODE_WORDS - _LABELS | {
    *("teacher", "tutor", "module", "unit", "subject", "room", "date", "born", "birth"),
    *("post", "postcode", "zip", "town", "city", "village", "district", "area"),
}
_SERIAL = re.compile(r"[^\d\s]*[ -]?\d[\d/-]*|\S+@\S+")
_MOST_ROWS_A_STUDENT = 20


class IdKind(IntEnum):
    """How a column identifies rows; a higher kind is a likelier student ID."""

    ROW_NUMBER = 1
    LABEL = 2
    STUDENT = 3


def names_a_student(name: str) -> bool:
    """Whether the name is one like student_id, StudentNo or 学号."""
    words = set(_words(name))
    only_id_words = bool(words & _PEOPLE) and words <= _PEOPLE | _LABELS
    return only_id_words or "".join(_words(name)) in _STUDENT_NAMES


def id_kind(column: Column, values: NDArray[np.float64], cells: pd.Series) -> IdKind | None:
    """Whether a column names rows instead of describing them. `values` has NaN in its gaps."""
    known = values[~np.isnan(values)]
    if column.kind not in ("number", "category") or (known != known.round()).any():
        return None
    size, distinct = len(known), np.count_nonzero(np.diff(np.sort(known))) + bool(len(known))
    words = _words(column.name) or [""]
    if names_a_student(column.name) and distinct > min(10, size / 2):
        return IdKind.STUDENT
    named_as_label = "id" in words or words[-1] in _LABELS or column.name.endswith(("号", "姓名"))
    may_repeat = distinct > max(30, size / _MOST_ROWS_A_STUDENT) and _THINGS.isdisjoint(words)
    if column.kind == "category":
        many = distinct >= 10 and distinct > size * (0.3 if named_as_label else 0.9)
        personal = distinct >= 10 and _PERSONAL.fullmatch("".join(words))
        serial = may_repeat and all(_SERIAL.fullmatch(str(c)) for c in cells.dropna().iloc[:200])
        # Such as a few remarks on single students, which must not reach a model file.
        never_repeats = distinct == size
        is_label = many or personal or serial or never_repeats or distinct > max(30, size / 2)
        return IdKind.LABEL if is_label else None
    if distinct < 10 or _RANKS.search(column.name):
        return None
    steps = np.diff(known)
    named_as_row = words[0] in _ROW_NAMES and len(words) == 1
    # Stacked sheets each count from 1 again, and rows may have been filtered or sorted.
    if np.mean(steps == 1) > 0.9 or (named_as_row and distinct > size / 20):
        return IdKind.ROW_NUMBER
    long_serial = known.min() >= 1e5 and np.ptp(known) < known.min() / 10
    in_sequence = size >= 30 and ((steps > 0).all() or np.ptp(known) < 1.5 * size)
    if (distinct == size and (long_serial or in_sequence)) or (long_serial and may_repeat):
        return IdKind.LABEL
    return IdKind.LABEL if named_as_label and distinct > size * 0.3 else None


def looks_like_codes(column: Column, values: NDArray[np.float64]) -> bool:
    """Whether whole numbers seem to stand for categories, by the name or by how they are spread."""
    if column.kind != "number":
        return False
    codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not 3 <= len(codes) <= min(_MOST_CODES, counts.sum() / 5) or (codes % 1).any():
        return False
    if _CODE_WORDS.intersection(_words(column.name)[-1:]) or _CHINESE_CODE.search(column.name):
        return True
    # Amounts rise to a peak and fall; the counts of codes jump up and down beyond chance.
    jumps = np.diff(2 * np.sqrt(counts))
    turns = np.count_nonzero(np.diff(np.sign(jumps[np.abs(jumps) > 5])))
    round_amounts = codes[0] <= 0 or not (codes % 5).any()
    return bool(turns >= 4) and not round_amounts


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
