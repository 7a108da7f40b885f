"""The one evaluation step: fit on some rows, predict the others, and score that.

`fit` and `compare` both stand on it, so a model gets the same figures from either.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from edutree.errors import InputError
from edutree.evaluation import metrics
from edutree.evaluation.dataset import Dataset, Rows
from edutree.evaluation.predictions import Predictions
from edutree.evaluation.splits import Split


@dataclass(frozen=True)
class Fitted:
    """A fitted estimator, and the columns that it takes. None is all of them."""

    estimator: Any
    columns: list[Any] | None


@dataclass(frozen=True)
class Learner:
    """An unfitted estimator, and the columns that it may use. None is all of them."""

    estimator: Any
    columns: list[Any] | None = None

    @property
    def has_seed(self) -> bool:
        return hasattr(self.estimator, "set_params") and hasattr(self.estimator, "random_state")

    def reseeded(self, step: int) -> Self:
        """The learner with its seed moved on by `step`, if that is a number."""
        if not self.has_seed or not isinstance(seed := self.estimator.random_state, Integral):
            return self
        estimator = clone(self.estimator).set_params(random_state=(int(seed) + step) % 2**31)
        return replace(self, estimator=estimator)

    def fit(self, data: Dataset, rows: Rows) -> Fitted:
        """A copy of the estimator, fitted on `rows`. Nothing looks at any other row."""
        y = np.asarray(data.y.iloc[rows])
        if data.target.classes and not np.ptp(data.truth[rows]):
            raise InputError(
                f"Once some students are held out to test the model, {data.target.name!r} has "
                f"only one class left, {str(y[0])!r}; give more students of the others."
            )
        estimator = clone(self.estimator, safe=False)
        grouped = data.groups is not None and has_fit_parameter(estimator, "groups")
        extras = {"groups": data.groups_of(rows)} if grouped else {}
        estimator.fit(data.features(rows, self.columns), y, **extras)
        return Fitted(estimator, self.columns)


@dataclass(frozen=True)
class HitRule:
    """When a predicted number counts as right; see `metrics.hit_rate`."""

    tolerance: float | None = None
    cutoffs: Sequence[float] | None = None

    def settled(self, data: Dataset) -> "HitRule":
        """The rule with its default filled in. A faulty one is refused before any fit."""
        given = self.tolerance is not None or self.cutoffs is not None
        if data.target.classes:
            if given:
                raise InputError("`tolerance=` and `cutoffs=` are for regression; leave them out.")
            return self
        rule = self if given else HitRule(metrics.usual_tolerance(data.truth))
        metrics.hit_rate([0], [0], tolerance=rule.tolerance, cutoffs=rule.cutoffs)
        return rule


@dataclass(frozen=True)
class HeldOut:
    """Predictions for `rows` of the data, by models that were not fitted on them."""

    data: Dataset
    rows: NDArray[np.intp]
    predictions: Predictions

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        rows = np.concatenate([part.rows for part in parts])
        return cls(parts[0].data, rows, Predictions.joined([part.predictions for part in parts]))

    def take(self, which: NDArray[Any]) -> "HeldOut":
        return HeldOut(self.data, self.rows[which], self.predictions.take(which))

    @cached_property
    def truth(self) -> NDArray[Any]:
        return self.data.truth[self.rows]

    @property
    def groups(self) -> NDArray[np.intp] | None:
        return self.data.groups_of(self.rows)

    @property
    def students(self) -> NDArray[np.intp]:
        """A number for each row, which one student's rows share."""
        return self.rows if self.groups is None else self.groups

    @cached_property
    def n_students(self) -> int:
        return len(pd.unique(self.students))

    def scores(self, hit_rule: HitRule, *, intervals: bool = True) -> pd.DataFrame:
        """A row for each score, with its `value` and the 95% interval from `low` to `high`."""
        if self.data.target.scale:
            return metrics.regression_scores(
                self.truth,
                self.predictions.predicted,
                tolerance=hit_rule.tolerance,
                cutoffs=hit_rule.cutoffs,
                groups=self.groups,
                intervals=intervals,
            )
        scores = metrics.classification_scores(
            *self._classified(),
            ordered=self.data.target.ordered,
            groups=self.groups,
            intervals=intervals,
        )
        return scores.drop("log_loss", errors="ignore") if self.predictions.only_ranks else scores

    def per_class(self, *, intervals: bool = True) -> pd.DataFrame:
        """A row for each class, as `metrics.per_class_scores` gives it."""
        table = metrics.per_class_scores(
            *self._classified(), groups=self.groups, intervals=intervals
        )
        return table.set_axis(pd.Index(self.data.target.classes, name="class"))

    def confusion(self) -> pd.DataFrame:
        """Counts, with a row for each real class and a column for each predicted one."""
        classes = pd.Index(self.data.target.classes)
        return metrics.confusion(classes[self.truth], classes[self.predictions.predicted], classes)

    def confusion_students(self) -> pd.DataFrame:
        """As `confusion`, but a student counts once in a cell, however many rows are there."""
        cells = {"student": self.students, "real": self.truth, "said": self.predictions.predicted}
        return self.take(~pd.DataFrame(cells).duplicated().to_numpy()).confusion()

    def class_sizes(self) -> dict[Any, int]:
        """The number of different students in each class."""
        sizes = pd.Series(self.students).groupby(self.truth).nunique()
        return {label: int(sizes.get(n, 0)) for n, label in enumerate(self.data.target.classes)}

    def _classified(self) -> tuple[NDArray[Any], NDArray[Any], range, NDArray[Any] | None]:
        chances = self.predictions.probabilities
        codes = range(len(self.data.target.classes))
        return self.truth, self.predictions.predicted, codes, chances if chances.size else None


@dataclass(frozen=True)
class Evaluation:
    """A model fitted on one side of a split, its predictions for the other, and the times taken."""

    model: Fitted
    held_out: HeldOut
    seconds: dict[str, float]


def evaluate(learner: Learner, data: Dataset, split: Split) -> Evaluation:
    """Fit on the split's training rows, and predict its test rows."""
    train, test = split
    start, cpu_start = time.perf_counter(), time.process_time()
    model = learner.fit(data, train)
    seconds = {
        "fit_seconds": time.perf_counter() - start,
        "fit_cpu_seconds": time.process_time() - cpu_start,
    }
    X = data.features(test, model.columns)
    start = time.perf_counter()
    answers = model.estimator.predict(X)
    seconds["predict_seconds"] = time.perf_counter() - start
    predictions = Predictions.of(model.estimator, X, data.target, answers)
    return Evaluation(model, HeldOut(data, test, predictions), seconds)
