"""Other libraries' models at their defaults, behind edutree's encoding, for comparison."""

from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.metaestimators import available_if

from edutree.encoding import Encoder
from edutree.runtime import RandomState, draw_seed, thread_count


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
    "linear": "sklearn.linear_model:RidgeCV",
    "naive-bayes": f"{__name__}:BandedNaiveBayes",
    "svm": "sklearn.svm:SVR",
}
_SETTINGS: dict[str, dict[str, Any]] = {
    # Otherwise a category that a class never had in training rules that class out.
    "GaussianNB": {"var_smoothing": 0.03},
    "LogisticRegression": {"max_iter": 1000},
    "RidgeCV": {"alphas": np.logspace(-3, 5, 33)},
    "LGBMClassifier": {"verbose": -1},
    "LGBMRegressor": {"verbose": -1},
}
_TAKE_MISSING_VALUES = {"decision-tree", "random-forest", "lightgbm", "xgboost"}
_THREADED = {"knn", "random-forest", "lightgbm", "xgboost"}


class LibraryModel(BaseEstimator):
    def __init__(
        self, name: str, *, random_state: RandomState = None, n_jobs: int | None = None
    ) -> None:
        self.name = name
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, path: str, X: Any, y: NDArray[Any]) -> Self:
        maker = resolve_name(path)
        model = maker(**_SETTINGS.get(maker.__name__, {}))
        if "random_state" in model.get_params():
            model.set_params(random_state=draw_seed(self.random_state))
        if self.name in _THREADED:
            model.set_params(n_jobs=thread_count(self.n_jobs))
        self.encoder_ = Encoder.of(X)
        # Of equally near rows, scikit-learn takes the first: in a sorted table, all of one class.
        rows = np.random.default_rng(0).permutation(len(y)) if self.name == "knn" else slice(None)
        # Standardising a rare category's 0 and 1 would make it outweigh every number.
        scaling = (StandardScaler(), ~self.encoder_.discrete)
        filling = [
            make_column_transformer(scaling, remainder="passthrough"),
            SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
        ]
        steps = [] if self.name in _TAKE_MISSING_VALUES else filling
        # Scaling a column with no values divides by zero; the imputer then fills it.
        with np.errstate(invalid="ignore"):
            self.pipeline_: Pipeline = make_pipeline(*steps, model).fit(
                self._matrix(X)[rows], y[rows]
            )
        return self

    def _matrix(self, X: Any) -> NDArray[np.float64]:
        return np.asarray(self.encoder_.transform(X), dtype=np.float64)


class LibraryClassifier(ClassifierMixin, LibraryModel):
    """The classifier called `name`. The SVM ranks the classes but has no probabilities."""

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        return self._fit(_CLASSIFIERS[self.name], X, codes)

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.pipeline_.predict(self._matrix(X))])

    @available_if(lambda self: self.name != "svm")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return np.asarray(self.pipeline_.predict_proba(self._matrix(X)), dtype=np.float64)

    @available_if(lambda self: self.name == "svm")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        return np.asarray(self.pipeline_.decision_function(self._matrix(X)))


class LibraryRegressor(RegressorMixin, LibraryModel):
    """The regressor called `name`. It learns standardised targets, which the SVM needs."""

    def fit(self, X: Any, y: Any) -> Self:
        targets = np.asarray(y, dtype=float)
        self.mean_, self.spread_ = targets.mean(), targets.std() or 1.0
        return self._fit(_REGRESSORS[self.name], X, (targets - self.mean_) / self.spread_)

    def predict(self, X: Any) -> NDArray[np.float64]:
        standard = np.asarray(self.pipeline_.predict(self._matrix(X)), dtype=np.float64)
        return np.asarray(standard * self.spread_ + self.mean_)
