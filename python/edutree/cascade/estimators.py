"""The default cascade, for classification and regression."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.base import Cascade, ClassifyingCascade
from edutree.cascade.recipe import Recipe, TableSize
from edutree.estimator import TableRegressorMixin


class CascadeClassifier(ClassifyingCascade):
    """Forests, a booster, a linear model and a small network, blended for true probabilities.

    Each further layer reads the predictions of the one before beside the columns, and gives two
    fifths of the answer.

    Parameters
    ----------
    min_layers
        The layers that are kept whether or not they gain.
    max_layers
        The most layers. One past `min_layers` stays only if it lowers the out-of-fold loss by a
        standard error. None is `min_layers`: on tables a second layer seldom gains, and judging it
        takes time.
    members
        The models of every layer: scikit-learn estimators, or any of "random_forest",
        "completely_random_forest", "lightgbm", "xgboost", "linear", "sgd", "mlp" and, for
        regression, "kernel_ridge". None chooses them by the table's size and by cheap tests.
    member_params
        Settings by member, such as `{"lightgbm": {"num_leaves": 31}}`. An estimator goes by the
        name of its class, and the scanning forests by "scanner". A search can vary one setting as
        `member_params__lightgbm__num_leaves`.
    n_folds
        The folds of the out-of-fold predictions. None chooses by the table's size.
    categorical
        The columns whose numbers are codes: names, positions or a mask.
    windows
        Scans the rows first, for series and images; with `stride`, `pool` and `shape` as in
        `MultiGrainedScanner`. The raw columns stay. "auto" scans only if a quick forest clearly
        gains by it, or if the scan is given any other setting; "always" makes no such test.
    class_weight
        "balanced" or a weight for each class. It weights the blend too, and `predict_real_proba`
        undoes it.
    sampler
        Rebalances each training fold: "adasyn", "smote", "borderline-smote", "smote-enn",
        "smote-tomek", "random-over", "random-under", an `edutree.ADASYN` or any imbalanced-learn
        sampler. `predict_real_proba` undoes it.
    time_limit
        Seconds. Cheap members run first, and one always finishes.

    Attributes
    ----------
    classes_
        The classes: sorted, or in their own order if `y` is an ordered categorical.
    history_
        A frame with a row for each member of each layer, and a row "all" for the cascade so far:
        out-of-fold `loss` (log loss or RMSE) and `score` (accuracy or R²), `weight`, `seconds`,
        and whether it was `kept`. `rows` counts the rows scored, which are fewer for a member that
        was given up early. For a layer that was, "all" has the earlier answer on the other rows.
    n_layers_
        The layers kept.
    oof_predictions_
        What `predict_proba`, or a regressor's `predict`, gives for each training row when it is
        held out. A model file does not hold them.
    validation_score_
        The score of `oof_predictions_`.
    feature_importances_
        Each of the user's columns' share.
    """

    def _recipe(self, size: TableSize) -> Recipe:
        from edutree.cascade import defaults

        return defaults.recipe(size, self.members)


class CascadeRegressor(TableRegressorMixin, Cascade):
    """The default cascade for regression. See `CascadeClassifier`."""

    def staged_predict(self, X: Any) -> Iterator[NDArray[np.float64]]:
        """`predict` after each layer."""
        return (stage[:, 0] for stage in self._staged_outputs(X))

    def _recipe(self, size: TableSize) -> Recipe:
        from edutree.cascade import defaults

        return defaults.recipe(size, self.members)
