"""The column to predict, as schools have it: marks to cut into bands, or labels with blanks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from edutree.checks.bands import cut, lowest_marks
from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP, students_by_value
from edutree.checks.roles import Bands
from edutree.checks.spellings import is_plain_answer, usual_spellings
from edutree.checks.table import CheckedTable, holds_text
from edutree.errors import InputError
from edutree.evaluation.target import (
    TASKS,
    Target,
    Task,
    find_class,
    finite_numbers,
    infer_task,
    make_target,
    plain_labels,
)
from edutree.runtime import check_choice
from edutree.wording import counted, listed

# More classes than this, in over half as many rows, are IDs, names or marks with a stray word.
_MOST_RARE_CLASSES = 20
# In a small table every class is small. One that this share of students have is an outcome that
# the user must be able to name, and not a remark on somebody.
_SHARE_OF_AN_OUTCOME = 0.05


def drop_rows_without_target(checked: CheckedTable) -> CheckedTable:
    """Leave out the rows that there is nothing to learn from."""
    if (name := checked.roles.target) is None:
        return checked
    cells = checked.table[name]
    known = cells.notna()
    if cells.dtype.kind == "O":
        known &= cells.astype(str).str.strip() != ""
    if not known.any():
        raise InputError(
            f"The target {name!r} is empty. Learn from a file of past students, whose outcome is "
            "known, and then give this one to `edutree predict`."
        )
    if known.all():
        return checked
    text = f"Left out {counted(int((~known).sum()), 'row')} without a target value in {{}}."
    return checked.changed(table=checked.table[known]).noting("no_target", text, [name])


def read_target(checked: CheckedTable) -> CheckedTable:
    """Tell the task and the classes, and give the target the form in which a model gets it."""
    roles = checked.roles
    if roles.target is None:
        return checked
    values, task = checked.table[roles.target], roles.task
    if task is None and roles.target in roles.categorical:
        task = "classification"
    target, y = target_of(values, task, roles.bands, roles.order)
    findings: list[Finding] = []
    if target.classes:
        y, findings = _with_tiny_classes_checked(checked, y)
        if not target.ordered:
            target, y = make_target(y, "classification")
    return checked.changed(target=target, y=y).adding(*findings)


def target_of(
    values: pd.Series, task: Task | None, bands: Bands | None, order: Sequence[Any] = ()
) -> tuple[Target, pd.Series]:
    """`make_target`, with marks cut into `bands` and the task told from the values."""
    check_choice("task", task, (None, *TASKS))
    marks = None
    if bands is not None:
        if order or task == "regression":
            raise InputError(
                "`bands=` makes classes, ordered by their marks; leave out `order=` and `task=`."
            )
        marks = lowest_marks(bands)
        values = cut(finite_numbers(values, "`bands=`"), marks)
    task = task or ("classification" if order else infer_task(values))
    if task == "classification":
        _refuse_unlike_classes(values)
    target, y = make_target(usual_spellings(values), task, order)
    return replace(target, bands=marks), y


def _refuse_unlike_classes(labels: pd.Series) -> None:
    if (count := labels.nunique()) > max(_MOST_RARE_CLASSES, len(labels) / 2):
        raise InputError(
            f"The target {labels.name!r} has {count:,} different values in {len(labels):,} rows, "
            "too many to be classes. Choose another column or, if it holds marks, make every cell "
            "a number and use `task='regression'` or `bands=`."
        )


def _with_tiny_classes_checked(
    checked: CheckedTable, values: pd.Series
) -> tuple[pd.Series, list[Finding]]:
    """Warn of classes with too few students, and number those whose names could be private."""
    name, labels = str(values.name), plain_labels(values)
    counts = students_by_value(labels, checked.students)
    private = _private_classes(checked, counts) if holds_text(values) else []
    numbered = {label: f"rare class {nth}" for nth, label in enumerate(private, 1)}
    if numbered:
        values = labels.replace(numbered)
    if not (tiny := sorted(counts.index[counts < SMALLEST_GROUP].union(private))):
        return values, []
    text = (
        f"Fewer than {SMALLEST_GROUP} students have {name} = "
        f"{listed(numbered.get(label, label) for label in tiny)}: too few to learn from or to "
        "score. Merge small classes with their neighbours, or gather more rows."
    )
    if numbered:
        text += (
            " Rare classes are numbered in alphabetical order, so that no model file or report "
            "quotes them; `min_frequency=1` keeps their names."
        )
    return values, [Finding("tiny_class", text, (name,), warning=True)]


def _private_classes(checked: CheckedTable, counts: pd.Series) -> list[str]:
    """The rare text labels that the user has not typed. Of two classes, both are the question."""
    if len(counts) <= 2:
        return []
    least = min(checked.roles.min_frequency, _SHARE_OF_AN_OUTCOME * counts.sum())
    typed = {find_class(given, list(counts.index)) for given in checked.roles.named_classes}
    rare = (label for label in counts.index[counts < least] if isinstance(label, str))
    # Grades such as 2|1 and 3rd begin with a digit.
    return sorted(
        label
        for label in rare
        if label not in typed
        and not is_plain_answer(label)
        and not (label[:1].isdigit() and len(label) <= 3)
    )
