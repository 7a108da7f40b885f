"""Columns that are one fact, such as days absent and the attendance rate."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.prediction.histograms import Histogram

# Two exams in one subject reach a rank correlation of about 0.9, and are still two facts.
_SAME_RANKS = 0.95
# Goodman and Kruskal's lambda. It allows for bins that do not end where a letter grade does.
_SETTLED = 0.9
_LEAST_ROWS, _MOST_ROWS = 20, 4_000


def find_twins(
    histograms: Mapping[str, Histogram], places: Sequence[NDArray[np.intp]], values: pd.DataFrame
) -> tuple[dict[str, int], ...]:
    """Each set of twins: for each column 1, or -1 if it falls as the first one rises.

    The columns come with the most important first. Each joins the first of which it is a twin.
    """
    rows = slice(None, None, len(values) // _MOST_ROWS + 1)
    bins = {name: column[rows] for name, column in zip(histograms, places, strict=True)}
    amounts = [name for name, histogram in histograms.items() if histogram.ordered]
    correlations = values[amounts].iloc[rows].rank().corr(min_periods=_LEAST_ROWS)

    def direction(first: str, name: str) -> int:
        if first in amounts and name in amounts:
            correlation = correlations.at[first, name]
            if abs(correlation) >= _SAME_RANKS:
                return int(np.sign(correlation))
        pairs = ((first, name), (name, first))
        if any(_is_label(histograms[b]) and _settles(bins[a], bins[b]) for a, b in pairs):
            return -1 if correlations.get(first, {}).get(name, 0) < 0 else 1
        return 0

    sets: dict[str, dict[str, int]] = {}
    for name in histograms:
        found = ((first, sign) for first in sets if (sign := direction(first, name)))
        first, sign = next(found, (name, 1))
        sets.setdefault(first, {})[name] = sign
    return tuple(twins for twins in sets.values() if len(twins) > 1)


def _is_label(histogram: Histogram) -> bool:
    """A category, or a yes or no, which may have been worked out from another column."""
    return not histogram.ordered or len(histogram.middles) == 2


def _settles(given: NDArray[np.intp], other: NDArray[np.intp]) -> bool:
    """Whether knowing `given` removes nearly all the errors of guessing `other`."""
    width = other.max() + 2
    cells = np.bincount((given + 1) * width + other + 1, minlength=(given.max() + 2) * width)
    table = cells.reshape(-1, width)
    errors, left = len(other) - table.sum(axis=0).max(), len(other) - table.max(axis=1).sum()
    return bool(errors >= _LEAST_ROWS and left <= (1 - _SETTLED) * errors)
