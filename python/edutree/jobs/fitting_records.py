"""`fit` on records: a tested model for each of several days."""

from collections.abc import Sequence
from typing import Any

from edutree.checks.findings import warn
from edutree.jobs.fitting import fit
from edutree.records.past import Past
from edutree.records.records import Records
from edutree.records.snapshot import Shown
from edutree.records.study import RecordsStudy
from edutree.runtime import check_number
from edutree.study.study import Study


def fit_records(
    records: Records,
    target: str,
    day: int | Sequence[int],
    *,
    figures: Shown = "relative",
    model: Any = "smooth-cascade",
    **options: Any,
) -> RecordsStudy:
    """Fit a model for each day on the finished classes, and test it on the latest of their cohorts.

    Parameters
    ----------
    records, target
        The records, and the roster's column to predict. It is empty for the present students.
    day
        One or more days from the start of a course.
    figures
        "relative" shows the models each student's percentiles in the class, "own" the student's
        own figures, and "both" both.
    model
        As in `fit`. Exact cuts in a percentile do not hold from one cohort to the next, so the
        default is smoother than that for a table.
    **options
        Those of `fit`. The ID and the cohort come from the records, `per` is the course by
        default, and `time_limit` is for all the days together.
    """
    past = Past(records, target, day, figures, options)
    warn(past.findings)
    shared: dict[str, Any] = {"model": model}
    if (seconds := options.get("time_limit")) is not None:
        shared["time_limit"] = check_number("time_limit", seconds, 0) / len(past.days)
    studies = {}
    for table in past.tables():
        study = studies[table.day] = fit(table.frame, past.target, **table.keywords | shared)
        if options.get("outcome") is None:
            shared.setdefault("outcome", _usual_outcome(study))
    return RecordsStudy(studies, past.kinds, past.per, (*records.findings, *past.findings))


def _usual_outcome(study: Study) -> str | None:
    """The one outcome that a study chose to judge. Days are only comparable on the same one."""
    lists = study.assessment.tables.get("lists")
    if lists is None or lists["outcome"].nunique() > 1:
        return None
    return str(lists["outcome"].iloc[0]).removeprefix(f"{study.target.name} ").removeprefix("= ")
