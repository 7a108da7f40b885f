"""scikit-learn's K-means iterations, run so that they repeat exactly and survive a fork."""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

Floats: TypeAlias = NDArray[np.float64]

_CELLS_AT_ONCE = 2**20
# Below this many values, a run is mostly Python, and threads only get in each other's way.
_VALUES_FOR_THREADS = 20_000


class Solution(NamedTuple):
    centres: Floats
    labels: NDArray[np.int32]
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
        return type(self)(self.rows[mask], None if self.weights is None else self.weights[mask])

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """At most `size` rows."""
        if len(self) <= size:
            return self
        mask = np.zeros(len(self), dtype=bool)
        mask[rng.choice(len(self), size, replace=False)] = True
        return self.where(mask)

    def distinct(self, limit: int) -> int:
        """The number of distinct rows, counting no further than `limit`."""
        size = 4 * limit
        while (found := len(np.unique(self.rows[:size] + 0.0, axis=0))) < limit and size < len(
            self
        ):
            size *= 8
        return min(found, limit)


@dataclass(frozen=True)
class Lloyd:
    """Runs K-means. Each run has one OpenMP thread: more would hang in a forked process."""

    max_iter: int
    tol: float
    threads: int
    rng: np.random.Generator

    def run(self, points: Points, centres: Floats) -> Solution:
        """The solution that these first centres lead to."""
        with _quiet_blas():
            return self._fit(points, len(centres), centres, 0)

    def best_of(
        self, points: Points, k: int, n_starts: int, rivals: Sequence[Floats] = ()
    ) -> Solution:
        """The best solution from the first centres in `rivals` and from k-means++ starts.

        A rival wins a tie. `k` is lowered to the number of distinct rows.
        """
        k = points.distinct(k)
        starts: list[Any] = [*rivals, *["k-means++"] * n_starts]
        seeds = self.rng.integers(2**31, size=len(starts)).tolist()
        threads = self.threads if points.rows.size >= _VALUES_FOR_THREADS else 1
        with _quiet_blas(), ThreadPoolExecutor(threads) as pool:
            solutions = list(pool.map(lambda *start: self._fit(points, k, *start), starts, seeds))
        least = min(solution.inertia for solution in solutions)
        return next(solution for solution in solutions if solution.inertia <= least * (1 + 1e-9))

    def _fit(self, points: Points, k: int, start: Any, seed: int) -> Solution:
        model = KMeans(
            k, init=start, n_init=1, max_iter=self.max_iter, tol=self.tol, random_state=seed
        )
        # This limit holds only for the thread that sets it.
        with _libraries("openmp").limit(limits=1):
            model.fit(points.rows, sample_weight=points.weights)
        return Solution(model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_)


def nearest(rows: Floats, centres: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Each row's nearest centre, and its distance from it."""
    labels, distances = np.empty(len(rows), dtype=np.intp), np.empty(len(rows))
    step = _CELLS_AT_ONCE // len(centres) + 1
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        squares = cdist(rows[part], centres, "sqeuclidean")
        labels[part] = squares.argmin(axis=1)
        distances[part] = np.sqrt(squares[np.arange(len(squares)), labels[part]])
    return labels, distances


@contextmanager
def _quiet_blas() -> Iterator[None]:
    """Runs in parallel each set and restore BLAS's thread count, and could leave it wrong."""
    with _libraries("blas").limit(limits=1), warnings.catch_warnings():
        # Rows that differ only by rounding can leave a centre empty; such centres are dropped.
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


@cache
def _libraries(kind: str) -> Any:
    return ThreadpoolController().select(user_api=kind)
