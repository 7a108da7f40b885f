"""`predict`: a row for each new student, with how sure the prediction is."""

from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.findings import warn
from edutree.checks.roles import Names
from edutree.prediction.cautions import cautions_for
from edutree.prediction.fitted import FittedStudy
from edutree.prediction.new_students import Classmates, NewStudents
from edutree.prediction.uncertainty import ClassUncertainty, ScoreUncertainty
from edutree.wording import as_list


def predict(
    study: FittedStudy,
    data: Any,
    *,
    include: Names = None,
    keep: Names = None,
    classmates: Classmates | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """A row for each student, under the same index: the ID, `prediction` and how sure that is.

    Classes have `p_<class>`, the `plausible` classes, and `review`, which is true where there are
    several. Numbers have an interval from `low` to `high`. `caution` says why not to trust a row.
    `attrs["findings"]` holds the result of `check`, and each warning in it is also raised as a
    `DataWarning`.

    Parameters
    ----------
    data
        A pandas or polars frame with the study's predictors.
    include
        Columns to copy to the result.
    keep
        Columns to use whatever the checks say. Otherwise a changed scale is an `InputError`.
    classmates
        For a snapshot of records: who is compared with whom.
    n_jobs
        Threads to use; by default as many as the model was fitted with.
    """
    students = NewStudents.of(data, study, classmates, n_jobs)
    findings, cautions = cautions_for(students, keep)
    results = _scores(students) if study.target.scale else _classes(students)
    frame = students.labelled(
        results | {"caution": cautions}, slice(None), as_list(include), findings
    )
    warn(frame.attrs["findings"])
    return frame


def _scores(students: NewStudents) -> dict[str, Any]:
    study, predictions = students.study, students.predictions
    assert study.target.scale and isinstance(study.uncertainty, ScoreUncertainty)
    low, high = study.uncertainty.interval(predictions, study.target.scale)
    return {"prediction": predictions.predicted, "low": low, "high": high}


def _classes(students: NewStudents) -> dict[str, Any]:
    study, predictions = students.study, students.predictions
    classes = study.target.classes
    assert isinstance(study.uncertainty, ClassUncertainty)
    sets = study.uncertainty.plausible(predictions, students.values)
    # Few sets occur, so each is put in words once.
    keys = np.packbits(sets, axis=1)
    _, first, which = np.unique(
        keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    words = [" or ".join(str(classes[n]) for n in np.flatnonzero(sets[row])) for row in first]
    return {
        "prediction": pd.Index(classes).take(predictions.predicted).array,
        **{f"p_{c}": p for c, p in zip(classes, predictions.probabilities.T, strict=True)},
        "review": sets.sum(axis=1) > 1,
        "plausible": pd.Index(words).take(which).array,
    }
