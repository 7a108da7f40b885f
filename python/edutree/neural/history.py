"""Exam histories: which columns hold them, and their scores as one array."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding.columns import check_finite
from edutree.errors import InputError
from edutree.wording import as_list, closest, refuse_repeated_columns


def exam_columns(history: Any) -> list[list[Any]]:
    """`history` as a list of exams, each a list of columns. A lone name is a one-subject exam."""
    if (
        isinstance(history, str)
        or not isinstance(history, Iterable)
        or not len(exams := list(history))
    ):
        raise InputError(
            f"history={history!r} names no exams; list each exam's score columns, oldest first, "
            "such as [['maths_1', 'english_1'], ['maths_2', 'english_2']]."
        )
    exams = list(map(as_list, exams))
    for number, exam in enumerate(exams, 1):
        if not exam or len(exam) != len(exams[0]):
            raise InputError(
                f"Exam {number} has the score columns {exam} and exam 1 has {exams[0]}. Every exam "
                "needs the same subjects in the same order, and at least one; add an empty column "
                "for a subject that was not sat."
            )
    names = pd.Index([name for exam in exams for name in exam], dtype=object)
    if names.has_duplicates:
        raise InputError(
            f"The column {names[names.duplicated()][0]!r} is in the history twice; name it once."
        )
    return exams


def read_scores(frame: pd.DataFrame, history: Any) -> NDArray[np.float64]:
    """Students by exams by subjects, with NaN for a missed paper."""
    exams = exam_columns(history)
    columns = [score_column(frame, name) for exam in exams for name in exam]
    return np.column_stack(columns).reshape(len(frame), len(exams), len(exams[0]))


def require_column(frame: pd.DataFrame, name: Any, role: str) -> None:
    if name not in frame.columns:
        hint = closest(str(name), frame.columns)
        raise InputError(f"The table has no {role} column {name!r}.{hint} Check the name.")
    refuse_repeated_columns(column for column in frame.columns if column == name)


def score_column(frame: pd.DataFrame, name: Any) -> NDArray[np.float64]:
    """One column of scores as floats."""
    require_column(frame, name, "score")
    column = frame[name]
    if column.dtype.kind not in "biuf":
        cells = column.astype(str).where(column.notna())
        column = pd.to_numeric(cells, errors="coerce")
        if len(text := cells[column.isna() & cells.notna()]):
            raise InputError(
                f"The score column {name!r} is not numeric: it holds {text.iloc[0]!r}. "
                "Give numbers, and leave the cell empty for a missed exam."
            )
    scores = np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    check_finite(name, scores)
    return scores
