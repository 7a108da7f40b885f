"""Columns on one scale, for whatever compares or adds them: distances, networks and shared bins."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

# The inverse of a smaller spread would overflow single precision.
_LEAST_SPREAD = 1e-30


@dataclass(frozen=True, eq=False)
class Scaler:
    """The affine map `(x - centre) * factor`, with a centre and a factor for each column.

    Missing values are passed over in learning it, and stay missing.
    """

    centre: NDArray[Any]
    factor: NDArray[Any]

    @classmethod
    def identity(cls, n_columns: int) -> Self:
        return cls(np.zeros(n_columns), np.ones(n_columns))

    @classmethod
    def standard(cls, values: NDArray[Any], *, constant_factor: float = 1.0) -> Self:
        """To a mean of 0 and a standard deviation of 1. A constant column is only centred."""
        mean = known_means(values)
        deviations = values - mean
        spread = np.sqrt(known_means(np.square(deviations, out=deviations)))
        # A constant column has a spread of rounding error, which must not be magnified.
        rounding = (1e-7 if values.dtype == np.float32 else 1e-12) * np.abs(mean)
        return cls(mean, _inverse(np.where(spread > rounding, spread, 0), constant_factor))

    @classmethod
    def min_max(cls, values: NDArray[Any]) -> Self:
        """To a lowest value of 0 and a highest of 1."""
        low, high = extremes(values)
        return cls(low, _inverse(high - low, 1.0))

    def with_spread(self, columns: NDArray[np.bool_], spread: ArrayLike) -> Self:
        """The same, but with `spread` as the unit of the marked columns."""
        factor = _inverse(np.asarray(spread, dtype=np.float64), 1.0)
        return replace(self, factor=np.where(columns, factor, self.factor))

    def astype(self, dtype: DTypeLike) -> Self:
        return type(self)(self.centre.astype(dtype), self.factor.astype(dtype))

    def transform(self, values: NDArray[Any]) -> NDArray[Any]:
        """A new array in C order. A value too large for its precision becomes infinite."""
        with np.errstate(over="ignore"):
            scaled: NDArray[Any] = np.multiply(values, self.factor, order="C")
            scaled -= self.centre * self.factor
        return scaled

    def inverse_transform(self, scaled: NDArray[Any]) -> NDArray[Any]:
        return np.asarray((scaled + self.centre * self.factor) / self.factor)


def extremes(values: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each column's lowest and highest value, which are 0 for one without any."""
    low, high = (np.nan_to_num(f.reduce(values)).astype(np.float64) for f in (np.fmin, np.fmax))
    return low, high


def known_means(values: NDArray[Any]) -> NDArray[np.float64]:
    """Each column's mean without its missing values, which is 0 for one without any other."""
    totals = values.sum(axis=0, dtype=np.float64)
    if not np.isnan(totals).any():
        return np.asarray(totals / max(len(values), 1))
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    return np.asarray(np.nansum(values, axis=0, dtype=np.float64) / np.maximum(counts, 1))


def fill_with_means(values: NDArray[Any]) -> NDArray[Any]:
    """Replace each missing value, in place, by its column's mean, and return `values`."""
    if (missing := np.isnan(values)).any():
        np.copyto(values, known_means(values), where=missing)
    return values


def _inverse(spread: NDArray[np.float64], otherwise: float) -> NDArray[np.float64]:
    return np.where(spread > _LEAST_SPREAD, 1 / np.maximum(spread, _LEAST_SPREAD), otherwise)
