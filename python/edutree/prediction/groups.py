"""The columns that say which course, class or school a student is in.

They are told by name. By its values alone a course looks like any other category that goes with
marks, such as a letter grade, and that one is a fact about the student.
"""

import re
from collections.abc import Iterable

import pandas as pd

from edutree.encoding import category_text
from edutree.wording import folded

# From those whose members do the same work to those whose members only share a place.
_GROUP_WORDS = (
    "course module subject unit kurs cours curso 课程 科目",
    "class section sheet klasse classe clase turma 班级 班",
    "programme program major department faculty 专业 院系 学院",
    "school campus college institution centre center schule école escuela escola 学校 校区",
    "teacher tutor instructor adviser advisor group 教师 班主任 辅导员",
)
_LABEL_WORDS = {"id", "code", "name", "title", "no", "nr", "num", "number", "key"}
_CHINESE_LABEL = re.compile("(代码|编码|编号|名称|号)$")
# A column "tutor" that holds these says whether the student has one.
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "0", "1", "是", "否"}


def group_columns(table: pd.DataFrame) -> list[str]:
    """The columns that name a student's group, the course before the school."""
    return [name for name in named_as_groups(table.columns) if _holds_labels(table[name])]


def named_as_groups(names: Iterable[str]) -> list[str]:
    """Those such as `course`, `code_module` and `SchoolID`, but not `course_grade`."""
    levels = {name: level for name in names if (level := _level(name)) is not None}
    return sorted(levels, key=lambda name: (levels[name], name))


def courses_among(names: Iterable[str]) -> list[str]:
    """Those that name a course."""
    return [name for name in names if _level(name) == 0]


def words_of(name: str) -> list[str]:
    """The words of a column's name, in small letters."""
    return re.findall(r"[^\W\d_]+", folded(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))


def _level(name: str) -> int | None:
    # A number in the name, as in "Unit 3", makes it a piece of work.
    if re.search(r"\d", name):
        return None
    words = set(words_of(_CHINESE_LABEL.sub("", name))) - _LABEL_WORDS
    levels = [n for word in words for n, known in enumerate(_GROUP_WORDS) if word in known.split()]
    return min(levels) if words and len(levels) == len(words) else None


def _holds_labels(cells: pd.Series) -> bool:
    distinct = cells.dropna().unique()
    if cells.dtype.kind in "mM" or (cells.dtype.kind == "f" and (distinct % 1).any()):
        return False
    few = distinct[: len(_ANSWERS) + 1]
    return not {folded(category_text(value)) for value in few} <= _ANSWERS
