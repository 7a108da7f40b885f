"""Numbers as ordered bins of one byte, which is all that trees see."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core

GAP_BIN = 255


@dataclass(frozen=True, eq=False)
class Bins:
    """A value's bin is the number of its column's `edges` below it, and `GAP_BIN` for NaN.

    `centres` holds the middle of each bin's values. Both have 255 numbers a column, padded with
    infinity. If they have one row, every column shares it.
    """

    edges: NDArray[np.float32]
    centres: NDArray[np.float32]

    @classmethod
    def of(cls, matrix: NDArray[np.float32], threads: int, *, shared: bool = False) -> Self:
        """One bin for each value of a column if it has at most 255, else about equal shares."""
        return cls(*_core.learn_bins(matrix.reshape(-1, 1) if shared else matrix, threads))

    def apply(self, matrix: NDArray[np.float32], threads: int) -> NDArray[np.uint8]:
        """The bins of a matrix that is in C or Fortran order."""
        if len(self.edges) == 1:
            return _core.apply_bins(matrix.reshape(-1, 1), self.edges, threads).reshape(
                matrix.shape
            )
        return _core.apply_bins(matrix, self.edges, threads)
