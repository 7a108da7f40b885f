"""Quick forests that tell what is worth paying for: a scan, or a booster's features."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.features import TrainingFeatures, spread_rows
from edutree.cascade.members.base import Rows
from edutree.cascade.scores import is_above_zero, row_squared_errors
from edutree.primitives.trees import EncodedTarget, Grown, Growth, grow_forest
from edutree.scanning.scan import Scan, ScanSettings

# Enough to see the gain on a series, which is many standard errors.
_SCANNED_ROWS, _SCANNING_TREES, _JUDGING_TREES = 600, 16, 100
# Scanning multiplies the time of a fit, so a gain that may be chance is not enough.
_SCAN_MARGIN = 2.0

_SELECTING_ROWS, _SELECTING_TREES = 3000, 12
# Leaves of this share of the rows are too large to fit noise, which would look like gain.
_SELECTING_LEAF = 0.01
# Leaving out any of so few would save no time.
_FEWEST_FEATURES = 16


def scanning_helps(
    matrix: NDArray[np.float32],
    target: EncodedTarget,
    settings: ScanSettings,
    seed: int,
    threads: int,
) -> bool:
    """Whether a forest clearly errs less with the scanned features beside the columns.

    On an ordinary table they only blur the columns, yet trees prefer them, as each sums up several.
    """
    rows = spread_rows(np.arange(len(matrix)), _SCANNED_ROWS, seed)
    matrix, target = matrix[rows], target[rows]
    if target.groups is not None and not target.groups.any():
        return False
    small = replace(settings, n_estimators=_SCANNING_TREES)
    _, vectors = Scan.fit(matrix, target, small, seed, threads)

    def errors(values: NDArray[np.float32]) -> NDArray[np.float64]:
        sample = Rows(TrainingFeatures.of(values, threads), target)
        forest = _random_forest(sample, _JUDGING_TREES, 1, seed, threads)
        return row_squared_errors(forest.out_of_bag_or_prior(target), target)

    gains = errors(matrix) - errors(np.hstack([matrix, vectors]))
    return is_above_zero(gains, target, _SCAN_MARGIN)


def useful_features(train: Rows, share: float, seed: int) -> NDArray[np.intp]:
    """The fewest features that hold this `share` of a forest's gain, in their order."""
    everything = np.arange(train.features.bins.shape[1])
    if share == 1 or len(everything) <= _FEWEST_FEATURES:
        return everything
    sample = train.at_most(_SELECTING_ROWS, seed)
    leaf = math.ceil(_SELECTING_LEAF * len(sample))
    gains = _random_forest(sample, _SELECTING_TREES, leaf, seed, threads=1).importances
    if not gains.any():
        return everything
    order = np.argsort(-gains, kind="stable")
    count = np.searchsorted(np.cumsum(gains[order]), share * gains.sum()) + 1
    return np.sort(order[: max(count, _FEWEST_FEATURES)])


def _random_forest(rows: Rows, n_trees: int, min_leaf: int, seed: int, threads: int) -> Grown:
    growth = Growth(
        n_trees,
        random_thresholds=False,
        max_features=math.isqrt(rows.features.bins.shape[1]),
        seed=seed,
        bootstrap=1.0,
        out_of_bag=True,
        min_leaf=min_leaf,
    )
    return grow_forest(rows.features.bins, rows.features.centres, rows.target, growth, threads)
