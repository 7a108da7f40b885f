"""Kernel ridge regression: the member for smooth outcomes with little noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.linear_model import RidgeCV

from edutree.cascade.kernel import KernelPredictor, LogScale, distances, matern
from edutree.cascade.members.base import Fitted, FoldTask, OptionalMember, Rows
from edutree.cascade.members.screening import forest_residuals

# Time grows with the cube of the rows that choose the length scales, and of the centres.
_TUNING_ROWS = 400
_TUNING_STEPS = 10
_MOST_CENTRES = 1000
_MOST_ROWS = 4000
# A centre is a random mixture of this many neighbours, so that the model holds no student's row.
_ROWS_A_CENTRE = 5
# As a share of the kernel's height. Single precision needs this much to invert it.
_LEAST_NOISE = 5e-4

_SCREENING_ROWS = 300
# It may help if a forest explains half the variance, and it errs a quarter less than both that
# forest and a linear model.
_MOST_UNEXPLAINED = 0.5
_MOST_ERROR = 0.75


class _Tuned(NamedTuple):
    relevance: NDArray[np.float64]
    noise: float
    leave_one_out_error: float


@dataclass(frozen=True)
class KernelRidge(OptionalMember):
    """A Gaussian process's mean, with a length scale for each feature."""

    name: str = "kernel_ridge"
    cost: int = 5

    def may_help(self, rows: Rows, seed: int) -> bool:
        whole = forest_residuals(rows, seed)
        if np.mean(whole.errors**2) >= _MOST_UNEXPLAINED * whole.rows.target.values.var():
            return False
        few, errors, _ = forest_residuals(whole.rows[:_SCREENING_ROWS], seed)
        x, y = LogScale.of(few.features.values)(few.features.values), few.target.values
        linear_error = -RidgeCV().fit(x.astype(np.float64), y).best_score_
        error = _tune(x, y).leave_one_out_error
        return bool(error < _MOST_ERROR * min(np.mean(errors**2), linear_error))

    def fit(self, task: FoldTask) -> Fitted:
        predictor = self._fit(task)
        return task.fitted(predictor, predictor.relevance[: task.train.features.bins.shape[1]] ** 2)

    def predictor(self, parts: Sequence[Any], share: float, whole: FoldTask) -> KernelPredictor:
        """It has no use for held-out rows, and one fit on all rows beats the mean of the folds'."""
        return self._fit(whole)

    def _fit(self, task: FoldTask) -> KernelPredictor:
        train = task.thinned(_MOST_ROWS).train
        scale, few = LogScale.of(train.features.values), train.at_most(_TUNING_ROWS, task.seed)
        relevance, noise, _ = _tune(scale(few.features.values), few.target.values)
        return _solve(train, scale, relevance, noise, task.seed)


def _tune(x: NDArray[np.float32], y: NDArray[Any]) -> _Tuned:
    """Raise the marginal likelihood by Rprop, which needs few steps and no learning rate."""
    y = (y - y.mean()).astype(np.float32)
    logs = np.log([*np.full(x.shape[1], x.shape[1] ** -0.5), 0.1])
    steps, earlier = np.full(len(logs), 0.5), np.zeros(len(logs))
    for _ in range(_TUNING_STEPS):
        slopes, error = _slopes(x * np.exp(logs[:-1], dtype=np.float32), y, np.exp(logs[-1]))
        # A log-normal prior, since a rare category says little about its own length scale.
        slopes[:-1] -= logs[:-1] - logs[:-1].mean()
        steps = np.where(slopes * earlier < 0, steps / 2, np.minimum(1.1 * steps, 0.8))
        logs, earlier = logs + steps * np.sign(slopes), slopes
        logs[-1] = max(logs[-1], np.log(_LEAST_NOISE))
    return _Tuned(np.exp(logs[:-1]), float(np.exp(logs[-1])), error)


def _slopes(
    points: NDArray[np.float32], y: NDArray[np.float32], noise: float
) -> tuple[NDArray[np.float64], float]:
    """Of twice the log likelihood, by the logarithms of each relevance and of the noise.

    The leave-one-out error comes with them, since it costs nothing more.
    """
    distance = distances(points, points)
    inverse = _inverse(matern(distance), noise)
    dual = inverse @ y
    by_cell = np.outer(dual, dual * (len(y) / (dual @ y + 1e-20))) - inverse
    by_noise = np.trace(by_cell) * noise
    by_cell *= np.exp(-distance)
    by_feature = 2 * (points * (by_cell @ points - by_cell.sum(axis=1)[:, None] * points)).sum(0)
    return np.append(by_feature, by_noise), float(np.mean((dual / inverse.diagonal()) ** 2))


def _inverse(kernel: NDArray[np.float32], noise: float) -> NDArray[np.float32]:
    kernel.flat[:: len(kernel) + 1] += noise
    factor, failed = linalg.lapack.spotrf(kernel, lower=True)
    if failed:
        # Rounding has made nearly equal rows look inconsistent.
        return _inverse(kernel, 4 * noise)
    lower = linalg.lapack.spotri(factor, lower=True)[0]
    return np.asarray(lower + np.tril(lower, -1).T)


def _solve(
    rows: Rows, scale: LogScale, relevance: NDArray[np.float64], noise: float, seed: int
) -> KernelPredictor:
    """The Nyström approximation: weights for the centres, fitted to all the rows."""
    points, y = scale(rows.features.values) * relevance, rows.target.values
    centres, intercept = _centres(points, seed), float(rows.target.prior()[0])
    roots = np.ones(len(y)) if rows.weights is None else np.sqrt(rows.weights)
    design = matern(distances(points, centres)) * roots[:, None]
    system = design.T @ design + noise * matern(distances(centres, centres))
    # Equal centres would make it singular.
    system.flat[:: len(system) + 1] += 1e-12 * np.trace(system)
    factor = linalg.cho_factor(system, overwrite_a=True, check_finite=False)
    weights = linalg.cho_solve(factor, design.T @ (roots * (y - intercept)))
    return KernelPredictor(scale, relevance, centres, weights, intercept)


def _centres(points: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    random, count = np.random.default_rng(seed), min(_ROWS_A_CENTRE, len(points))
    chosen = points[random.permutation(len(points))[:_MOST_CENTRES]]
    # Ties go to the earlier row, since each processor would break them in its own way.
    ranked = distances(chosen, points).round(5) + 1e-10 * np.arange(len(points))
    neighbours = ranked.argpartition(count - 1, axis=1)[:, :count]
    shares = random.dirichlet(np.full(count, 2.0), len(chosen))
    return np.asarray(np.einsum("cn,cnf->cf", shares, points[np.sort(neighbours)]))
