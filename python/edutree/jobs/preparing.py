"""The first steps that `fit` and `compare` share."""

from collections.abc import Iterable, Sequence
from typing import Any

from edutree.checks.preparation import Prepared, Roles, named_frame, prepare
from edutree.errors import InputError
from edutree.evaluation.models import task_of
from edutree.neural.history import exam_columns, read_scores
from edutree.wording import as_list

_FEWEST_ROWS = 10


def prepare_to_learn(
    data: Any,
    target: str,
    models: Iterable[Any],
    history: Sequence[Sequence[str]] | None,
    latest: Any,
    roles: Roles,
    n_jobs: int | None,
) -> tuple[Prepared, list[list[str]]]:
    """The checked table, and each exam's score columns."""
    if latest is not None and roles.get("cohort") is None:
        raise InputError("`latest=` names a cohort; also give its column with `cohort=`.")
    exams = exam_columns(history) if history else []
    roles["keep"] = [*as_list(roles.get("keep")), *(name for exam in exams for name in exam)]
    if task_of(models) == "regression":
        roles["task"] = roles.get("task") or "regression"
    if exams:
        read_scores(named_frame(data), exams)
    prepared = prepare(data, target, n_jobs=n_jobs, **roles)
    if len(prepared.X) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(prepared.X)} rows have a value in {target!r}; a model needs at least "
            f"{_FEWEST_ROWS} to learn from and be tested on, and a few hundred to be of use."
        )
    return prepared, exams
