"""What a layer reads: numbers for the dense members, and their bins for the trees."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree import _core
from edutree.primitives.bins import Bins

_FEW_CELLS = 50_000


@dataclass(frozen=True, eq=False)
class Features:
    """A matrix and its bins, both in C order."""

    values: NDArray[np.float32]
    bins: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.values)

    def beside(self, other: "Features") -> "Features":
        """These columns, then those of `other`."""
        values = np.concatenate([self.values, other.values], axis=1)
        return Features(values, np.concatenate([self.bins, other.bins], axis=1))


@dataclass(frozen=True, eq=False)
class TrainingFeatures(Features):
    """Also how they were binned. The last `added` columns come from the layer before."""

    binning: Bins
    centres: NDArray[np.float32]
    added: int = 0

    @classmethod
    def of(cls, values: NDArray[np.float32], threads: int) -> Self:
        binning, centres = Bins.learn(values, threads)
        return cls(values, binning.apply(values, threads), binning, centres)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, values=self.values[rows], bins=self.bins[rows])

    def extended(self, other: Self) -> "TrainingFeatures":
        """These columns, then those that a layer passes on."""
        both, edges = self.beside(other), np.concatenate([self.binning.edges, other.binning.edges])
        centres = np.concatenate([self.centres, other.centres])
        return TrainingFeatures(both.values, both.bins, Bins(edges), centres, len(other.centres))

    def like(self, values: NDArray[Any]) -> Self:
        """Other rows of the same columns."""
        matrix = np.ascontiguousarray(values, dtype=np.float32)
        return replace(self, values=matrix, bins=self.binning.apply(matrix, 1))

    def with_last_columns(self, values: NDArray[np.float32]) -> Self:
        """These rows, with other values in their last columns."""
        return self.like(np.concatenate([self.values[:, : -values.shape[1]], values], axis=1))


def by_row(matrix: NDArray[np.float32], threads: int) -> NDArray[np.float32]:
    """The matrix in C order. NumPy's own copy is ten times slower at some numbers of rows."""
    if matrix.flags.c_contiguous or not matrix.flags.f_contiguous or matrix.size < _FEW_CELLS:
        return np.ascontiguousarray(matrix)
    return _core.by_row(matrix, threads)


def equal_rows(matrix: NDArray[np.float32]) -> NDArray[np.intp]:
    """A number from 0 for each row, which equal rows share."""
    rows = np.ascontiguousarray(matrix).view(f"V{matrix.itemsize * matrix.shape[1]}")
    codes: NDArray[np.intp] = pd.factorize(rows.ravel().astype(object))[0]
    return codes


def spread_rows(array: NDArray[Any], most: int, seed: int = 0) -> NDArray[Any]:
    """At most `most` rows from all over `array`, in their order."""
    if len(array) <= most:
        return array
    return array[np.sort(np.random.default_rng(seed).choice(len(array), most, replace=False))]
