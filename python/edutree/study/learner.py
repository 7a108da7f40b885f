"""The learner of a study, which may choose its columns and keep to a time limit."""

import time
from dataclasses import dataclass

from sklearn.base import clone

from edutree.evaluation.dataset import Dataset, Rows
from edutree.evaluation.step import Fitted, Learner
from edutree.study.selection import ColumnSelection


class TimeBudget:
    """Shares the time that is left among the fits that are left."""

    def __init__(self, seconds: float, n_fits: int) -> None:
        self._deadline = time.monotonic() + seconds
        self._n_fits = n_fits

    def take(self) -> float:
        share = (self._deadline - time.monotonic()) / self._n_fits
        self._n_fits = max(self._n_fits - 1, 1)
        return max(share, 1e-3)


@dataclass(frozen=True)
class LimitedLearner(Learner):
    """A learner with limits. It chooses columns anew in each fit, so the test rows have no say."""

    selection: ColumnSelection | None = None
    budget: TimeBudget | None = None

    def fit(self, data: Dataset, rows: Rows) -> Fitted:
        estimator, columns = self.estimator, self.columns
        if self.selection:
            X, y = data.features(rows, columns), data.y.iloc[rows]
            columns = self.selection.choose(Dataset(X, y, data.target, data.groups_of(rows)))
        if self.budget:
            estimator = clone(estimator).set_params(time_limit=self.budget.take())
        return Learner(estimator, columns).fit(data, rows)
