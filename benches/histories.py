"""Tables of exam histories: the predictors, the final score, the exams, and the students."""

from functools import cache
from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import GroupShuffleSplit

from benches.datasets import data_file, table
from edutree import long_to_wide, make_students, synthetic


class Histories(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    history: list
    students: pd.Series
    tolerance: float

    def split(self, test_share, seed):
        """Training and test rows. A student's rows stay on one side."""
        splitter = GroupShuffleSplit(1, test_size=test_share, random_state=seed)
        return next(splitter.split(self.X, groups=self.students))


def _plain(name, exams, tolerance):
    X, y = table(name)
    return Histories(X, y, [[exam] for exam in exams], X.index.to_series(), tolerance)


def _oulad():
    """The exam score from the tutor-marked work, for the two modules whose exam is recorded."""

    def read(name):
        return pd.read_csv(data_file(f"education/oulad/{name}"))

    key = ["code_module", "code_presentation", "id_student"]
    results = read("studentAssessment.csv.gz").merge(read("assessments.csv")).dropna(subset="score")
    is_exam = results["assessment_type"] == "Exam"
    final = results[is_exam].groupby(key)["score"].mean().rename("exam")
    coursework = results[results["assessment_type"] == "TMA"]
    coursework = coursework.merge(final.reset_index()[key])
    wide, history = long_to_wide(coursework, key, "date", None, align="latest")
    background = read("studentInfo.csv.gz").drop(columns="final_result")
    frame = wide.join(final).reset_index().merge(background)
    X = frame.drop(columns=["exam", "id_student"])
    return Histories(X, frame["exam"], history, frame["id_student"], 10)


def generated(n_students):
    """Synthetic students, whose trend carries on to a degree that depends on their background."""
    frame = make_students(n_students)
    scores = [name for exam in synthetic.EXAMS for name in exam]
    X = frame[[*synthetic.BACKGROUND, "attendance", "missed_assignments", *scores]]
    return Histories(X, frame["final_score"], synthetic.EXAMS, frame["student_id"], 5)


_LOADERS = {
    "student-por": lambda: _plain("student-por-mark", ["G1", "G2"], 1),
    "student-mat": lambda: _plain("student-mat-mark", ["G1", "G2"], 1),
    "covenant": lambda: _plain("covenant-year-5", [f"year_{n}" for n in range(1, 5)], 0.25),
    "oulad": _oulad,
    "synthetic": lambda: generated(5000),
}


@cache
def histories(name):
    return _LOADERS[name]()
