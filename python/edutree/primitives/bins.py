"""Numbers as ordered bins of one byte, which is all that trees see."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core

MAX_BINS = 255
MISSING_BIN = 255


class Bins:
    """A value's bin is the number of its column's `edges` below it, and `MISSING_BIN` for NaN.

    `edges` has 255 rising numbers a column, padded with infinity. If it has one row, every column
    shares it.
    """

    def __init__(self, edges: NDArray[np.float32]) -> None:
        self.edges = edges

    @classmethod
    def learn(
        cls, matrix: NDArray[np.float32], threads: int, *, shared: bool = False
    ) -> tuple[Self, NDArray[np.float32]]:
        """The bins, and the middle of each one's values, which growing a tree needs.

        Each value of a column has its own bin if there are at most 255; else bins are about
        equally full, but finer towards both ends.
        """
        edges, centres = _core.learn_bins(matrix.reshape(-1, 1) if shared else matrix, threads)
        return cls(edges), centres

    def apply(self, matrix: NDArray[np.float32], threads: int) -> NDArray[np.uint8]:
        """The bins of a matrix that is in C or Fortran order."""
        columns = matrix.reshape(-1, 1) if len(self.edges) == 1 else matrix
        return _core.apply_bins(columns, self.edges, threads).reshape(matrix.shape)

    def middles(self) -> NDArray[np.float32]:
        """Centres for bins whose values are no longer known. The outer bins get their one edge."""
        lower = np.column_stack([self.edges[:, 0], self.edges[:, :-1]])
        upper = np.where(np.isinf(self.edges), lower, self.edges)
        return np.asarray(lower / 2 + upper / 2, dtype=np.float32)

    def __getstate__(self) -> dict[str, Any]:
        used = self.edges < np.inf
        return {"counts": used.sum(axis=1, dtype=np.uint8), "edges": self.edges[used]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        used = np.arange(MAX_BINS) < state["counts"][:, None]
        self.edges = np.full(used.shape, np.inf, dtype=np.float32)
        self.edges[used] = state["edges"]
