"""What a school would predict without a model."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from edutree.encoding import as_frame
from edutree.evaluation.bootstrap import Floats
from edutree.evaluation.library_models import LibraryClassifier, LibraryRegressor
from edutree.evaluation.target import Task
from edutree.neural.history import read_scores


class MostCommonRegressor(RegressorMixin, BaseEstimator):
    """The most common score; the middle one of several that are equally common."""

    def fit(self, X: Any, y: Any) -> Self:
        modes = pd.Series(np.asarray(y, dtype=float)).mode()
        self.score_ = modes.iloc[len(modes) // 2]
        return self

    def predict(self, X: Any) -> Floats:
        return np.full(len(X), self.score_)


class LastExamRegressor(RegressorMixin, BaseEstimator):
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
    the probabilities and fills the gaps.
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
    another scale. Then, as for text and gaps, a straight line takes them to the outcome's scale.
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
