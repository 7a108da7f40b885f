"""The column to predict, as schools have it: marks to cut into bands, or labels to tidy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.spellings import usual_spellings
from edutree.errors import InputError
from edutree.evaluation.target import (
    TASKS,
    Target,
    finite_numbers,
    infer_task,
    make_target,
    plain_labels,
)
from edutree.runtime import check_choice
from edutree.wording import listed, number

# Each band's lowest mark by its name, the same as text ("F:0,C:60"), or bare cut-offs.
Bands: TypeAlias = str | Mapping[str, float] | Sequence[float]

# More classes than this, in over half as many rows, are IDs, names or marks with a stray word.
_MOST_RARE_CLASSES = 20


def read_target(
    values: pd.Series, task: Any, bands: Bands | None, order: Sequence[Any]
) -> tuple[Target, pd.Series, list[Finding]]:
    """`make_target` for a column as schools have it: cut into bands, or spelt in several ways."""
    check_choice("task", task, (None, *TASKS))
    marks = None
    if bands is not None:
        if order or task == "regression":
            raise InputError(
                "`bands=` makes classes, ordered by their marks; leave out `order=` and `task=`."
            )
        marks = _lowest_marks(bands)
        values = _cut(finite_numbers(values, "`bands=`"), marks)
    task = task or ("classification" if order else infer_task(values))
    if task == "regression":
        return *make_target(values, task, order), []
    labels, findings = _respelt(values)
    _refuse_unlike_classes(labels)
    target, y = make_target(labels, task, order)
    return replace(target, bands=marks), y, [*findings, *_tiny_classes(y, target)]


def _respelt(values: pd.Series) -> tuple[pd.Series, list[Finding]]:
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        return values, []
    labels = plain_labels(values)
    if (spelt := usual_spellings(labels)) is labels:
        return labels, []
    changed = listed(labels[labels != spelt].unique())
    text = f"In {values.name!r}, {changed} counted as the usual spelling."
    return spelt, [Finding("spelling", text, (str(values.name),))]


def _refuse_unlike_classes(labels: pd.Series) -> None:
    if (count := labels.nunique()) > max(_MOST_RARE_CLASSES, len(labels) / 2):
        raise InputError(
            f"The target {labels.name!r} has {count:,} different values in {len(labels):,} rows, "
            "too many to be classes. Choose another column or, if it holds marks, make every cell "
            "a number and use `task='regression'` or `bands=`."
        )


def _tiny_classes(y: pd.Series, target: Target) -> list[Finding]:
    counts = y.value_counts().to_dict()
    if not (tiny := [label for label in target.classes if 0 < counts[label] < SMALLEST_GROUP]):
        return []
    text = (
        f"Fewer than {SMALLEST_GROUP} students have {target.name} = {listed(tiny)}: too few to "
        "learn from or to score. Merge small classes with their neighbours, or gather more rows."
    )
    return [Finding("tiny_class", text, (target.name,), warning=True)]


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
