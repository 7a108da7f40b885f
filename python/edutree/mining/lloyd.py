"""K-means from given or random first centres."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edutree import _core

Floats: TypeAlias = NDArray[np.float64]


class Axis(NamedTuple):
    """A coordinate is `(value - centre) * factor`, with `fill` for NaN or a value below `least`."""

    column: int
    least: float = -np.inf
    fill: float = 0.0
    centre: float = 0.0
    factor: float = 1.0

    @classmethod
    def marking(cls, column: int, value: float) -> Self:
        """An axis that says only whether the column has this value. Its factor is 0."""
        return cls(column, fill=value, factor=0)


class Solution(NamedTuple):
    centres: Floats
    labels: NDArray[np.uint32]
    inertia: float
    n_iter: int


@dataclass(frozen=True)
class Points:
    """Rows of numbers, with their weights if they have any."""

    rows: Floats
    weights: Floats | None

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, mask: NDArray[np.bool_]) -> Self:
        if mask.all():
            return self
        return type(self)(
            self.rows.compress(mask, axis=0), None if self.weights is None else self.weights[mask]
        )

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """At most `size` rows."""
        if len(self) <= size:
            return self
        mask = np.zeros(len(self), dtype=bool)
        mask[rng.choice(len(self), size, replace=False)] = True
        return self.where(mask)

    def distinct(self, limit: int) -> int:
        """The number of distinct rows, counting no further than `limit`."""
        seen: set[bytes] = set()
        for start in range(0, len(self), step := 4 * limit + len(self) // 1000):
            # Adding zero turns -0.0 into 0.0.
            seen.update(map(bytes, self.rows[start : start + step] + 0.0))
            if len(seen) >= limit:
                return limit
        return len(seen)


@dataclass(frozen=True)
class Lloyd:
    """The settings that all of a fit's runs share."""

    max_iter: int
    tol: float
    threads: int
    rng: np.random.Generator

    def run(self, points: Points, centres: Floats) -> Solution:
        """The solution that these first centres lead to."""
        return self.best_of(points, len(centres), 0, [centres])

    def best_of(
        self, points: Points, k: int, n_starts: int, given: Sequence[Floats] = ()
    ) -> Solution:
        """The best solution from the first centres in `given` and from k-means++ starts.

        A given start wins a tie. `k` is lowered to the number of distinct rows.
        """
        weights = np.ones(len(points)) if points.weights is None else points.weights
        settings = (k, n_starts, int(self.rng.integers(2**63)), self.max_iter, self.tol)
        return Solution(*_core.run_kmeans(points.rows, weights, [*given], settings, self.threads))


def nearest(rows: Floats, centres: Floats, threads: int) -> tuple[NDArray[np.intp], Floats]:
    """Each point's nearest centre, and its distance from it."""
    unchanged = np.tile(Axis(0), (rows.shape[1], 1))
    unchanged[:, 0] = np.arange(len(unchanged))
    return _core.nearest_centres(rows, unchanged, centres, threads)
