"""Fewer questions on the form: the few columns that predict best."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_selection import SelectFromModel

from edutree.encoding import Schema
from edutree.estimator import TableEstimator
from edutree.evaluation.dataset import Dataset
from edutree.evaluation.models import make_model
from edutree.evaluation.target import Target
from edutree.prediction.reasons import MOST_COLUMNS
from edutree.prediction.summaries import read_values
from edutree.splits import fold_numbers
from edutree.study.importance import added_errors

_MOST_ROWS = 6_000
_FOLDS = 3
# Columns go a few at a time, so that of two which say the same, one stays.
_KEPT_EACH_ROUND = 0.75


class _Ranker(TableEstimator):
    """Ranks columns by how much they help a forest on rows that it has not seen.

    A forest's own importances would prefer a column of noise with many values to a telling
    yes-or-no question. They serve only to thin out a wide table.
    """

    def __init__(self, target: Target, seed: int, n_jobs: int | None) -> None:
        self.target = target
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: NDArray[Any], y: NDArray[Any], groups: Any = None) -> Self:
        frame, target = pd.DataFrame(X), self.target
        forest = make_model(
            "random-forest", target.task, random_state=self.seed, n_jobs=self.n_jobs
        )
        forest.set_params(n_estimators=60, min_samples_leaf=3, max_features=0.4)
        truth = target.encode(y)
        folds = fold_numbers(len(y), _FOLDS, self.seed, groups=groups)
        sides = [folds == fold for fold in np.unique(folds) if np.ptp(truth[folds != fold])]
        if X.shape[1] > MOST_COLUMNS or not sides:
            self.feature_importances_ = forest.fit(frame, y).feature_importances_
            return self
        parts = [
            added_errors(forest.fit(frame[~test], y[~test]), frame[test], truth[test], target)
            for test in sides
        ]
        gains = pd.concat(parts).mean().sort_index().to_numpy()
        # The selector ranks by size, whatever the sign.
        self.feature_importances_ = gains - gains.min()
        return self


@dataclass(frozen=True)
class ColumnSelection:
    """Chooses `count` columns by recursive elimination."""

    count: int
    seed: int
    n_jobs: int | None

    def choose(self, data: Dataset) -> list[str]:
        """The names of the chosen columns, in the table's order."""
        rows = np.random.default_rng(self.seed).permutation(len(data.y))[:_MOST_ROWS]
        sample, labels = pd.DataFrame(data.features(rows)), np.asarray(data.y)[rows]
        matrix = read_values(Schema.of(sample).columns, sample).T
        ranker = _Ranker(data.target, self.seed, self.n_jobs)
        kept = np.arange(sample.shape[1])
        while len(kept) > self.count:
            size = max(self.count, int(len(kept) * _KEPT_EACH_ROUND))
            selector = SelectFromModel(ranker, threshold=0, max_features=size)
            selector.fit(matrix[:, kept], labels, groups=data.groups_of(rows))
            kept = kept[selector.get_support()]
        return list(sample.columns[kept])
