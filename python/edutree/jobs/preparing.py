"""The first steps that `fit` and `compare` share."""

from collections.abc import Iterable, Sequence
from typing import Any

from edutree.checks.preparation import Prepared, check_table, to_learn_from
from edutree.checks.roles import ColumnRoles, Roles
from edutree.checks.table import named_frame
from edutree.errors import InputError
from edutree.evaluation.models import task_of
from edutree.neural.history import exam_columns, read_scores
from edutree.wording import as_list

# Five folds, each with two rows to test on.
_FEWEST_ROWS = 10


def prepare_to_learn(
    data: Any,
    target: str,
    models: Iterable[Any],
    history: Sequence[Sequence[str]] | None,
    roles: Roles,
    n_jobs: int | None,
    *,
    outcome: Any = None,
) -> tuple[Prepared, list[list[str]]]:
    """The checked table, and each exam's score columns, which the checks never leave out.

    The classes in `outcome` keep their names, however few students have them.
    """
    table, roles = named_frame(data), roles.copy()
    exams = exam_columns(history) if history else []
    if task_of(models) == "regression":
        roles["task"] = roles.get("task") or "regression"
    if exams:
        read_scores(table, exams)
    classes = [outcome, *outcome.split(",")] if isinstance(outcome, str) else as_list(outcome)
    scores = [name for exam in exams for name in exam]
    column_roles = ColumnRoles.of(
        table.columns, target, roles, data=data, required=scores, named_classes=classes
    )
    prepared = to_learn_from(check_table(table, column_roles, n_jobs))
    if len(prepared.X) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(prepared.X)} rows have a value in {target!r}; a model needs at least "
            f"{_FEWEST_ROWS} to learn from and be tested on, and a few hundred to be of use."
        )
    return prepared, exams
