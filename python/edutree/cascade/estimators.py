"""The default cascade, for classes and for numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

from edutree.cascade import defaults
from edutree.cascade.base import Cascade, ClassifyingCascade
from edutree.cascade.recipe import Recipe, Size, choose_members
from edutree.estimator import TableRegressorMixin
from edutree.runtime import RandomState, check_whole
from edutree.scanning.windows import Windows


class _DefaultRecipe(Cascade):
    def _recipe(self, size: Size) -> Recipe:
        names = defaults.first_layer(size) if self.members is None else self.members
        first = choose_members(names, defaults.members_by_name(size), size)
        return Recipe(
            first,
            later=defaults.later_layer(size) if self.members is None else first,
            folds=defaults.fold_count(size)
            if self.n_folds is None
            else check_whole("n_folds", self.n_folds, 2),
            max_layers=self.max_layers,
            blended=True,
        )


class CascadeClassifier(_DefaultRecipe, ClassifyingCascade):
    """Forests, boosters, a linear model and a small network, blended for true probabilities.

    A second, cheap layer reads the first one's out-of-fold predictions beside the columns, and
    gives two fifths of the answer.

    Parameters
    ----------
    max_layers
        The most layers. Those past the second are grown only from 20,000 rows up; a tenth of the
        rows is then set aside, and a layer stays only if it gains on them.
    members
        The models of every layer: scikit-learn estimators, or any of "random_forest",
        "completely_random_forest", "lightgbm", "xgboost", "linear", "sgd" and "mlp". None chooses
        them by the table's size.
    n_folds
        The inner folds. None chooses by the table's size.
    windows
        Scans the rows first, for series and images; with `stride`, `pool` and `shape` as in
        `MultiGrainedScanner`. The raw columns stay.
    class_weight
        "balanced" or a weight for each class. It weights the blend too, and `predict_real_proba`
        undoes it.
    time_limit
        Seconds. Cheap members run first, and one always finishes.

    Attributes
    ----------
    history_
        A frame with a row for each member of each layer, and a row "all" for the cascade so far:
        out-of-fold `loss` (log loss or RMSE) and `score` (accuracy or R²), `weight`, `seconds`, and
        whether it was `kept`.
    n_layers_
        The layers kept.
    validation_score_
        The out-of-fold score of the answer.
    feature_importances_
        Each of the user's columns' share, from the first layer.
    """

    def __init__(
        self,
        *,
        max_layers: int = 2,
        members: Sequence[Any] | None = None,
        n_folds: int | None = None,
        windows: Windows = None,
        stride: int | None = None,
        pool: int | None = None,
        shape: tuple[int, int] | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())


class CascadeRegressor(TableRegressorMixin, _DefaultRecipe):
    """The default cascade for numbers. See `CascadeClassifier`."""

    def __init__(
        self,
        *,
        max_layers: int = 2,
        members: Sequence[Any] | None = None,
        n_folds: int | None = None,
        windows: Windows = None,
        stride: int | None = None,
        pool: int | None = None,
        shape: tuple[int, int] | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())
