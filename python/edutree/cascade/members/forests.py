"""edutree's own forests as members."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from edutree.cascade.members.base import Fitted, FoldTask, Member
from edutree.cascade.predictors import ForestPredictor, Predictor
from edutree.forest.parameters import features_to_try
from edutree.primitives.trees import Growth, grow_forest

# In rows of average weight. A fully grown tree would give a row of next to no weight its own leaf.
_LIGHTEST_LEAF = 1e-3


@dataclass(frozen=True, kw_only=True)
class Forest(Member):
    """A bootstrapped forest. With no held-out rows, it predicts its own out of bag."""

    completely_random: bool
    n_estimators: int = 100
    max_features: float | str | None = "sqrt"
    min_samples_leaf: int = 1
    max_depth: int | None = None
    max_samples: float = 1.0
    most_rows: float = math.inf
    cost: int = 1

    @property
    def name(self) -> str:
        return "completely_random_forest" if self.completely_random else "random_forest"

    def fit(self, task: FoldTask) -> Fitted:
        features, target = task.train.features, task.train.target
        growth = Growth(
            trees_a_fold(self.n_estimators, task.n_folds),
            random_thresholds=self.completely_random,
            max_features=features_to_try(self.max_features, features.bins.shape[1]),
            seed=task.seed,
            bootstrap=min(self.max_samples, self.most_rows / len(features)),
            out_of_bag=not task.held_out,
            min_leaf=self.min_samples_leaf,
            min_leaf_weight=0 if target.weights is None else _LIGHTEST_LEAF / len(features),
            max_depth=self.max_depth,
        )
        grown = grow_forest(
            features.bins, features.centres, target, growth, task.threads, deadline=task.deadline
        )
        predictor = ForestPredictor(grown.trees)
        if growth.out_of_bag:
            return Fitted(predictor, grown.out_of_bag_or_prior(target), grown.importances)
        return task.fitted(predictor, grown.importances)

    def predictor(self, parts: Sequence[Any], share: float, whole: FoldTask) -> Predictor:
        """Of one forest that was grown on every row, a `share` of the trees stay."""
        if len(parts) > 1:
            return super().predictor(parts, share, whole)
        trees = parts[0].trees
        return ForestPredictor(trees if share == 1 else trees.first(math.ceil(share * len(trees))))


def trees_a_fold(n_trees: int, n_folds: int) -> int:
    """The folds' forests hold twice the trees of one forest between them.

    About as many then predict a held-out row as would predict it out of bag.
    """
    return min(n_trees, math.ceil(2 * n_trees / n_folds))
