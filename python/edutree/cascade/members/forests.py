"""edutree's own forests as members."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from edutree.cascade.members.base import Fitted, Unit
from edutree.cascade.predictors import ForestPredictor
from edutree.forest.base import features_to_try
from edutree.primitives.trees import Grown, Growth, grow_forest

_TRIAL_TREES = 8


@dataclass(frozen=True)
class Forest:
    """A bootstrapped forest. Given all rows, it judges each by the trees grown without it."""

    completely_random: bool
    n_trees: int = 100
    max_features: float | str = "sqrt"
    min_leaf: int = 1
    most_rows: float = math.inf
    cost: int = 1

    @property
    def name(self) -> str:
        return "completely_random_forest" if self.completely_random else "random_forest"

    def fit(self, unit: Unit) -> Fitted:
        growth = Growth(
            self.n_trees,
            random_thresholds=self.completely_random,
            max_features=features_to_try(self.max_features, unit.train.bins.shape[1]),
            seed=unit.seed,
            bootstrap=min(1.0, self.most_rows / len(unit.train)),
            out_of_bag=unit.held_out is unit.train,
            min_leaf=self.min_leaf,
        )
        grown = _grow(unit, growth) if math.isinf(unit.deadline) else _grow_in_time(unit, growth)
        outputs = grown.unseen(unit.outcome) if growth.out_of_bag else None
        return Fitted(ForestPredictor(grown.trees), grown.importances, outputs)


def _grow(unit: Unit, growth: Growth, seconds: float | None = None) -> Grown:
    train = unit.train
    return grow_forest(
        train.bins, train.centres, unit.outcome, growth, unit.threads, seconds=seconds
    )


def _grow_in_time(unit: Unit, growth: Growth) -> Grown:
    """A few trees, which always finish, show how many fit into the time that is left."""
    started, few = time.monotonic(), min(growth.n_trees, _TRIAL_TREES)
    grown = _grow(unit, replace(growth, n_trees=few))
    affordable = int(few * 0.8 * unit.seconds_left / (time.monotonic() - started + 1e-6))
    if min(affordable, growth.n_trees) > few:
        with suppress(TimeoutError):
            more = replace(growth, n_trees=min(affordable, growth.n_trees))
            return _grow(unit, more, unit.seconds_left)
    return grown
