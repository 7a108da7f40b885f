"""Fitting one kind of model on some of the rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from edutree.checks.preparation import Prepared
from edutree.errors import InputError
from edutree.study.selection import select_columns


class Budget:
    """Shares the time that is left among the fits that are left."""

    def __init__(self, seconds: float, n_fits: int) -> None:
        self._deadline = time.monotonic() + seconds
        self._n_fits = n_fits

    def take(self) -> float:
        share = (self._deadline - time.monotonic()) / self._n_fits
        self._n_fits = max(self._n_fits - 1, 1)
        return max(share, 1e-3)


@dataclass(frozen=True)
class Learner:
    """An unfitted estimator, the columns that it may use, and how many of them to choose."""

    estimator: Any
    columns: list[str]
    max_columns: int | None = None
    seed: int = 0
    n_jobs: int | None = None
    budget: Budget | None = None

    def fit(self, data: Prepared, rows: NDArray[np.intp] | slice) -> tuple[Any, list[str]]:
        """The estimator fitted on `rows`, and its columns. Nothing looks at any other row."""
        X, y = data.table[self.columns].iloc[rows], data.y.iloc[rows]
        groups = None if data.groups is None else data.groups[rows]
        if data.target.classes and y.nunique() < 2:
            raise InputError(
                f"Once some students are held out to test the model, {data.target.name!r} has "
                f"only one class left, {str(y.iloc[0])!r}; give more students of the others."
            )
        if self.max_columns is not None:
            count, seed, n_jobs = self.max_columns, self.seed, self.n_jobs
            X = X[select_columns(X, y, groups, data.target, count=count, seed=seed, n_jobs=n_jobs)]
        estimator = clone(self.estimator)
        if self.budget:
            estimator.set_params(time_limit=self.budget.take())
        grouped = groups is not None and has_fit_parameter(estimator, "groups")
        extras = {"groups": groups} if grouped else {}
        return estimator.fit(X, np.asarray(y), **extras), list(X.columns)
