"""Fewer questions on the form: the few columns that predict best."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_selection import SelectFromModel

from edutree.advising.summaries import read_values
from edutree.encoding import Schema
from edutree.evaluation.models import Task, make_model

_MOST_ROWS = 10_000
# Columns go a few at a time, so that of two which say the same, one stays.
_KEPT_EACH_ROUND = 0.8


def select_columns(
    X: pd.DataFrame, y: pd.Series, count: int, task: Task, seed: int, n_jobs: int | None
) -> list[str]:
    """The names of `count` columns, in the table's order."""
    rows = np.random.default_rng(seed).permutation(len(X))[:_MOST_ROWS]
    sample, truth = X.iloc[rows], np.asarray(y)[rows]
    matrix: NDArray[Any] = read_values(Schema.of(sample).columns, sample).T
    forest = make_model(
        "random-forest",
        task,
        random_state=seed,
        n_jobs=n_jobs,
        min_samples_leaf=len(rows) // 100 + 1,
        max_features=0.4,
    )
    kept = np.arange(X.shape[1])
    while len(kept) > count:
        size = max(count, int(len(kept) * _KEPT_EACH_ROUND))
        selector = SelectFromModel(forest, threshold=-np.inf, max_features=size)
        kept = kept[selector.fit(matrix[:, kept], truth).get_support()]
    return list(X.columns[kept])
