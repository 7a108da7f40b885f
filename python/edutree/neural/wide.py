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
    cells = pd.DataFrame(
        {
            "student": by_student.ngroup().to_numpy(),
            "exam": exams.get_indexer(frame[exam]),
            "subject": subject_codes,
            "score": score_column(frame, score),
        }
    )
    if len(absent := np.setdiff1d(np.arange(len(exams)), cells["exam"])) or not len(exams):
        named = repr(exams[absent[0]]) if len(exams) else "nothing"
        raise InputError(f"order names {named}, which is no exam in {exam!r}; check the spelling.")
    cells = cells[(cells["exam"] >= 0) & cells["score"].notna()]
    if cells.empty:
        raise InputError(f"The score column {score!r} is empty; name one with scores.")
    cells = _one_score_a_paper(cells, frame[[*keys, exam]], repeats)
    labels = list(map(_label, exams))
    if align == "latest":
        from_last = cells.groupby("student")["exam"].rank("dense", ascending=False).astype(int)
        cells["exam"] = from_last.max() - from_last
        labels = [str(number + 1) for number in range(from_last.max())]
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


def _one_score_a_paper(cells: pd.DataFrame, who: pd.DataFrame, repeats: str | None) -> pd.DataFrame:
    paper = ["student", "exam", "subject"]
    repeated = cells.index[cells.duplicated(paper)]
    if not len(repeated):
        return cells.copy()
    if repeats is None:
        raise InputError(
            f"{len(repeated):,} row(s) repeat a student's paper, first for "
            f"{who.iloc[repeated[0]].to_dict()}; drop them, or say which score counts with "
            "repeats='first', 'last', 'max' or 'mean'."
        )
    return cells.groupby(paper, as_index=False)["score"].agg(repeats)


def _spread(cells: pd.DataFrame, students: pd.Index, history: list[list[str]]) -> pd.DataFrame:
    shape = len(students), len(history), len(history[0])
    if np.prod(shape) > _MOST_CELLS:
        raise InputError(
            f"{shape[0]:,} students by {shape[1]:,} exams by {shape[2]:,} subjects is more than "
            f"{_MOST_CELLS:,} cells. If students have their own exam days, use align='latest'."
        )
    scores = np.full(shape, np.nan)
    scores[cells["student"], cells["exam"], cells["subject"]] = cells["score"]
    return pd.DataFrame(scores.reshape(len(students), -1), students, np.ravel(history).tolist())


def _label(value: Any) -> str:
    return category_text(value).removesuffix(" 00:00:00")
