"""Cheap tests of what a table needs, on what a small forest leaves unexplained."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.cascade.members.base import FoldTask, Rows
from edutree.cascade.pairs import Pairs
from edutree.primitives.bins import MISSING_BIN, Bins
from edutree.primitives.trees import Growth, grow_forest

_MOST_ROWS = 3000
_TREES = 24
_FEWEST_ROWS_FOR_PAIRS = 100
# A feature with fewer values is soon told apart by the trees themselves.
_FEWEST_VALUES = 5
# In standard errors. Chance reaches about five among thousands of candidates.
_LEAST_SCORE = 6.0


class Residuals(NamedTuple):
    """A small forest's out-of-bag errors on a shuffled sample of `rows`, and its importances."""

    rows: Rows
    errors: NDArray[np.float64]
    importances: NDArray[np.float64]


def forest_residuals(rows: Rows, seed: int) -> Residuals:
    rows = rows[np.random.default_rng(seed).permutation(len(rows))[:_MOST_ROWS]]
    features, target = rows.features, rows.target
    width = features.bins.shape[1]
    growth = Growth(
        _TREES,
        random_thresholds=False,
        max_features=min(width, math.isqrt(width) * (1 if target.is_classification else 2)),
        seed=seed,
        bootstrap=1.0,
        out_of_bag=True,
        min_leaf=3,
    )
    grown = grow_forest(features.bins, features.centres, target, growth, threads=1)
    truth = target.as_outputs()
    errors = truth - grown.out_of_bag_or_prior(target)[:, -truth.shape[1] :]
    return Residuals(rows, errors, grown.importances)


def select_pairs(task: FoldTask, most: int) -> Pairs | None:
    """The pairs that clearly explain the training rows' residuals, if there are any."""
    bins = task.train.at_most(_MOST_ROWS).features.bins
    is_amount = np.where(bins == MISSING_BIN, 0, bins).max(axis=0) >= _FEWEST_VALUES - 1
    if len(bins) < _FEWEST_ROWS_FOR_PAIRS or np.count_nonzero(is_amount) < 2:
        return None
    rows, errors, importances = forest_residuals(task.train, task.seed)
    # No more than about four candidates a row, which bounds both the time and the chance finds.
    ranked = np.argsort(-importances, kind="stable")
    features = np.sort(ranked[is_amount[ranked]][: math.isqrt(2 * len(rows))])
    columns = np.ascontiguousarray(rows.features.values[:, features].T)
    scores = _core.score_pairs(columns, _as_tested(errors, rows))
    best = scores.max(axis=2)
    order = np.argsort(-best, axis=None, kind="stable")[:most]
    first, second = np.unravel_index(order[best.flat[order] > _LEAST_SCORE], best.shape)
    if not len(first):
        return None
    operations = scores[first, second].argmax(axis=1)
    definitions = np.column_stack([features[first], features[second], operations]).astype(np.uint32)
    # Bins use no labels. From every row, they are the same in each fold that chooses the pair.
    every_row = [part.features.values for part in (task.train, *task.held_out)]
    values = np.concatenate([_core.combine_pairs(part, definitions) for part in every_row])
    return Pairs(definitions, Bins.learn(values, task.threads)[0])


def _as_tested(errors: NDArray[np.float64], rows: Rows) -> NDArray[np.float32]:
    """Weighted and centred, for as many of the least well predicted outputs as the test takes."""
    weighted = errors if rows.weights is None else errors * rows.weights[:, None]
    worst = np.argsort(-weighted.var(axis=0), kind="stable")[: _core.PAIR_OUTPUTS]
    tested = np.zeros((len(errors), _core.PAIR_OUTPUTS), dtype=np.float32)
    tested[:, : len(worst)] = (weighted - weighted.mean(axis=0))[:, worst]
    return tested
