"""The four forests. They differ only in their outcome, their thresholds and their defaults."""

from collections.abc import Callable, Mapping
from typing import Any

from edutree.encoding import Categorical
from edutree.estimator import TableClassifierMixin, TableRegressorMixin
from edutree.forest.base import Forest
from edutree.runtime import RandomState


class RandomForestClassifier(TableClassifierMixin, Forest):
    """A random forest: each split is the best Gini split among a few random features.

    Parameters have scikit-learn's names and meanings, but `n_jobs=None` uses every core.
    `max_features` counts encoded features, of which a category has several. Each split learns
    where gaps go. A weight counts to three digits, and one below about 1e-5 of the mean as none.
    Features have single precision, as in scikit-learn, so give codes of over seven digits as text.

    Attributes
    ----------
    classes_
        The labels, sorted.
    feature_importances_
        Each of the user's columns' share of the fall in impurity.
    oob_decision_function_
        With `oob_score`, each row's probabilities from the trees grown without it, or the classes'
        shares if there are none.
    oob_score_
        With `oob_score`, the accuracy on the rows that have such trees.
    """

    _random_thresholds = False

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = "sqrt",
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool | Callable[..., float] = False,
        class_weight: str | Mapping[Any, float] | None = None,
        categorical: Categorical = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())


class RandomForestRegressor(TableRegressorMixin, Forest):
    """A random forest for numbers, split by squared error. See `RandomForestClassifier`.

    With `oob_score` it has `oob_prediction_`, and `oob_score_` is R².
    """

    _random_thresholds = False

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = 1.0,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool | Callable[..., float] = False,
        categorical: Categorical = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())


class CompletelyRandomForestClassifier(TableClassifierMixin, Forest):
    """A completely random forest: each split is a random threshold on a random feature.

    The feature is one that varies in the node, and the threshold is drawn evenly from its range of
    values there. With `max_features` above 1, the best of that many such splits is taken, as in
    extra trees. Otherwise as `RandomForestClassifier`.
    """

    _random_thresholds = True

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = 1,
        bootstrap: bool = False,
        max_samples: float | None = None,
        oob_score: bool | Callable[..., float] = False,
        class_weight: str | Mapping[Any, float] | None = None,
        categorical: Categorical = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())


class CompletelyRandomForestRegressor(TableRegressorMixin, Forest):
    """A completely random forest for numbers. See `CompletelyRandomForestClassifier`."""

    _random_thresholds = True

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = 1,
        bootstrap: bool = False,
        max_samples: float | None = None,
        oob_score: bool | Callable[..., float] = False,
        categorical: Categorical = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())
