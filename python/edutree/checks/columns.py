"""What in a table's columns would spoil a model."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.identifiers import IdKind, id_kind, looks_like_codes
from edutree.checks.leaks import leak
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.encoding import Column
from edutree.encoding.columns import check_finite
from edutree.runtime import map_long
from edutree.wording import listed

_ROWS_FOR_LEAKS = 5_000
# The kinds of column that are left out, with the word for each in a list of columns.
LEFT_OUT = {"constant": "never varies", "identifier": "identifier", "copy": "copy of the target"}
_TEXTS = {
    "constant": "Left out {}: empty, or the same in every row.",
    "identifier": "Left out {}: like an ID, a name or a row number, from which a model learns "
    "nothing that holds for new students. `keep=` overrides this.",
    "copy": "Left out {}: a copy of the target, or tied to it by an exact rule. `keep=` overrides "
    "this.",
    "nearly": "The target is nearly given away (a likely leak) by {}. What is not known at the "
    "time of predicting makes the scores far too good: leave it out with `drop=`.",
    "codes": "The whole numbers in {} look like category codes, but are used as amounts. If they "
    "are codes, name those columns in `categorical=`.",
}


@dataclass(frozen=True)
class ColumnChecks:
    """The findings, why each spoilt column is left out, and the ID column."""

    findings: list[Finding]
    left_out: dict[str, str]
    id_column: str | None


def check_columns(
    X: pd.DataFrame,
    targets: list[pd.Series],
    keep: Collection[str],
    ids: pd.Series | None = None,
    *,
    n_jobs: int | None = None,
) -> ColumnChecks:
    """Check each column against the target, which comes in each of its forms (mark and band).

    Columns in `keep` are never left out. Without `ids`, the likeliest ID-like column is the ID.
    """
    sample = np.random.default_rng(0).permutation(len(X))[:_ROWS_FOR_LEAKS]
    forms = [_as_floats(target.iloc[sample]) for target in targets]

    def fault(name: str, cells: pd.Series) -> str | IdKind | None:
        column, values = read_column(cells)
        if name not in keep and _is_constant(values):
            return "constant"
        if name not in keep and (kind := id_kind(column, values, cells)):
            return kind
        if leaks := {leak(values[sample], column.kind == "category", *f) for f in forms} - {None}:
            return "copy" if "copy" in leaks and name not in keep else "nearly"
        return "codes" if looks_like_codes(column, values) else None

    found: dict[str, list[str]] = defaultdict(list)
    identifiers = {}
    faults = map_long(fault, len(X), X.columns, (cells for _, cells in X.items()), n_jobs=n_jobs)
    for name, kind in zip(X.columns, faults, strict=True):
        if isinstance(kind, IdKind):
            found["identifier"].append(name)
            identifiers[name] = kind
        elif kind:
            found[kind].append(name)
    if ids is None and (likeliest := _likeliest_id(X, identifiers)) is not None:
        ids = X[likeliest]
    if ids is not None:
        seen = {*keep, *found["constant"], *found["identifier"]}
        names = _names_of_students(X.drop(columns=X.columns.intersection(list(seen))), ids)
        found = defaultdict(list, {k: [n for n in v if n not in names] for k, v in found.items()})
        found["identifier"] += names
    findings = [
        Finding(kind, text.format(listed(found[kind], 12)), tuple(found[kind]), kind == "nearly")
        for kind, text in _TEXTS.items()
        if found[kind]
    ]
    left_out = {name: why for kind, why in LEFT_OUT.items() for name in found[kind]}
    return ColumnChecks(findings, left_out, None if ids is None else str(ids.name))


def _likeliest_id(X: pd.DataFrame, identifiers: dict[str, IdKind]) -> str | None:
    # A row number that starts again on each sheet does not tell students apart.
    usable = [n for n, kind in identifiers.items() if kind > IdKind.ROW_NUMBER or X[n].is_unique]
    usable = [n for n in usable if identifiers[n] == IdKind.STUDENT or X[n].count() > len(X) / 2]
    if len(usable) == 1:
        return usable[0]
    return min(usable, key=lambda n: (-identifiers[n], -X[n].nunique()), default=None)


def _names_of_students(X: pd.DataFrame, ids: pd.Series) -> list[str]:
    """Text columns that are seen to be like an ID once each student has only one row."""
    first = ~ids.duplicated().to_numpy()
    if first.all() or first.sum() < SMALLEST_GROUP:
        return []
    columns = (read_column(cells) for _, cells in X[first].items())
    return [
        column.name
        for column, values in columns
        if column.kind == "category"
        and np.count_nonzero(~np.isnan(values)) >= SMALLEST_GROUP
        and id_kind(column, values, X[column.name])
        and X[column.name].nunique() <= first.sum()
    ]


def read_column(cells: pd.Series) -> tuple[Column, NDArray[np.float64]]:
    """A column's name and kind, and its numbers or category codes with NaN in the gaps."""
    name = str(cells.name)
    if pd.api.types.infer_dtype(cells) == "string":
        # Listing the categories of a million IDs would take seconds.
        column = Column(name, "category")
        return column, column.as_floats(pd.factorize(cells)[0])
    column = Column.of(name, cells)
    values = column.as_floats(column.read(cells))
    check_finite(name, values)
    return column, values


def _is_constant(values: NDArray[np.float64]) -> bool:
    # A column of ticks and empty cells does vary.
    return bool(np.isnan(values).all() or (values == values[0]).all())


def _as_floats(target: pd.Series) -> tuple[NDArray[np.float64], bool]:
    are_classes = target.dtype.kind != "f"
    return np.asarray(pd.factorize(target)[0] if are_classes else target, float), are_classes
