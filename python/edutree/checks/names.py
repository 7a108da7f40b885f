"""What a column's name says about it, in English and Chinese."""

import re
from collections.abc import Collection, Iterable

from edutree.wording import folded

STUDENT_WORDS = frozenset(
    {"student", "stu", "pupil", "learner", "candidate", "applicant", "matric", "roll"}
)
# Words that make a name that of a label, as in "course code" and "student no".
LABEL_WORDS = frozenset({"id", "code", "name", "title", "no", "nr", "num", "number", "key", "ref"})
# What students are sorted into, so that a column's numbers or labels are shared by many.
CATEGORY_WORDS = frozenset(
    {
        *("type", "kind", "mode", "status", "category", "group", "class", "track", "course"),
        *("major", "programme", "program", "department", "school", "campus", "teacher", "tutor"),
        *("occupation", "qualification", "nationality", "nacionality", "ethnicity", "race"),
        *("religion", "country", "region", "province", "district", "postcode", "zip"),
    }
)
# From those whose members do the same work to those whose members only share a place.
_GROUP_WORDS = (
    "course module subject unit kurs cours curso 课程 科目",
    "class section sheet klasse classe clase turma 班级 班",
    "programme program major department faculty 专业 院系 学院",
    "school campus college institution centre center schule école escuela escola 学校 校区",
    "teacher tutor instructor lecturer adviser advisor group 教师 老师 任课教师 班主任 辅导员",
)
# Every table of events gives a snapshot this figure.
_FIRST_FIGURE = "number so far"
_CHINESE_LABEL = re.compile("(代码|编码|编号|名称|号)$")
_RANK = re.compile("rank|position|place|percentile|排名|名次|[班级校年]名|位次", re.IGNORECASE)


def words_of(name: str) -> list[str]:
    """The words of a column's name, in small letters."""
    return re.findall(r"[^\W\d_]+", folded(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))


def named_as_groups(names: Iterable[str]) -> list[str]:
    """Those such as `course`, `code_module` and `SchoolID`, but not `course_grade`."""
    levels = {name: level for name in names if (level := _group_level(name)) is not None}
    return sorted(levels, key=lambda name: (levels[name], name))


def courses_among(names: Iterable[str]) -> list[str]:
    """Those that name a course."""
    return [name for name in names if _group_level(name) == 0]


def snapshot_figures(names: Collection[str]) -> list[str]:
    """The columns that a snapshot makes from tables of events, such as "marks: mean score"."""
    tables = tuple(name.split(_FIRST_FIGURE)[0] for name in names if f": {_FIRST_FIGURE}" in name)
    return [name for name in names if name.startswith(tables)]


def named_as_rank(name: str) -> bool:
    """Whether the name is one like class_rank or 班名."""
    return bool(_RANK.search(name))


def _group_level(name: str) -> int | None:
    # A number in the name, as in "Unit 3", makes it a piece of work.
    if re.search(r"\d", name):
        return None
    words = set(words_of(_CHINESE_LABEL.sub("", name))) - LABEL_WORDS
    levels = [n for word in words for n, known in enumerate(_GROUP_WORDS) if word in known.split()]
    return min(levels) if words and len(levels) == len(words) else None
