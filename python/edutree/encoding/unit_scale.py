"""Features on one scale, so that distances and shared bins make sense."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


def extremes(matrix: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each feature's lowest and highest value, which are 0 for one without any."""
    low, high = (np.nan_to_num(f.reduce(matrix)).astype(np.float64) for f in (np.fmin, np.fmax))
    return low, high


class UnitScale(NamedTuple):
    """Puts each feature between 0 and 1, with gaps at its mean."""

    low: NDArray[np.float64]
    span: NDArray[np.float64]

    @classmethod
    def of(cls, matrix: NDArray[np.float32]) -> Self:
        low, high = extremes(matrix)
        return cls(low, np.where(high > low, high - low, 1))

    def apply(self, matrix: NDArray[np.float32]) -> NDArray[np.float64]:
        scaled: NDArray[np.float64] = np.subtract(matrix, self.low, order="C")
        scaled /= self.span
        if (gaps := np.isnan(scaled)).any():
            means = np.nansum(scaled, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
            np.copyto(scaled, means, where=gaps)
        return scaled
