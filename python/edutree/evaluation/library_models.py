"""Other libraries' models at their defaults, behind edutree's encoding."""

import copy
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.metaestimators import available_if

from edutree.encoding import Encoder, Scaler
from edutree.estimator import TableEstimator
from edutree.evaluation.bootstrap import Floats
from edutree.evaluation.plain_models import PlainModel, plain_model
from edutree.runtime import RandomState, draw_seed, thread_count

# With 200 rows for each feature, the best penalty gains under 0.25% in RMSE, and on more than
# 20,000 rows finding it takes many times as long as the fit.
_PLENTY_OF_ROWS, _FEW_ROWS = 200, 20_000


class BandedNaiveBayes(RegressorMixin, BaseEstimator):
    """Naive Bayes for a number: the mean of the likeliest of twenty equally common bands."""

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        edges = np.quantile(y, np.linspace(0, 1, 21)[1:-1])
        bands = np.unique(np.digitize(y, edges), return_inverse=True)[1]
        self.means_ = np.bincount(bands, y) / np.bincount(bands)
        self.bayes_ = GaussianNB(**_SETTINGS["GaussianNB"]).fit(X, bands)
        return self

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.means_[self.bayes_.predict(X)])


class TunedRidge(RegressorMixin, BaseEstimator):
    """Ridge regression, its penalty chosen by leave-one-out error wherever that matters."""

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        plenty = len(X) > max(_FEW_ROWS, _PLENTY_OF_ROWS * X.shape[1])
        ridge = (Ridge() if plenty else RidgeCV(np.logspace(-3, 5, 33))).fit(X, y)
        self.coef_, self.intercept_ = ridge.coef_, ridge.intercept_
        return self

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(X @ self.coef_ + self.intercept_)


_CLASSIFIERS = {
    "linear": "sklearn.linear_model:LogisticRegression",
    "naive-bayes": "sklearn.naive_bayes:GaussianNB",
    "knn": "sklearn.neighbors:KNeighborsClassifier",
    "svm": "sklearn.svm:SVC",
    "decision-tree": "sklearn.tree:DecisionTreeClassifier",
    "random-forest": "sklearn.ensemble:RandomForestClassifier",
    "gradient-boosting": "sklearn.ensemble:GradientBoostingClassifier",
    "lightgbm": "lightgbm:LGBMClassifier",
    "xgboost": "xgboost:XGBClassifier",
}
_REGRESSORS = {name: path.replace("Classifier", "Regressor") for name, path in _CLASSIFIERS.items()}
_REGRESSORS |= {
    "linear": f"{__name__}:TunedRidge",
    "naive-bayes": f"{__name__}:BandedNaiveBayes",
    "svm": "sklearn.svm:SVR",
}
_SETTINGS: dict[str, dict[str, Any]] = {
    # Otherwise a category that a class never had in training rules that class out.
    "GaussianNB": {"var_smoothing": 0.03},
    "LogisticRegression": {"max_iter": 1000},
    "LGBMClassifier": {"verbose": -1},
    "LGBMRegressor": {"verbose": -1},
}
_TAKE_MISSING_VALUES = {"decision-tree", "random-forest", "lightgbm", "xgboost"}
_THREADED = {"knn", "random-forest", "lightgbm", "xgboost"}


@dataclass(frozen=True, eq=False)
class Imputer:
    """Standardises numbers, and fills in `medians`. Each of `incomplete` gets an indicator."""

    scaler: Scaler
    medians: Floats
    incomplete: NDArray[np.intp]

    @classmethod
    def of(cls, matrix: Floats, discrete: NDArray[np.bool_]) -> Self:
        # Standardising a rare category's 0 and 1 would make it outweigh every number.
        scaler = Scaler.standard(matrix).with_spread(discrete, 1.0)
        medians = pd.DataFrame(scaler.transform(matrix)).median().fillna(0.0).to_numpy()
        return cls(scaler, medians, np.flatnonzero(np.isnan(matrix).any(axis=0)))

    def transform(self, matrix: Floats) -> Floats:
        missing = np.isnan(matrix)
        filled = np.where(missing, self.medians, self.scaler.transform(matrix))
        return np.hstack([filled, missing[:, self.incomplete]])


class LibraryModel(TableEstimator):
    """`model_` is the library's own estimator or, after `storable`, a `PlainModel`."""

    def __init__(
        self, name: str, *, random_state: RandomState = None, n_jobs: int | None = None
    ) -> None:
        self.name = name
        self.random_state = random_state
        self.n_jobs = n_jobs

    def storable(self) -> Self:
        """A copy that predicts the same without its library, so that it can be saved."""
        width = len(self.encoder_.sources) + (len(self.imputer_.incomplete) if self.imputer_ else 0)
        plain = copy.copy(self)
        plain.model_ = plain_model(self.name, self.model_, width, thread_count(self.n_jobs))
        return plain

    def _fit(self, path: str, X: Any, y: NDArray[Any]) -> Self:
        maker = resolve_name(path)
        model = maker(**_SETTINGS.get(maker.__name__, {}))
        if "random_state" in model.get_params():
            model.set_params(random_state=draw_seed(self.random_state))
        if self.name in _THREADED:
            model.set_params(n_jobs=thread_count(self.n_jobs))
        self.encoder_: Encoder = Encoder.of(X)
        matrix = self.encoder_.transform(X).astype(np.float64)
        self.imputer_: Imputer | None = None
        if self.name not in _TAKE_MISSING_VALUES:
            self.imputer_ = Imputer.of(matrix, self.encoder_.discrete)
            matrix = self.imputer_.transform(matrix)
        # Of equally near rows, scikit-learn takes the first: in a sorted table, all of one class.
        rows = np.random.default_rng(0).permutation(len(y)) if self.name == "knn" else slice(None)
        self.model_: Any = model.fit(matrix[rows], y[rows])
        self._note_columns(self.encoder_.schema)
        return self

    def _outputs(self, X: Any, method: str) -> Floats:
        """Rows by outputs, from a `method` of the library or from the plain model."""
        self._check_fitted()
        parts = []
        for batch in self.encoder_.batches(X):
            matrix = batch.astype(np.float64)
            matrix = self.imputer_.transform(matrix) if self.imputer_ else matrix
            if isinstance(self.model_, PlainModel):
                parts.append(self.model_.outputs(matrix, thread_count(self.n_jobs)))
            else:
                parts.append(getattr(self.model_, method)(matrix))
        return np.concatenate(parts, dtype=np.float64)


class LibraryClassifier(ClassifierMixin, LibraryModel):
    """The classifier called `name`. The SVM ranks the classes but has no probabilities."""

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        return self._fit(_CLASSIFIERS[self.name], X, codes)

    def predict(self, X: Any) -> NDArray[Any]:
        if self.name == "svm":
            return np.asarray(self.classes_[self._outputs(X, "predict").astype(np.intp)])
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    @available_if(lambda self: self.name != "svm")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return self._outputs(X, "predict_proba")

    @available_if(lambda self: self.name == "svm")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        return self._outputs(X, "decision_function")


class LibraryRegressor(RegressorMixin, LibraryModel):
    """The regressor called `name`. It learns standardised targets, which the SVM needs."""

    def fit(self, X: Any, y: Any) -> Self:
        targets = np.asarray(y, dtype=float)
        self.target_centre_, self.target_scale_ = float(targets.mean()), float(targets.std()) or 1.0
        standard = (targets - self.target_centre_) / self.target_scale_
        return self._fit(_REGRESSORS[self.name], X, standard)

    def predict(self, X: Any) -> Floats:
        return self._outputs(X, "predict").ravel() * self.target_scale_ + self.target_centre_
