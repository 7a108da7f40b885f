"""What is predicted: the task, and the classes with their order or the range of the numbers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import Column, category_text
from edutree.encoding.columns import check_finite
from edutree.errors import InputError
from edutree.wording import listed, number

Task: TypeAlias = Literal["classification", "regression"]

TASKS: tuple[Task, ...] = ("classification", "regression")
# Grades and ratings have up to ten whole values; marks and counts have more.
_MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True)
class Target:
    """What is predicted: `classes`, lowest first if `ordered`, or numbers within `scale`.

    `bands` gives each class's lowest mark, if the classes were cut from a number. `whole` says
    that the numbers have no fractions.
    """

    name: str
    classes: tuple[Any, ...] = ()
    ordered: bool = False
    bands: dict[str, float] | None = None
    scale: tuple[float, float] | None = None
    whole: bool = False

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def positions(self, labels: Any) -> NDArray[np.intp]:
        """Where each label stands among the classes, or -1 if it is none of them."""
        return np.asarray(pd.Index(self.classes).get_indexer(np.ravel(labels)), dtype=np.intp)

    def encode(self, y: Any) -> NDArray[Any]:
        """Values of the target as floats, or as positions among the classes."""
        return self.positions(y) if self.classes else np.asarray(y, dtype=np.float64)

    def describe(self) -> str:
        """The task and the classes or the range, in words."""
        if self.scale:
            return f"numbers (regression) from {number(self.scale[0])} to {number(self.scale[1])}"
        order = ", from lowest to highest" if self.ordered else ""
        return f"{len(self.classes)} classes (classification){order}: {listed(self.classes, 12)}"


def infer_task(values: pd.Series) -> Task:
    """Regression for numbers, unless there are only two, or a few whole ones that each repeat."""
    if Column.of("", values).kind != "number":
        return "classification"
    distinct = pd.unique(finite_numbers(values, "regression"))
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(values) / 3)
    are_classes = len(distinct) <= 2 or (few and (distinct == distinct.round()).all())
    return "classification" if are_classes else "regression"


def make_target(
    values: pd.Series, task: Task, order: Sequence[Any] = ()
) -> tuple[Target, pd.Series]:
    """Describe a named column without missing values, and give it as a model should get it.

    That is floats, plain labels, or an ordered categorical.
    """
    name = str(values.name)
    if task == "regression":
        if len(order):
            raise InputError("`order=` is for classes; leave it out, or `task='regression'`.")
        marks = finite_numbers(values, "regression")
        if marks.min() == marks.max():
            raise _nothing_to_learn(name, number(marks.min()))
        scale = float(marks.min()), float(marks.max())
        return Target(name, scale=scale, whole=not (marks % 1).any()), marks
    if not len(order) and isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        order = list(values.cat.categories)
    labels = plain_labels(values)
    present = labels.unique().tolist()
    if len(present) < 2:
        raise _nothing_to_learn(name, present[0])
    if not len(order):
        return Target(name, tuple(sorted(present))), labels
    classes = _in_order(name, present, order)
    ordered = labels.astype(pd.CategoricalDtype(classes, ordered=True))
    return Target(name, tuple(classes), ordered=True), ordered


def finite_numbers(values: pd.Series, purpose: str) -> pd.Series:
    """The target as floats. `purpose` says in an error what needs them."""
    cells = values if values.dtype.kind in "biuf" else values.astype(object)
    marks = pd.to_numeric(cells, errors="coerce").astype(float)
    if len(bad := values[~np.isfinite(marks)]):
        raise InputError(
            f"The target {values.name!r} holds {str(bad.iloc[0])!r}, and {purpose} needs ordinary "
            "numbers; correct or empty such cells, or predict classes."
        )
    check_finite(str(values.name), marks.to_numpy())
    return marks


def plain_labels(values: pd.Series) -> pd.Series:
    """Labels of one plain type: booleans, whole numbers or text."""
    codes, uniques = pd.factorize(values)
    plain = pd.Series(uniques.tolist())
    if plain.dtype.kind == "f" and (plain % 1 == 0).all():
        plain = plain.astype(np.int64)
    elif plain.dtype.kind not in "biu":
        plain = plain.map(category_text)
    return plain.iloc[codes].set_axis(values.index).rename(values.name)


def find_class(given: Any, classes: Sequence[Any]) -> Any:
    """The class that the user means, in any capitals, or None."""
    text = category_text(given).strip()
    exact = [label for label in classes if str(label) in (str(given), text)]
    alike = [label for label in classes if text.casefold() in (str(label).casefold(), f"{label}.0")]
    return (exact or alike or [None])[0]


def _in_order(name: str, present: list[Any], order: Sequence[Any]) -> list[Any]:
    found = [find_class(given, present) for given in order]
    if unplaced := [label for label in present if found.count(label) != 1]:
        raise InputError(
            f"`order=` must name each class of {name!r} once, from lowest to highest, which "
            f"{listed(order, 20)} does not do for {listed(unplaced)}."
        )
    classes = []
    for label, given in zip(found, order, strict=True):
        # A grade that nobody got still stands between its neighbours, if it is of their type.
        with suppress(ValueError):
            classes.append(type(present[0])(category_text(given)) if label is None else label)
    return list(dict.fromkeys(classes))


def _nothing_to_learn(name: str, value: Any) -> InputError:
    return InputError(
        f"The target {name!r} has only one class or value, {str(value)!r}, so there is nothing to "
        "tell apart; give rows with at least two outcomes."
    )
