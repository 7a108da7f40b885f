"""Whether to go on with a new table at all, and which of its rows to doubt."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.roles import Names
from edutree.errors import InputError
from edutree.prediction.drift import find_unknown
from edutree.prediction.fitted import FittedStudy
from edutree.prediction.new_students import Classmates, NewStudents
from edutree.prediction.shifts import Rows, find_shifts
from edutree.wording import as_list, listed

NO_BETTER = "The model is not clearly better than guessing. Do not act on it."


def check(study: FittedStudy, data: Any, classmates: Classmates | None = None) -> list[Finding]:
    """How a new table differs from the one that the model learnt from."""
    students = NewStudents.of(data, study, classmates)
    return [*students.findings, *_examine(students, None)[0]]


def cautions_for(
    students: NewStudents, keep: Names, on_list: Rows | None = None
) -> tuple[list[Finding], NDArray[np.object_]]:
    """The findings and each row's caution; or an error if a scale has changed, which spoils all."""
    kept = {students.column(name, "keep") for name in as_list(keep)}
    findings, cautions = _examine(students, on_list)
    if rescaled := [f for f in findings if f.kind == "scale" and f.columns[0] not in kept]:
        names = [finding.columns[0] for finding in rescaled]
        others = f" The same goes for {listed(names[1:])}." if names[1:] else ""
        raise InputError(
            f"{rescaled[0]}{others} If the scale is the same, name the column in `keep=`."
        )
    if not students.study.assessment.beats_guessing:
        findings.insert(0, Finding("weak_model", NO_BETTER, warning=True))
    return findings, cautions


def _examine(
    students: NewStudents, on_list: Rows | None
) -> tuple[list[Finding], NDArray[np.object_]]:
    findings, cautions = find_unknown(students)
    rescaled = {finding.columns[0] for finding in findings if finding.kind == "scale"}
    shifts, doubts = find_shifts(students, {*rescaled, *students.classmates.unchecked}, on_list)
    # A column that has left its range has shifted too, which need not be said again.
    told = {finding.columns for finding in findings if finding.kind == "range"}
    findings += [f for f in shifts if not (f.kind == "shift" and f.columns in told)]
    return findings, np.where(cautions == "", doubts, cautions)
