"""What a layer reads: numbers for the dense members, and their bins for the trees."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree.primitives.bins import Bins

_SAMPLE = 50_000
# In standard deviations. A mistyped mark must not send a linear model to certainty.
_FARTHEST = 8.0


@dataclass(frozen=True, eq=False)
class Features:
    """A matrix, its bins, and the binning that gave them."""

    values: NDArray[np.float32]
    bins: NDArray[np.uint8]
    binning: tuple[Bins, ...]

    @classmethod
    def of(cls, values: NDArray[np.float32], bins: Bins, threads: int) -> Self:
        return cls(values, bins.apply(values, threads), (bins,))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Features":
        return Features(self.values[rows], self.bins[rows], self.binning)

    @property
    def centres(self) -> NDArray[np.float32]:
        return np.concatenate([bins.centres for bins in self.binning])

    def beside(self, other: "Features") -> "Features":
        """These columns, then those of `other`."""
        values = np.concatenate([self.values, other.values], axis=1)
        bins = np.concatenate([self.bins, other.bins], axis=1)
        return Features(values, bins, self.binning + other.binning)

    def like(self, values: NDArray[Any]) -> "Features":
        """Other rows of the same columns."""
        whole = Bins(np.concatenate([bins.edges for bins in self.binning]), self.centres)
        return Features.of(np.ascontiguousarray(values, dtype=np.float32), whole, 1)


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Centres and scales features. A gap becomes the mean, and sets its column's marker."""

    mean: NDArray[np.float32]
    scale: NDArray[np.float32]
    marked: NDArray[np.intp]

    @classmethod
    def of(cls, values: NDArray[np.float32]) -> Self:
        sample = spread_rows(values).astype(np.float64)
        gaps = np.isnan(sample)
        counts = np.maximum((~gaps).sum(axis=0), 1)
        mean = np.nansum(sample, axis=0) / counts
        spread = np.sqrt(np.nansum((sample - mean) ** 2, axis=0) / counts)
        # Scaling a rare category by its spread would free its weight from the penalty.
        spread[((sample == 0) | (sample == 1) | gaps).all(axis=0)] = 0.5
        scale = 1 / np.where(spread > 1e-7 * np.abs(mean) + 1e-30, spread, np.inf)
        marked = np.flatnonzero(gaps.any(axis=0))
        return cls(mean.astype(np.float32), scale.astype(np.float32), marked)

    def __call__(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        with np.errstate(over="ignore", invalid="ignore"):
            standard: NDArray[np.float32] = np.subtract(values, self.mean, order="C")
            standard *= self.scale
        gaps = np.isnan(standard)
        standard[gaps] = 0
        standard.clip(-_FARTHEST, _FARTHEST, out=standard)
        if not len(self.marked):
            return standard
        return np.ascontiguousarray(np.concatenate([standard, gaps[:, self.marked]], axis=1))


def spread_rows(array: NDArray[Any], most: int = _SAMPLE) -> NDArray[Any]:
    """At most `most` rows from all over `array`, always the same ones."""
    if len(array) <= most:
        return array
    return array[np.sort(np.random.default_rng(0).choice(len(array), most, replace=False))]
