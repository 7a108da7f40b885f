"""The four forests. They differ only in their target, their thresholds and their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from edutree.estimator import TableClassifierMixin, TableRegressorMixin
from edutree.forest.base import Forest


@dataclass(eq=False, repr=False, kw_only=True)
class ForestClassifier(TableClassifierMixin, Forest):
    criterion: str = "gini"
    class_weight: str | Mapping[Any, float] | None = None

    _criteria = ("gini", "entropy", "log_loss")

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)

    def _balances_bags(self) -> bool:
        return isinstance(self.class_weight, str) and self.class_weight == "balanced_subsample"

    def _fixed_class_weight(self) -> Any:
        return "balanced" if self._balances_bags() else self.class_weight


@dataclass(eq=False, repr=False, kw_only=True)
class ForestRegressor(TableRegressorMixin, Forest):
    criterion: str = "squared_error"

    # Friedman's improvement ranks the splits of a node exactly as the squared error does.
    _criteria = ("squared_error", "friedman_mse")


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForestClassifier(ForestClassifier):
    """A random forest: each split is the best among a few random features.

    Parameters have scikit-learn's names and meanings, but `n_jobs=None` uses every core.
    `categorical` lists the columns whose numbers are codes, by name or position. `max_features`
    counts the features that `encode` gives: one for each column, and two for a date.
    Each split learns where missing values go. A weight
    counts to three digits, and as at least 1e-8 of the heaviest. A row of weight zero has no
    effect.

    Attributes
    ----------
    classes_, n_classes_
        The labels, sorted, and their number.
    feature_importances_
        Each of the user's columns' share of the fall in impurity.
    oob_decision_function_
        With `oob_score`, each row's probabilities from the trees grown without it, or the classes'
        shares if there are none.
    oob_score_
        With `oob_score`, the accuracy on the rows that have such trees.
    """

    max_features: float | str | None = "sqrt"
    bootstrap: bool = True

    _random_thresholds = False


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForestRegressor(ForestRegressor):
    """A random forest for regression, split by squared error. See `RandomForestClassifier`.

    With `oob_score` it has `oob_prediction_`, and `oob_score_` is R².
    """

    max_features: float | str | None = 1.0
    bootstrap: bool = True

    _random_thresholds = False


@dataclass(eq=False, repr=False, kw_only=True)
class CompletelyRandomForestClassifier(ForestClassifier):
    """A completely random forest: each split is a random threshold on a random feature.

    The feature is one that varies in the node, and the threshold is drawn evenly from its range of
    values there. With `max_features` above 1, the best of that many such splits is taken, as in
    extra trees. Otherwise as `RandomForestClassifier`.
    """

    max_features: float | str | None = 1
    bootstrap: bool = False

    _random_thresholds = True


@dataclass(eq=False, repr=False, kw_only=True)
class CompletelyRandomForestRegressor(ForestRegressor):
    """A completely random forest for regression. See `CompletelyRandomForestClassifier`."""

    max_features: float | str | None = 1
    bootstrap: bool = False

    _random_thresholds = True
