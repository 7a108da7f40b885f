"""Rows that must stay on one side of a split: one student's, and copies of one record."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.splits import group_codes
from edutree.wording import counted

_ROWS_FOR_CHANCE = 5_000


def repeated_rows(
    X: pd.DataFrame, y: pd.Series, ids: pd.Series | None
) -> tuple[NDArray[np.intp] | None, list[Finding]]:
    """A group number for each row, or None if every row stands alone."""
    groupings, findings = [], []
    together = "stay on one side of every random split, so that they cannot flatter the scores"
    if ids is not None and (repeats := _repeats(students := group_codes(ids, len(ids)))):
        groupings.append(students)
        text = f"{ids.name!r} repeats in {counted(repeats, 'row')}. A student's rows {together}."
        findings.append(Finding("repeated_id", text, (str(ids.name),)))
    records = pd.factorize(pd.util.hash_pandas_object(pd.concat([X, y], axis=1), index=False))[0]
    if repeats := _repeats(records):
        text = f"Found {counted(repeats, 'duplicate row')}, equal in all columns used. "
        if _alike_by_chance(X) * 4 > repeats / len(X):
            text += "With so few different values, that is to be expected."
        else:
            groupings.append(records)
            text += f"Copies {together}; remove any that were entered twice."
        findings.append(Finding("duplicates", text))
    return _merge(groupings) if groupings else None, findings


def _repeats(codes: NDArray[np.intp]) -> int:
    return len(codes) - int(codes.max()) - 1


def _alike_by_chance(X: pd.DataFrame) -> float:
    """The share of rows expected to equal an earlier one, if the columns were independent."""
    sample = X.iloc[:: max(1, len(X) // _ROWS_FOR_CHANCE)]
    shares = (cells.value_counts(normalize=True, dropna=False) for _, cells in sample.items())
    matches = len(X) * np.prod([(share**2).sum() for share in shares])
    return float(1 + np.expm1(-matches) / matches) if matches else 0.0


def _merge(groupings: list[NDArray[np.intp]]) -> NDArray[np.intp]:
    if len(groupings) == 1:
        return groupings[0]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    students, records = groupings
    size = len(students)
    links = coo_array((np.ones(size), (students, size + records)), shape=(2 * size, 2 * size))
    return np.asarray(connected_components(links, directed=False)[1][students], dtype=np.intp)
