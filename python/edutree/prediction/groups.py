"""The columns that say which course, class or school a student is in.

They are told by name. By its values alone a course looks like any other category that goes with
marks, such as a letter grade, and that one is a fact about the student.
"""

import pandas as pd

from edutree.checks.names import named_as_groups
from edutree.encoding import category_text
from edutree.wording import folded

# A column "tutor" that holds these says whether the student has one.
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "0", "1", "是", "否"}


def group_columns(table: pd.DataFrame) -> list[str]:
    """The columns that name a student's group, the course before the school."""
    return [name for name in named_as_groups(table.columns) if _holds_labels(table[name])]


def _holds_labels(cells: pd.Series) -> bool:
    distinct = cells.dropna().unique()
    if cells.dtype.kind in "mM" or (cells.dtype.kind == "f" and (distinct % 1).any()):
        return False
    few = distinct[: len(_ANSWERS) + 1]
    return not {folded(category_text(value)) for value in few} <= _ANSWERS
