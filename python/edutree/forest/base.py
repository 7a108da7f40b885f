"""What the four forests share."""

import math
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score, r2_score

from edutree.errors import InputError
from edutree.estimator import SupervisedEstimator
from edutree.primitives.bins import Bins
from edutree.primitives.trees import EncodedTarget, Grown, Growth, grow_forest
from edutree.runtime import (
    check_choice,
    check_number,
    check_whole,
    draw_seed,
    progress_bar,
    thread_count,
)

MAX_TREES = 100_000
_MAX_COUNT = 2**31


class Forest(SupervisedEstimator):
    """A forest grown in Rust on at most 255 bins a feature."""

    _random_thresholds: ClassVar[bool]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow the trees. Rows that share a value of `groups` are in or out of a bag together."""
        classes = isinstance(self, ClassifierMixin)
        check_choice("criterion", self.criterion, ["gini" if classes else "squared_error"])
        threads = thread_count(self.n_jobs)
        matrix, outcome = self._encode(X, y, sample_weight, groups, classification=classes)
        growth = self._growth(*matrix.shape)
        with progress_bar(self.verbose, None) as step:
            step(f"growing {growth.n_trees} trees")
            self.bins_, centres = Bins.learn(matrix, threads)
            bins = self.bins_.apply(matrix, threads)
            grown = grow_forest(bins, centres, outcome, growth, threads)
        self.trees_ = grown.trees
        if self.oob_score:
            self._score_out_of_bag(grown, outcome)
        self.feature_importances_ = self.encoder_.by_column(grown.importances)
        return self

    def apply(self, X: Any) -> NDArray[np.int64]:
        """A number for the leaf that each row reaches in each tree, as rows by trees."""
        threads = thread_count(self.n_jobs)
        return self._in_batches(
            X, lambda m: self.trees_.apply(self.bins_.apply(m, threads), threads)
        )

    def _outputs(self, X: Any) -> NDArray[np.float64]:
        threads = thread_count(self.n_jobs)

        def predict(matrix: NDArray[np.float32]) -> NDArray[np.float64]:
            return self.trees_.predict(self.bins_.apply(matrix, threads), threads)

        return self._in_units(self._in_batches(X, predict))

    def _growth(self, rows: int, features: int) -> Growth:
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise InputError("oob_score and max_samples need bags of rows; set bootstrap=True.")
        drawn = rows if self.max_samples is None else _count("max_samples", self.max_samples, rows)
        depth = self.max_depth
        return Growth(
            n_trees=check_whole("n_estimators", self.n_estimators, 1, MAX_TREES),
            random_thresholds=self._random_thresholds,
            max_features=features_to_try(self.max_features, features),
            seed=draw_seed(self.random_state),
            bootstrap=drawn / rows if self.bootstrap else None,
            out_of_bag=bool(self.oob_score),
            max_depth=None if depth is None else check_whole("max_depth", depth, 1, _MAX_COUNT),
            min_split=_count("min_samples_split", self.min_samples_split, rows, least=2),
            min_leaf=_count("min_samples_leaf", self.min_samples_leaf, rows),
        )

    def _score_out_of_bag(self, grown: Grown, outcome: EncodedTarget) -> None:
        assert grown.out_of_bag is not None
        judged = ~np.isnan(grown.out_of_bag[:, 0])
        unseen = self._in_units(grown.out_of_bag_or_prior(outcome))
        if outcome.n_classes:
            self.oob_decision_function_ = unseen
            truth, guess = outcome.values, unseen.argmax(axis=1)
            # scikit-learn's accuracy refuses some labels, such as the intervals of `pandas.cut`.
            if callable(self.oob_score):
                truth, guess = self.classes_[truth], self.classes_[guess]
        else:
            self.oob_prediction_ = unseen[:, 0]
            truth, guess = self._in_units(outcome.values), unseen[:, 0]
        usual = accuracy_score if outcome.n_classes else r2_score
        score = self.oob_score if callable(self.oob_score) else usual
        self.oob_score_ = float(score(truth[judged], guess[judged])) if judged.any() else math.nan


def features_to_try(max_features: Any, features: int) -> int:
    """scikit-learn's `max_features` as a count."""
    if max_features is None:
        return features
    if isinstance(max_features, str):
        check_choice("max_features", max_features, ["sqrt", "log2"])
        return max(1, int((math.sqrt if max_features == "sqrt" else math.log2)(features)))
    if isinstance(max_features, Integral):
        return min(check_whole("max_features", max_features, 1), features)
    return max(1, int(check_number("max_features", max_features, 1e-9, 1) * features))


def _count(name: str, value: Any, rows: int, least: int = 1) -> int:
    """A number of rows, given as such or as a share."""
    if isinstance(value, Integral):
        return check_whole(name, value, least, _MAX_COUNT)
    return max(least, math.ceil(check_number(name, value, 1e-9, 1) * rows))
