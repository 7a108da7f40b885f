"""The column to predict: classes or numbers, their order, and bands cut from marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.spellings import usual_spellings
from edutree.encoding import Column, category_text
from edutree.encoding.columns import check_finite
from edutree.errors import InputError
from edutree.evaluation.models import Task
from edutree.wording import listed, number

# Each band's lowest mark by its name, the same as text ("F:0,C:60"), or bare cut-offs.
Bands: TypeAlias = str | Mapping[str, float] | Sequence[float]

_TASKS: dict[str, Task] = {
    "classes": "classes",
    "classification": "classes",
    "numbers": "numbers",
    "regression": "numbers",
}
_MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True)
class Target:
    """What is predicted: `classes`, lowest first if `ordered`, or numbers within `scale`.

    `bands` gives each class's lowest mark, if the classes were cut from a number. `whole` says
    that the numbers have no fractions.
    """

    name: str
    task: Task
    classes: tuple[Any, ...] = ()
    ordered: bool = False
    bands: dict[str, float] | None = None
    scale: tuple[float, float] | None = None
    whole: bool = False

    def positions(self, labels: Any) -> NDArray[np.intp]:
        """Where each label stands among the classes."""
        return np.asarray(pd.Index(self.classes).get_indexer(np.asarray(labels)), dtype=np.intp)

    def describe(self) -> str:
        """The task and the classes or the range, in words."""
        if self.scale:
            return f"numbers (regression) from {number(self.scale[0])} to {number(self.scale[1])}"
        order = ", from lowest to highest" if self.ordered else ""
        return f"{len(self.classes)} classes (classification){order}: {listed(self.classes, 12)}"


def read_target(
    values: pd.Series, task: str | None, bands: Bands | None, order: Sequence[Any]
) -> tuple[Target, pd.Series, list[Finding]]:
    """Describe a named column that has no gaps, and give its values as a model should get them."""
    name = str(values.name)
    if task is not None and task not in _TASKS:
        raise InputError(f"`task={task!r}` is not allowed; choose classification or regression.")
    wanted = _TASKS.get(task or "")
    if wanted == "numbers" and (bands is not None or order):
        raise InputError("`bands=` and `order=` make classes; leave out `task='regression'`.")
    if bands is not None:
        if order:
            raise InputError("Bands are already in the order of their marks; leave out `order=`.")
        lowest_marks = _lowest_marks(bands)
        return _classes(_cut(_numbers(values, "`bands=`"), lowest_marks), [], lowest_marks)
    if wanted == "numbers" or (not wanted and not order and _are_amounts(values)):
        marks = _numbers(values, "regression")
        if marks.min() == marks.max():
            raise _nothing_to_learn(name, number(marks.min()))
        scale = float(marks.min()), float(marks.max())
        return Target(name, "numbers", scale=scale, whole=not (marks % 1).any()), marks, []
    return _classes(values, order, None)


def _are_amounts(values: pd.Series) -> bool:
    if Column.of("", values).kind != "number":
        return False
    distinct = pd.unique(_numbers(values, "regression"))
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(values) / 3)
    return len(distinct) > 2 and not (few and (distinct == distinct.round()).all())


def _numbers(values: pd.Series, purpose: str) -> pd.Series:
    cells = values if values.dtype.kind in "biuf" else values.astype(object)
    marks = pd.to_numeric(cells, errors="coerce").astype(float)
    if len(bad := values[~np.isfinite(marks)]):
        raise InputError(
            f"The target {values.name!r} holds {str(bad.iloc[0])!r}, and {purpose} needs ordinary "
            "numbers; correct or empty such cells, or predict classes."
        )
    check_finite(str(values.name), marks.to_numpy())
    return marks


def _classes(
    values: pd.Series, order: Sequence[Any], bands: dict[str, float] | None
) -> tuple[Target, pd.Series, list[Finding]]:
    name = str(values.name)
    if not order and isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        order = list(values.cat.categories)
    labels, findings = _labels(values)
    counts = labels.value_counts()
    if len(counts) < 2:
        raise _nothing_to_learn(name, counts.index[0])
    if len(counts) > max(20, len(labels) / 2):
        raise InputError(
            f"The target {name!r} has {len(counts):,} different values in {len(labels):,} rows, "
            "too many to be classes. Choose another column or, if it holds marks, make every cell "
            "a number and use `task='regression'` or `bands=`."
        )
    classes = _in_order(name, counts.index.tolist(), order) if order else sorted(counts.index)
    if tiny := [label for label in classes if counts.get(label, SMALLEST_GROUP) < SMALLEST_GROUP]:
        text = (
            f"Fewer than {SMALLEST_GROUP} students have {name} = {listed(tiny)}: too few to learn "
            "from or to score. Merge small classes with their neighbours, or gather more rows."
        )
        findings.append(Finding("tiny_class", text, (name,), warning=True))
    if order:
        labels = labels.astype(pd.CategoricalDtype(classes, ordered=True))
    return Target(name, "classes", tuple(classes), bool(order), bands), labels, findings


def _labels(values: pd.Series) -> tuple[pd.Series, list[Finding]]:
    """Labels of one plain type: booleans, whole numbers or text."""
    codes, uniques = pd.factorize(values)
    plain = pd.Series(uniques.tolist())
    findings = []
    if plain.dtype.kind == "f" and (plain % 1 == 0).all():
        plain = plain.astype(np.int64)
    elif plain.dtype.kind not in "biu":
        texts = plain.map(category_text)
        spelt = usual_spellings(cells := texts.iloc[codes].reset_index(drop=True))
        if len(respelt := cells[cells != spelt].unique()):
            text = f"In {values.name!r}, {listed(respelt)} counted as the usual spelling."
            findings.append(Finding("spelling", text, (str(values.name),)))
        return spelt.set_axis(values.index).rename(values.name), findings
    return plain.iloc[codes].set_axis(values.index).rename(values.name), findings


def find_class(given: Any, classes: Sequence[Any]) -> Any:
    """The class that the user means, in any capitals, or None."""
    text = category_text(given).strip()
    exact = [label for label in classes if str(label) == text]
    alike = [label for label in classes if text.casefold() in (str(label).casefold(), f"{label}.0")]
    return (exact or alike or [None])[0]


def _in_order(name: str, present: list[Any], order: Sequence[Any]) -> list[Any]:
    found = [find_class(given, present) for given in order]
    classes = [label for label in found if label is not None]
    if unplaced := [label for label in present if classes.count(label) != 1]:
        raise InputError(
            f"`order=` must name each class of {name!r} once, from lowest to highest, which "
            f"{listed(order, 20)} does not do for {listed(unplaced)}."
        )
    # A grade that nobody got still stands between its neighbours.
    if isinstance(present[0], str):
        classes = [label or category_text(given) for label, given in zip(found, order, strict=True)]
    return list(dict.fromkeys(classes))


def _lowest_marks(bands: Bands) -> dict[str, float]:
    try:
        if isinstance(bands, Mapping):
            pairs = [(str(name), float(mark)) for name, mark in bands.items()]
        else:
            parts = _split_bands(bands) if isinstance(bands, str) else [("", c) for c in bands]
            pairs = [(name, float(mark)) for name, mark in parts]
    except (TypeError, ValueError):
        pairs = []
    pairs.sort(key=lambda pair: pair[1])
    if pairs and not any(name for name, _ in pairs):
        cuts = [number(mark, 8) for _, mark in pairs]
        between = [f"{low} to under {high}" for low, high in pairwise(cuts)]
        names = [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"]
        pairs = list(zip(names, [-np.inf, *(mark for _, mark in pairs)], strict=True))
    marks = dict(pairs)
    rising = all(low < high for low, high in pairwise(marks.values()))
    if len(marks) < max(2, len(pairs)) or "" in marks or not rising:
        raise InputError(
            f"`bands={bands!r}` is not understood. Give two or more bands, each with its own name "
            "and lowest mark, as in fail:0,pass:60,merit:85; or only the cut-offs, as in 60,85."
        )
    return marks


def _split_bands(text: str) -> list[tuple[str, Any]]:
    parts = [
        part.rpartition(":") for part in text.translate(str.maketrans("，：", ",:")).split(",")
    ]
    return [(name.strip(), mark) for name, _, mark in parts]


def _cut(marks: pd.Series, bands: dict[str, float]) -> pd.Series:
    edges = list(bands.values())
    if marks.min() < edges[0]:
        raise InputError(
            f"{marks.name!r} goes down to {number(marks.min())}, below the lowest band, which "
            f"starts at {number(edges[0])}. Give each band's lowest mark, as in fail:0,pass:60."
        )
    return pd.cut(marks, [*edges, np.inf], right=False, labels=list(bands))


def _nothing_to_learn(name: str, value: Any) -> InputError:
    return InputError(
        f"The target {name!r} has only one class or value, {str(value)!r}, so there is nothing to "
        "tell apart; give rows with at least two outcomes."
    )
