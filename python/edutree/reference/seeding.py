"""The published choice of first centres for K-means."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from edutree.errors import InputError
from edutree.reference.inputs import as_rows, is_missing

Row = Sequence[float]


def seed_centroids(X: Any, k: int, *, n_jobs: int | None = None) -> list[int]:
    """The row numbers of `k` centres, or of fewer if `X` has fewer distinct rows."""
    X = [list(row) for row in as_rows(X)]
    if any(is_missing(value) or not isfinite(value) for row in X for value in row):
        raise InputError("X holds a missing value or an infinity; fill or drop those rows.")
    origin = _mean(X)
    centres = [min(range(len(X)), key=lambda n: _squared_distance(X[n], origin))]
    while len(centres) < k:
        chosen = [X[n] for n in centres]
        if len(centres) > 1:
            origin = _mean(chosen)
        others = [n for n, row in enumerate(X) if row not in chosen]
        if not others:
            break
        centres.append(max(others, key=lambda n: _squared_distance(X[n], origin)))
    return centres


# These add in plain loops: `sum` rounds differently from Python 3.12 on, which would move ties.
def _mean(rows: Sequence[Row]) -> Row:
    totals = [0.0] * len(rows[0])
    for row in rows:
        for column, value in enumerate(row):
            totals[column] += value
    return [total / len(rows) for total in totals]


def _squared_distance(row: Row, point: Row) -> float:
    total = 0.0
    for value, centre in zip(row, point, strict=True):
        total += (value - centre) * (value - centre)
    return total
