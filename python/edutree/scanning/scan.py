"""The fitted forests of a scan, on plain matrices."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree.encoding.scaler import Scaler, extremes
from edutree.primitives.bins import Bins
from edutree.primitives.trees import EncodedTarget, Growth, Sliding, Trees, grow_forest
from edutree.scanning.windows import pool_count
from edutree.splits import fold_numbers

# Columns are on one scale, as in a series, if a typical one covers this share of their joint range.
_COMMON_SCALE = 0.25
# Enough for the bags to differ, and few enough for equal slices to share their trees.
_BLOCKS = 10


@dataclass(frozen=True)
class ScanSettings:
    """The windows, and the forests that are grown for each."""

    windows: list[Sliding]
    n_estimators: int = 40
    max_depth: int | None = None
    min_samples_split: int = 20


@dataclass(frozen=True, eq=False)
class Scan:
    """For each window, a random and a completely random forest.

    A window's cell sees many columns, so all share one set of bins, after the `scaler`.
    """

    scaler: Scaler
    bins: Bins
    forests: list[tuple[tuple[Any, ...], Trees]]
    width: int

    @classmethod
    def fit(
        cls,
        matrix: NDArray[np.float32],
        target: EncodedTarget,
        settings: ScanSettings,
        seed: int,
        threads: int,
        *,
        deadline: float = math.inf,
    ) -> tuple[Self, NDArray[np.float32]]:
        """The scan, and each row's vectors from the trees that saw none of its slices.

        Bags draw whole blocks of rows. Were they to draw single rows, equal slices would get
        vectors that differ by exactly their own label, and the next model would read it there.
        """
        classes = target.values if target.is_classification else None
        blocks = fold_numbers(len(matrix), _BLOCKS, seed, classes=classes, groups=target.groups)
        target, plans = replace(target, groups=blocks), settings.windows
        scaler = _scaler(matrix, is_image=plans[0].shape[0] > 1)
        scaled = scaler.transform(matrix)
        bins, centres = Bins.learn(scaled, threads, shared=True)
        binned = bins.apply(scaled, threads)
        forests: list[tuple[tuple[Any, ...], Trees]] = []
        vectors = []
        for sliding in plans:
            for completely_random in (False, True):
                growth = Growth(
                    settings.n_estimators,
                    random_thresholds=completely_random,
                    max_features=1 if completely_random else math.isqrt(math.prod(sliding.window)),
                    seed=seed + len(forests),
                    bootstrap=1.0,
                    out_of_bag=True,
                    max_depth=settings.max_depth,
                    min_split=settings.min_samples_split,
                )
                now = time.monotonic()
                share = (deadline - now) / (2 * len(plans) - len(forests))
                grown = grow_forest(
                    binned, centres, target, growth, threads, sliding=sliding, deadline=now + share
                )
                forests.append((tuple(sliding), grown.trees))
                vectors.append(grown.out_of_bag_or_prior(target).astype(np.float32))
        width = 2 * target.n_outputs * sum(map(pool_count, plans))
        return cls(scaler, bins, forests, width), np.hstack(vectors)

    def transform(self, matrix: NDArray[np.float32], threads: int) -> NDArray[np.float32]:
        """The vectors of new rows: by window, then forest, then position, then class."""
        binned = self.bins.apply(self.scaler.transform(matrix), threads)
        vectors = [trees.predict(binned, threads, Sliding(*plan)) for plan, trees in self.forests]
        return np.hstack(vectors, dtype=np.float32)


def _scaler(matrix: NDArray[np.float32], is_image: bool) -> Scaler:
    """Nothing for a series or image, whose cells share a unit; min-max for a mixed table."""
    low, high = extremes(matrix)
    if is_image or np.quantile(high - low, 0.25) >= _COMMON_SCALE * (high.max() - low.min()):
        return Scaler.identity(matrix.shape[1]).astype(np.float32)
    return Scaler.min_max(matrix).astype(np.float32)
