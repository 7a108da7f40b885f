"""Cutting a numeric column at round numbers."""

from itertools import product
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
    if len(firsts) < n_ranges:
        low, high = known[firsts - 1], known[firsts]
        low, high = np.nextafter(low + (high - low) / 4, low), high - (high - low) / 4
    else:
        # For each quantile, the nearest place at which the value changes, give or take some rows.
        wanted = np.arange(1, n_ranges) * len(known) / n_ranges
        firsts = firsts[np.searchsorted((firsts[:-1] + firsts[1:]) / 2, wanted)]
        slack = len(known) // (2 * max(n_ranges, 10))
        low, high = known.take([firsts - 1 - slack, firsts + slack], mode="clip")
    cuts = _roundest(low, high)
    return np.unique(np.ceil(cuts) if (known == np.floor(known)).all() else cuts)


def _roundest(low: Floats, high: Floats) -> Floats:
    """For each pair, the roundest number above `low` and up to `high`."""
    middle, cuts = low / 2 + high / 2, high
    finest = np.floor(np.log10(np.maximum(high - low, 1e-290)))
    for exponent, step in product((finest, finest + 1, finest + 2), (1, 5)):
        # Dividing by a power of ten gives the nearest float to the decimal; multiplying does not.
        up, down = 10.0 ** np.maximum(-exponent, 0), step * 10.0 ** np.maximum(exponent, 0)
        rounded = np.round(middle * up / down) * down / up
        cuts = np.where((low < rounded) & (rounded <= high), rounded, cuts)
    return cuts + 0.0
