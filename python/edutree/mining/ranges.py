"""Cutting a numeric column at round numbers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

_ROWS_FOR_QUANTILES = 50_000


def readable_cuts(values: NDArray[Any], n_ranges: int, *, whole: bool = False) -> Floats:
    """Rising cuts that divide `values` into at most `n_ranges` ranges of about equal size.

    A value equal to a cut is in the range above it. Whole numbers are cut at whole numbers, as is
    anything if `whole` is set.
    """
    known = np.asarray(values, dtype=np.float64)
    if len(known) > _ROWS_FOR_QUANTILES:
        rows = np.random.default_rng(0).integers(len(known), size=_ROWS_FOR_QUANTILES)
        # With the extremes, a rare flag still gets its cut.
        known = np.append(known[rows], [np.fmin.reduce(known), np.fmax.reduce(known)])
    known = np.sort(known[~np.isnan(known)])
    known = np.floor(known) if whole else known
    firsts = np.flatnonzero(np.diff(known)) + 1
    if not len(firsts):
        return np.empty(0)
    slack = 0
    if len(firsts) >= n_ranges:
        # For each quantile, the nearest place at which the value changes.
        wanted = np.arange(1, n_ranges) * len(known) / n_ranges
        firsts = np.unique(firsts[np.searchsorted((firsts[:-1] + firsts[1:]) / 2, wanted)])
        slack = len(known) // (4 * n_ranges)
    low = known[np.maximum(firsts - 1 - slack, 0)]
    high = known[np.minimum(firsts + slack, len(known) - 1)]
    # Ties would stretch a window over whole values, and the cut could then miss its place.
    is_tied = (low == known[np.maximum(firsts - 2 - slack, 0)]) | (
        high == known[np.minimum(firsts + slack + 1, len(known) - 1)]
    )
    low, high = np.where(is_tied, known[firsts - 1], low), np.where(is_tied, known[firsts], high)
    cuts = _roundest(low, high)
    return np.unique(np.ceil(cuts) if (known == np.floor(known)).all() else cuts)


def _roundest(low: Floats, high: Floats) -> Floats:
    """For each pair, a number of few digits in the middle half between them."""
    middle, reach = low / 2 + high / 2, (high - low) / 4
    cuts = high
    exponents = np.floor(np.log10(np.maximum(reach, 1e-290)))
    for exponent in (exponents, exponents + 1, exponents + 2):
        # Dividing by a power of ten gives the nearest float to the decimal; multiplying does not.
        up, down = 10.0 ** np.maximum(-exponent, 0), 10.0 ** np.maximum(exponent, 0)
        rounded = np.round(middle * up / down) * down / up
        cuts = np.where((np.abs(rounded - middle) <= reach) & (rounded > low), rounded, cuts)
    return cuts + 0.0
