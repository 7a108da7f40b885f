"""Keeping large numbers apart in single precision, which holds only seven digits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edutree.primitives.bins import MAX_BINS

# Below this, single precision resolves a thousandth. Days since 1970 are above it.
_LARGE = 2.0**14
# A column whose range is a smaller share of its size spends four of its seven digits on that size.
_NARROW = 1e-4


@dataclass(frozen=True, eq=False)
class Shift:
    """Moves one feature towards zero, and keeps the order of its values.

    Each of `knots` has its offset subtracted, and values between them an offset in between.
    """

    feature: int
    knots: NDArray[np.float64]
    offsets: NDArray[np.float64]

    @classmethod
    def learn(cls, feature: int, values: NDArray[np.float64]) -> Self | None:
        """The shift that tells most of `values` apart, or None if they need none."""
        if np.array_equal(values.astype(np.float32), values, equal_nan=True):
            return None
        distinct = np.unique(values[~np.isnan(values)])
        middle = len(distinct) // 2
        shift = cls(feature, distinct[[middle]], distinct[[middle]])
        kept = _count_in_single_precision(distinct)
        kept_if_shifted = _count_in_single_precision(shift.apply(distinct))
        if max(kept, kept_if_shifted) < len(distinct) <= MAX_BINS:
            # Each value could have its own bin, but they lie in clusters far from each other.
            return cls(feature, distinct, distinct - _pushed_apart(shift.apply(distinct)))
        return shift if kept_if_shifted > kept else None

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values - np.interp(values, self.knots, self.offsets)


def may_have_merged(matrix: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For each feature, whether single precision may have lost differences that matter."""
    low, high = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
    size = np.maximum(np.abs(low), np.abs(high))
    return np.asarray((size >= _LARGE) | (high - _NARROW * size < low))


def _count_in_single_precision(rising: NDArray[np.float64]) -> int:
    with np.errstate(over="ignore", invalid="ignore"):
        return 1 + int(np.count_nonzero(np.diff(rising.astype(np.float32))))


def _pushed_apart(rising: NDArray[np.float64]) -> NDArray[np.float32]:
    """The values in single precision, each raised just enough to lie above the one before."""
    largest = np.finfo(np.float32).max / 2
    apart = rising.clip(-largest, largest).astype(np.float32)
    for place in range(1, len(apart)):
        apart[place] = max(apart[place], np.nextafter(apart[place - 1], np.float32(np.inf)))
    return apart
