"""From a long table of results, a row for each paper sat, to the wide one that MFNN reads."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from edutree.encoding import as_frame, category_text
from edutree.errors import InputError
from edutree.neural.history import require_column, score_column
from edutree.runtime import check_choice
from edutree.wording import as_list, counted

# 1.6 GB of scores. A larger table nearly always comes from taking each day for an exam.
_MOST_CELLS = 200_000_000
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T].*)?")


def long_to_wide(
    results: Any,
    student: Any = "student",
    exam: Any = "exam",
    subject: Any = "subject",
    score: Any = "score",
    *,
    order: Sequence[Any] | None = None,
    align: str = "exam",
    repeats: str | None = None,
) -> tuple[pd.DataFrame, list[list[str]]]:
    """A frame indexed by student with a column `<subject>_<exam>` a paper, and its `history`.

    Parameters
    ----------
    student, exam, subject, score : columns of `results`
        `student` may be a list of columns, and `subject` None if there is only one.
    order : list, default=None
        The exams to use, oldest first. It is needed unless they are numbers, dates, an ordered
        categorical, or names that differ only in one number, such as "mock 2" and "mock 10".
    align : {"exam", "latest"}, default="exam"
        "latest" is for students who sit exams on days of their own: the exams are numbered so that
        everyone's latest is the last, and a shorter history starts with missing scores.
    repeats : {"first", "last", "max", "mean"}, default=None
        Which score counts if a student has several for one paper. By default that is an error.
    """
    check_choice("align", align, ("exam", "latest"))
    check_choice("repeats", repeats, (None, "first", "last", "max", "mean"))
    frame, keys = as_frame(results), as_list(student)
    roles = dict.fromkeys(keys, "student") | {exam: "exam"}
    for name, role in (roles if subject is None else roles | {subject: "subject"}).items():
        require_column(frame, name, role)
        if n_missing := int(frame[name].isna().sum()):
            raise InputError(
                f"The {role} column {name!r} has {counted(n_missing, 'missing value')}; fill in "
                "or drop those rows."
            )
    by_student = frame.groupby(keys, observed=True)
    students = by_student.size().index
    exams = pd.Index(_in_time_order(frame[exam]) if order is None else list(dict.fromkeys(order)))
    papers = pd.Series(score, frame.index) if subject is None else frame[subject]
    subject_codes, subjects = pd.factorize(papers, sort=True)
    exam_codes, scores = exams.get_indexer(frame[exam]), score_column(frame, score)
    sittings = np.bincount(exam_codes[exam_codes >= 0], minlength=len(exams))
    if not sittings.all() or not len(exams):
        named = repr(exams[sittings.argmin()]) if len(exams) else "nothing"
        raise InputError(f"order names {named}, which is no exam in {exam!r}; check the spelling.")
    if not len(rows := np.flatnonzero((exam_codes >= 0) & ~np.isnan(scores))):
        raise InputError(f"The score column {score!r} is empty; name one with scores.")
    shape = len(students), len(exams), len(subjects)
    codes = by_student.ngroup().to_numpy()[rows], exam_codes[rows], subject_codes[rows]
    # Each score by its place in a table of that shape.
    cells = pd.Series(scores[rows], np.ravel_multi_index(codes, shape))
    if cells.index.has_duplicates:
        if repeats is None:
            raise _repeated(frame[[*keys, exam]].iloc[rows[cells.index.duplicated()]])
        cells = cells.groupby(level=0).agg(repeats)
    labels = list(map(_label, exams))
    if align == "latest":
        cells, n_exams = _aligned_at_latest(cells, shape)
        labels = [str(number + 1) for number in range(n_exams)]
    history = [[f"{_label(name)}_{label}" for name in subjects] for label in labels]
    return _spread(cells, students, history), history


def _in_time_order(column: pd.Series) -> list[Any]:
    values = column.drop_duplicates()
    kind = pd.api.types.infer_dtype(values.astype(object))
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        return list(values.sort_values())
    if kind in ("integer", "floating", "mixed-integer-float", "date", "datetime"):
        return sorted(values)
    texts = {value: str(value) for value in values}
    if len(texts) == 1 or all(map(_ISO_DATE.fullmatch, texts.values())):
        return sorted(texts, key=texts.__getitem__)
    # Names that differ in two numbers, as 01/02 and 02/01 do, could run either way.
    parts = {value: re.split(r"(\d+)", text) for value, text in texts.items()}
    if len(set(map(len, parts.values()))) == 1:
        differ = [n for n, part in enumerate(zip(*parts.values(), strict=True)) if len({*part}) > 1]
        if len(differ) == 1 and differ[0] % 2:
            return sorted(parts, key=lambda value: int(parts[value][differ[0]]))
    raise InputError(
        f"The exams in {column.name!r}, such as {list(texts.values())[:4]}, do not show their "
        "order in time; give order=[...], oldest first, or convert dates with pandas.to_datetime."
    )


def _repeated(who: pd.DataFrame) -> InputError:
    return InputError(
        f"{len(who):,} row(s) repeat a student's paper, first for {who.iloc[0].to_dict()}; drop "
        "them, or say which score counts with repeats='first', 'last', 'max' or 'mean'."
    )


def _aligned_at_latest(cells: pd.Series, shape: tuple[int, int, int]) -> tuple[pd.Series, int]:
    """The cells moved so that each student's latest exam is the last, and the number of exams."""
    student, exam, subject = np.unravel_index(cells.index, shape)
    from_last = pd.Series(exam).groupby(student).rank("dense", ascending=False).astype(int)
    n_exams = int(from_last.max())
    codes = student, n_exams - from_last, subject
    return cells.set_axis(np.ravel_multi_index(codes, (shape[0], n_exams, shape[2]))), n_exams


def _spread(cells: pd.Series, students: pd.Index, history: list[list[str]]) -> pd.DataFrame:
    shape = len(students), len(history), len(history[0])
    if np.prod(shape) > _MOST_CELLS:
        raise InputError(
            f"{shape[0]:,} students by {shape[1]:,} exams by {shape[2]:,} subjects is more than "
            f"{_MOST_CELLS:,} cells. If students have their own exam days, use align='latest'."
        )
    scores = np.full(shape, np.nan)
    scores.put(cells.index, cells)
    return pd.DataFrame(scores.reshape(len(students), -1), students, np.ravel(history).tolist())


def _label(value: Any) -> str:
    return category_text(value).removesuffix(" 00:00:00")
