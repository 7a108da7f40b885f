"""Linear members, fitted by scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, RidgeCV, SGDClassifier, SGDRegressor

from edutree.cascade.members.base import Fitted, Unit
from edutree.cascade.predictors import DensePredictor, padded

# Past this much arithmetic an iteration, more rows no longer pay for a linear model.
_MOST_PRODUCTS = 6_000_000
_FEWEST_ROWS = 4000
_PLENTY = 50


@dataclass(frozen=True)
class Linear:
    """Ridge or logistic regression.

    Each of its `reweightings` fits again with less penalty on the features that mattered and more
    on the others, which finds the few marks that decide a grade among many weak columns.

    In a later layer it reads only the predictions of the layer before. Given the columns too, it
    would subtract a linear member's fit on all rows from its fit without a row, and be left with
    that row's label.
    """

    name: str = "linear"
    strength: float = 0.1
    reweightings: int = 0
    cost: int = 0

    def fit(self, unit: Unit) -> Fitted:
        outputs, width = max(unit.outcome.n_classes, 1), unit.train.values.shape[1]
        first = width - (unit.train.added or width)
        most = max(_FEWEST_ROWS, _MOST_PRODUCTS // (max(width - first, 30) * outputs))
        unit = unit.thinned(most)
        x = unit.standardiser(unit.train.values)[:, first:].astype(np.float64)
        scales = np.ones(x.shape[1])
        for _ in range(self.reweightings + 1):
            layer = self._solve(x * scales, unit)
            layer[:-1] *= scales[:, None]
            sizes = np.linalg.norm(layer[:-1], axis=1)
            # With many rows for each weight, the penalty no longer matters.
            if not sizes.any() or len(x) > _PLENTY * layer.size or unit.must_end:
                break
            scales = sizes / np.sqrt(np.mean(sizes**2))
        whole = padded(np.pad(layer, [(first, 0), (0, 0)]))
        importances = np.pad(sizes * x.std(axis=0), (first, 0))[:width] ** 2
        return Fitted(
            DensePredictor(unit.standardiser, [[whole]], unit.outcome.n_classes), importances
        )

    def _solve(self, x: NDArray[Any], unit: Unit) -> NDArray[Any]:
        """A row of weights for each feature, then one of biases."""
        y = unit.outcome.values
        layer = np.zeros((x.shape[1] + 1, max(unit.outcome.n_classes, 1)))
        present = np.unique(y) if unit.outcome.n_classes else np.zeros(1, dtype=int)
        if unit.outcome.n_classes:
            # A class that the fold lacks is about as likely as one that it holds once.
            layer[-1] = -np.log(len(y) + 1)
        if (y == y[0]).all():
            layer[-1, present] = 0 if unit.outcome.n_classes else y[0]
            return layer
        model = self._model(unit).fit(x, y, sample_weight=unit.weights)
        fitted = np.vstack([np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_)])
        layer[:, present] = fitted * [-0.5, 0.5] if len(present) == 2 else fitted
        return layer

    def _model(self, unit: Unit) -> Any:
        classes = unit.outcome.n_classes
        if self.name == "sgd":
            # Averaging the steps keeps the probabilities from swinging with the last few rows.
            shared = {"alpha": 1e-2, "max_iter": 20, "average": True, "random_state": unit.seed}
            steady = {"learning_rate": "invscaling", "eta0": 0.3 / unit.train.values.shape[1]}
            return (
                SGDClassifier("log_loss", **shared, **steady)
                if classes
                else SGDRegressor(**shared, **steady)
            )
        if classes:
            return LogisticRegression(C=self.strength, tol=5e-4, max_iter=100)
        return RidgeCV(np.logspace(-2, 4, 13))
