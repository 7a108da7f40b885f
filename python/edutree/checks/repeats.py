"""Rows that must stay on one side of a split: one student's, and copies of one record.

A row's target never decides its group. If it did, equal rows with other outcomes would land on the
other side of the split, and a model would be tested on just the opposite of what it learnt.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.table import CheckedTable
from edutree.wording import counted

Codes = NDArray[np.intp]

_ROWS_FOR_CHANCE = 5_000
# Columns go together, so chance makes several times as many equal rows as independent ones would.
_CHANCE_MARGIN = 4
# Copies always share their target, and students who are merely alike differ nearly as often as any
# two. These are the most disagreement, as a share of that, at which equal rows count as copies:
# surely; and, if no ID says otherwise, probably with some chance twins among them.
_ONLY_COPIES, _MOSTLY_COPIES = 0.1, 0.5
_LUCK = 1e-6
# A record is entered twice or three times. Larger sets are the cells of a coarse table.
_USUAL_COPIES = 4
# Even among copies, a set with this share of the table is a common case, such as an empty record.
_COMMON_CASE, _FEWEST_IN_A_COMMON_CASE = 0.02, 20


def repeated_rows(checked: CheckedTable, y: pd.Series) -> tuple[Codes | None, list[Finding]]:
    """A group number for each row, or None if every row stands alone."""
    groupings, findings, id_column = [], [], checked.roles.id
    together = "stay on one side of every random split, so that they cannot flatter the scores"
    if repeats := _repeats(checked.students):
        groupings.append(checked.students)
        text = f"{id_column!r} repeats in {counted(repeats, 'row')}. A student's rows {together}."
        findings.append(Finding("repeated_id", text, (str(id_column),)))
    described = checked.table[[*checked.predictors, *checked.roles.audit]]
    records = pd.factorize(pd.util.hash_pandas_object(described, index=False))[0]
    # One student's equal rows are together already, and say nothing about the others.
    once = np.ones(len(records), dtype=bool)
    if repeats:
        once = (
            ~pd.DataFrame({"student": checked.students, "record": records}).duplicated().to_numpy()
        )
    if _are_copies(described[once], records[once], y[once], has_ids=id_column is not None):
        common = max(_FEWEST_IN_A_COMMON_CASE, _COMMON_CASE * len(records))
        alone = np.bincount(records)[records] > common
        copies = pd.factorize(np.where(alone, -1 - np.arange(len(records)), records))[0]
        if repeats := _repeats(copies):
            groupings.append(copies)
            text = (
                f"Found {counted(repeats, 'duplicate row')}, equal in all columns used and more "
                f"alike than chance would make them. Copies {together}."
            )
            findings.append(Finding("duplicates", text))
    return _merge(groupings) if groupings else None, findings


def _repeats(codes: Codes) -> int:
    return len(codes) - int(codes.max()) - 1


def _are_copies(X: pd.DataFrame, records: Codes, y: pd.Series, *, has_ids: bool) -> bool:
    """Whether the table's equal rows are, as a whole, copies and not students who are alike."""
    if not (repeats := _repeats(records)):
        return False
    sizes = np.bincount(records)
    outcomes = pd.factorize(y)[0]
    disagreement = _disagreement(records, sizes, outcomes)
    in_small_sets = np.median(sizes[sizes > 1]) <= _USUAL_COPIES
    if _alike_by_chance(X) * _CHANCE_MARGIN > repeats / len(X):
        # Chance explains the number of equal rows, unless the table is there twice.
        doubled = (sizes > 1).all() and in_small_sets
        return bool(doubled and disagreement <= _MOSTLY_COPIES)
    if has_ids:
        # Different IDs are different students, unless luck cannot explain that all of them agree.
        return bool(disagreement <= _ONLY_COPIES and _agreement(outcomes) ** repeats < _LUCK)
    return disagreement <= (_MOSTLY_COPIES if in_small_sets else _ONLY_COPIES)


def _disagreement(records: Codes, sizes: Codes, outcomes: Codes) -> float:
    """How often two equal rows differ in the target, as a share of how often any two rows do."""
    n_outcomes = outcomes.max() + 1
    pairs, counts = np.unique(records * n_outcomes + outcomes, return_counts=True)
    agreeing = np.bincount(pairs // n_outcomes, counts * (counts - 1.0))
    repeated = sizes > 1
    within = 1 - np.mean(agreeing[repeated] / (sizes * (sizes - 1.0))[repeated])
    return float(within / (1 - _agreement(outcomes) or 1.0))


def _agreement(outcomes: Codes) -> float:
    """How often any two rows have the same target."""
    return float(np.sum((np.bincount(outcomes) / len(outcomes)) ** 2))


def _alike_by_chance(X: pd.DataFrame) -> float:
    """The share of rows expected to equal an earlier one, if the columns were independent."""
    sample = X.iloc[:: max(1, len(X) // _ROWS_FOR_CHANCE)]
    shares = (cells.value_counts(normalize=True, dropna=False) for _, cells in sample.items())
    matches = len(X) * np.prod([(share**2).sum() for share in shares])
    return float(1 + np.expm1(-matches) / matches) if matches else 0.0


def _merge(groupings: list[Codes]) -> Codes:
    if len(groupings) == 1:
        return groupings[0]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    students, records = groupings
    size = len(students)
    links = coo_array((np.ones(size), (students, size + records)), shape=(2 * size, 2 * size))
    return np.asarray(connected_components(links, directed=False)[1][students], dtype=np.intp)
