"""edutree's own forests as members."""

import math
from dataclasses import dataclass

from edutree.cascade.members.base import Fitted, Unit
from edutree.cascade.predictors import ForestPredictor
from edutree.forest.parameters import features_to_try
from edutree.primitives.trees import Growth, grow_forest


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
        bins, centres = unit.train.bins, unit.train.centres
        grown = grow_forest(
            bins, centres, unit.outcome, growth, unit.threads, deadline=unit.deadline
        )
        outputs = grown.out_of_bag_or_prior(unit.outcome) if growth.out_of_bag else None
        return Fitted(ForestPredictor(grown.trees), grown.importances, outputs)
