"""Linear members."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.linear_model import RidgeCV, SGDClassifier, SGDRegressor

from edutree import _core
from edutree.cascade.members.base import Fitted, FoldTask, Member, Rows
from edutree.cascade.predictors import DensePredictor, padded

# Past this much arithmetic an iteration, more rows no longer pay for a linear model.
_MOST_PRODUCTS = 6_000_000
_FEWEST_ROWS = 4000
# With this many rows for each weight, the penalty no longer matters.
_PLENTY_OF_ROWS = 50


@dataclass(frozen=True, kw_only=True)
class Linear(Member):
    """Logistic or ridge regression or, under the name "sgd", a linear model fitted by SGD.

    `C` is logistic regression's inverse penalty, and `alpha` the others' penalty. Without one,
    ridge regression chooses its own.

    Each of the `reweightings` fits again with less penalty on the features that mattered and more
    on the others, which finds the few marks that decide a grade among many weak columns.

    In a later layer it reads only the predictions of the layer before. Given the columns too, it
    would learn the difference between a linear member's fits with and without a row, which is
    noise for new rows.
    """

    name: str = "linear"
    C: float = 0.1
    alpha: float | None = None
    reweightings: int = 0
    cost: int = 0

    def fit(self, task: FoldTask) -> Fitted:
        n_outputs, width = task.train.target.n_outputs, task.train.features.values.shape[1]
        first = width - (task.train.features.added or width)
        most = max(_FEWEST_ROWS, _MOST_PRODUCTS // (max(width - first, 30) * n_outputs))
        task = task.thinned(most)
        x = task.standardiser(task.train.features.values)[:, first:].astype(np.float64)
        scales = np.ones(x.shape[1])
        for _ in range(self.reweightings + 1):
            layer = self._solve(x * scales, task)
            layer[:-1] *= scales[:, None]
            sizes = np.linalg.norm(layer[:-1], axis=1)
            if not sizes.any() or len(x) > _PLENTY_OF_ROWS * layer.size or task.must_end:
                break
            scales = sizes / np.sqrt(np.mean(sizes**2))
        whole = padded(np.pad(layer, [(first, 0), (0, 0)]))
        importances = np.pad(sizes * x.std(axis=0), (first, 0))[:width] ** 2
        return task.fitted(DensePredictor(task.standardiser, [[whole]], n_outputs), importances)

    def predictor(self, parts: Sequence[Any], share: float, whole: FoldTask) -> DensePredictor:
        """The mean of linear models is one linear model, so they all stay."""
        return DensePredictor.mean_of(parts)

    def _solve(self, x: NDArray[Any], task: FoldTask) -> NDArray[Any]:
        """A row of weights for each feature, then one of biases."""
        target, y = task.train.target, task.train.target.values
        layer = np.zeros((x.shape[1] + 1, target.n_outputs))
        present = np.unique(y) if target.is_classification else np.zeros(1, dtype=int)
        if target.is_classification:
            # A class that the fold lacks is about as likely as one that it holds once.
            layer[-1] = -np.log(len(y) + 1)
        if (y == y[0]).all():
            layer[-1, present] = 0 if target.is_classification else y[0]
            return layer
        if target.is_classification and self.name != "sgd":
            layer[:, present] = self._logistic(x, task.train, present)
            return layer
        model = self._model(task).fit(x, y, sample_weight=task.train.weights)
        fitted = np.vstack([np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_)])
        layer[:, present] = fitted * [-0.5, 0.5] if len(present) == 2 else fitted
        return layer

    def _logistic(self, x: NDArray[Any], rows: Rows, classes: NDArray[Any]) -> NDArray[np.float64]:
        """As scikit-learn's, whose loss costs far more in Python than in arithmetic."""
        labels = np.searchsorted(classes, rows.target.values).astype(np.uint32)
        weights = np.ones(len(x)) if rows.weights is None else rows.weights
        # Two classes share their log-odds' weights, which halves the sum of the squares.
        C = self.C / 2 if len(classes) == 2 else self.C
        given = (np.ascontiguousarray(x, np.float32), labels, len(classes), weights, C)
        start, options = np.zeros((x.shape[1] + 1) * len(classes)), {"gtol": 5e-4, "maxiter": 100}
        best = minimize(_core.logistic_loss, start, given, "L-BFGS-B", jac=True, options=options).x
        return np.asarray(best.reshape(-1, len(classes)))

    def _model(self, task: FoldTask) -> Any:
        classification = task.train.target.is_classification
        if self.name == "sgd":
            settings = {
                "alpha": self.alpha or 1e-2,
                "max_iter": 20,
                # Averaging the steps keeps the answer from swinging with the last few rows.
                "average": True,
                "learning_rate": "invscaling",
                "eta0": 0.3 / task.train.features.values.shape[1],
                "random_state": task.seed,
            }
            return (
                SGDClassifier("log_loss", **settings)
                if classification
                else SGDRegressor(**settings)
            )
        return RidgeCV(np.logspace(-2, 4, 13) if self.alpha is None else [self.alpha])
