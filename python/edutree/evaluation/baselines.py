"""What a school would predict without a model."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from edutree.encoding import Schema, as_frame
from edutree.estimator import TableEstimator
from edutree.evaluation.bootstrap import Floats
from edutree.evaluation.library_models import LibraryClassifier, LibraryRegressor
from edutree.evaluation.target import Task
from edutree.neural.history import read_scores


class MostCommonClassifier(ClassifierMixin, BaseEstimator):
    """The most common class for everyone, and each class's share as its probability."""

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, counts = np.unique(np.asarray(y), return_counts=True)
        self.shares_, self.n_features_in_ = counts / counts.sum(), X.shape[1]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[np.full(len(X), self.shares_.argmax())])

    def predict_proba(self, X: Any) -> Floats:
        return np.tile(self.shares_, (len(X), 1))


class MeanRegressor(RegressorMixin, BaseEstimator):
    """The mean score, for everyone."""

    def fit(self, X: Any, y: Any) -> Self:
        self.score_ = float(self._typical(pd.Series(np.asarray(y, dtype=float))))
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X: Any) -> Floats:
        return np.full(len(X), self.score_)

    def _typical(self, scores: pd.Series) -> Any:
        return scores.mean()


class MostCommonRegressor(MeanRegressor):
    """The most common score; the middle one of several that are equally common."""

    def _typical(self, scores: pd.Series) -> Any:
        modes = scores.mode()
        return modes.iloc[len(modes) // 2]


class LastExamRegressor(RegressorMixin, TableEstimator):
    """The student's latest score, or the mean outcome for a student who sat no exam.

    With several subjects, the outcome may be any of them, their total or their mean: the one that
    is nearest on the training rows is used.
    """

    def __init__(self, history: Sequence[Sequence[Any]]) -> None:
        self.history = history

    def fit(self, X: Any, y: Any) -> Self:
        targets = np.asarray(y, dtype=float)
        self.mean_ = targets.mean()
        errors = (self._candidates(X) - targets[:, None]) ** 2
        self.choice_ = int(errors.mean(axis=0).argmin())
        self._note_columns(Schema.of(X))
        return self

    def predict(self, X: Any) -> Floats:
        return self._candidates(X)[:, self.choice_]

    def _candidates(self, X: Any) -> Floats:
        scores = read_scores(as_frame(X), self.history)
        latest = scores[:, 0]
        for exam in scores.swapaxes(0, 1):
            latest = np.where(np.isnan(exam), latest, exam)
        candidates = np.column_stack([latest, latest.sum(axis=1), latest.mean(axis=1)])
        return np.where(np.isnan(candidates), self.mean_, candidates)


def formula_model(column: Any, task: Task) -> Any:
    """An estimator of the school's present formula, whose result is in `column`."""
    return (FormulaClassifier if task == "classification" else FormulaRegressor)(column)


class FormulaClassifier(ClassifierMixin, BaseEstimator):
    """The school's present formula, whose result is in `column`.

    A column that holds the outcome's own labels is taken at its word (`as_given_`). Points, or
    other labels, become outcomes through a logistic model of that column alone, which also gives
    the probabilities and fills in missing values.
    """

    def __init__(self, column: Any) -> None:
        self.column = column

    def fit(self, X: Any, y: Any) -> Self:
        given = as_frame(X)[[self.column]]
        self.model_ = LibraryClassifier("linear", random_state=0).fit(given, y)
        self.classes_ = self.model_.classes_
        values = given[self.column].dropna()
        is_class = values.isin(self.classes_)
        # Points may equal a numbered class by chance; text does not.
        is_points = pd.api.types.is_numeric_dtype(values)
        self.as_given_ = bool(is_class.all() if is_points else is_class.any())
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        given = as_frame(X)[[self.column]]
        learnt = self.model_.predict(given)
        if not self.as_given_:
            return learnt
        codes = pd.Index(self.classes_, dtype=object).get_indexer(given[self.column].astype(object))
        return np.where(codes >= 0, self.classes_[codes], learnt)

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(self.model_.predict_proba(as_frame(X)[[self.column]]))


class FormulaRegressor(RegressorMixin, BaseEstimator):
    """The school's present formula, whose result is in `column`.

    Its numbers are taken as they are (`as_given_`), unless they do worse than the mean, which shows
    another scale. Then, as for text and missing values, a straight line converts them.
    """

    def __init__(self, column: Any) -> None:
        self.column = column

    def fit(self, X: Any, y: Any) -> Self:
        given, targets = as_frame(X)[[self.column]], np.asarray(y, dtype=float)
        self.model_ = LibraryRegressor("linear", random_state=0).fit(given, targets)
        errors = pd.Series(self._numbers(given) - targets)
        self.as_given_ = bool((errors**2).mean() <= targets.var())
        return self

    def predict(self, X: Any) -> Floats:
        given = as_frame(X)[[self.column]]
        learnt, numbers = self.model_.predict(given), self._numbers(given)
        return np.where(np.isnan(numbers), learnt, numbers) if self.as_given_ else learnt

    def _numbers(self, given: pd.DataFrame) -> Floats:
        numbers = pd.to_numeric(given[self.column], errors="coerce")
        return np.asarray(numbers.to_numpy(dtype=float, na_value=np.nan))
