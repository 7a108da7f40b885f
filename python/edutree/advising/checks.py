"""What in a table's columns would spoil a model."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.advising.findings import Finding
from edutree.advising.identifiers import IdKind, id_kind, looks_like_codes
from edutree.advising.leaks import leak
from edutree.advising.wording import listed
from edutree.encoding import GAP, Column
from edutree.encoding.columns import check_finite

_ROWS_FOR_LEAKS = 5_000
# The kinds of column that are left out, with the word for each in a list of columns.
LEFT_OUT = {"constant": "never varies", "identifier": "identifier", "copy": "copy of the target"}
_TEXTS = {
    "constant": "Left out {}: empty, or the same in every row.",
    "identifier": "Left out {}: like an ID, a name or a row number, from which a model learns "
    "nothing that holds for new students. --keep overrides this.",
    "copy": "Left out {}: a copy of the target, or tied to it by an exact rule. --keep overrides "
    "this.",
    "nearly": "The target is nearly given away (a likely leak) by {}. What is not known at the "
    "time of predicting makes the scores far too good: leave it out with --drop.",
    "codes": "The whole numbers in {} look like category codes, but are used as amounts. If they "
    "are codes, name those columns in --categorical.",
}


@dataclass(frozen=True)
class ColumnChecks:
    """The findings, why each spoilt column is left out, and the ID-like columns, best first."""

    findings: list[Finding]
    left_out: dict[str, str]
    identifiers: dict[str, IdKind]


def check_columns(X: pd.DataFrame, targets: list[pd.Series], keep: Collection[str]) -> ColumnChecks:
    """Check each column against the target, which comes in each of its forms (mark and band).

    Columns in `keep` are never left out.
    """
    sample = np.random.default_rng(0).permutation(len(X))[:_ROWS_FOR_LEAKS]
    forms = [_as_floats(target.iloc[sample]) for target in targets]
    found: dict[str, list[str]] = defaultdict(list)
    identifiers = {}
    for name, cells in X.items():
        column, values = read_column(cells)
        if name not in keep and _is_constant(values):
            found["constant"].append(name)
        elif name not in keep and (kind := id_kind(column, values)):
            found["identifier"].append(name)
            identifiers[name] = kind
        elif leaks := {leak(values[sample], column.kind == "category", *f) for f in forms} - {None}:
            found["copy" if "copy" in leaks and name not in keep else "nearly"].append(name)
        elif looks_like_codes(column, values):
            found["codes"].append(name)
    findings = [
        Finding(kind, text.format(listed(found[kind], 12)), tuple(found[kind]), kind == "nearly")
        for kind, text in _TEXTS.items()
        if found[kind]
    ]
    left_out = {name: why for kind, why in LEFT_OUT.items() for name in found[kind]}
    best_first = sorted(identifiers.items(), key=lambda pair: -pair[1])
    return ColumnChecks(findings, left_out, dict(best_first))


def read_column(cells: pd.Series) -> tuple[Column, NDArray[np.float64]]:
    """A column's name and kind, and its numbers or category codes with NaN in the gaps."""
    name = str(cells.name)
    if pd.api.types.infer_dtype(cells) == "string":
        # Listing the categories of a million IDs would take seconds.
        column = Column(name, "category")
        return column, with_nan_gaps(column, pd.factorize(cells)[0])
    column = Column.of(name, cells)
    values = with_nan_gaps(column, column.read(cells))
    check_finite(name, values)
    return column, values


def with_nan_gaps(column: Column, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """What `Column.read` gave, as floats with NaN in the gaps, also for categories."""
    return np.where(values == GAP, np.nan, values) if column.kind == "category" else values


def _is_constant(values: NDArray[np.float64]) -> bool:
    # A column of ticks and empty cells does vary.
    return bool(np.isnan(values).all() or (values == values[0]).all())


def _as_floats(target: pd.Series) -> tuple[NDArray[np.float64], bool]:
    are_classes = target.dtype.kind != "f"
    return np.asarray(pd.factorize(target)[0] if are_classes else target, float), are_classes
