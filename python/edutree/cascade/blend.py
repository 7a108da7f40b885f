"""Combining members' outputs, with weights that are fitted on out-of-fold predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import LinearConstraint, minimize, nnls

from edutree.cascade.features import spread_rows
from edutree.cascade.predictors import softmax
from edutree.cascade.scores import LEAST_PROBABILITY
from edutree.primitives.trees import EncodedTarget

_CELLS = 400_000
_LEAST_WEIGHT = 0.02
# How hard the weights are pulled towards equal, and the power towards 1, in rows' worth of loss.
_PULL = 4.0


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted mean. Probabilities are then raised to `power`, one over the temperature."""

    weights: NDArray[np.float64]
    power: float = 1.0

    @classmethod
    def equal(cls, count: int) -> Self:
        return cls(np.full(count, 1 / count))

    @classmethod
    def fit(cls, outputs: list[NDArray[np.float64]], outcome: EncodedTarget) -> Self:
        """The non-negative weights with the least loss. Tiny ones become zero."""
        rows, outcome, shares = _sample(outcome)
        stacked = np.array([output[rows].T for output in outputs])
        fit = _fit_classes if outcome.n_classes else _fit_numbers
        weights, power = fit(stacked, outcome, shares)
        weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
        return cls(weights / weights.sum(), power)

    def __call__(self, outputs: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        mean = self.weights[0] * outputs[0]
        for weight, output in zip(self.weights[1:], outputs[1:], strict=True):
            mean += weight * output
        return mean if self.power == 1 else softmax(self.power * np.log(mean + LEAST_PROBABILITY))


@dataclass(frozen=True, eq=False)
class Unbalancing:
    """Turns the probabilities of a model of rebalanced classes into real-world ones.

    Dividing by the weights would overshoot, as trees follow them only in part, so the shift is
    fitted on out-of-fold predictions of the real rows.
    """

    power: float
    shifts: NDArray[np.float64]

    @classmethod
    def fit(cls, probabilities: NDArray[np.float64], outcome: EncodedTarget) -> Self:
        rows, outcome, shares = _sample(outcome)
        logs = _softened_logs(probabilities[rows]).T

        def objective(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            value, errors = _log_loss(point[0] * logs + point[1:, None], outcome, shares)
            slopes = np.array([(errors * logs).sum(), *errors.sum(axis=1)])
            pull = 0.1 / len(rows) * (point - start)
            return value + (pull * (point - start)).sum(), slopes + 2 * pull

        start = np.array([1.0, *np.zeros(outcome.n_classes)])
        bounds = [(0, 4)] + [(-15, 15)] * outcome.n_classes
        best = minimize(objective, start, jac=True, bounds=bounds).x
        return cls(float(best[0]), best[1:])

    def __call__(self, probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
        return softmax(self.power * _softened_logs(probabilities) + self.shifts)


def _softened_logs(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log(probabilities + 1e-4)


def _sample(outcome: EncodedTarget) -> tuple[NDArray[np.intp], EncodedTarget, NDArray[np.float64]]:
    """Enough rows to fit a few numbers on, their outcome, and each one's share of the weight."""
    rows = spread_rows(np.arange(len(outcome.values)), _CELLS // max(outcome.n_classes, 4))
    weights = np.ones(len(rows)) if outcome.weights is None else outcome.weights[rows]
    return rows, outcome[rows], weights / weights.sum()


def _log_loss(
    scores: NDArray[np.float64], outcome: EncodedTarget, shares: NDArray[np.float64]
) -> tuple[float, NDArray[np.float64]]:
    """The loss of scores that are classes by rows, and its slope for each of them."""
    errors, own = softmax(scores.T).T, (outcome.values, np.arange(len(shares)))
    value = -(shares * np.log(errors[own] + 1e-300)).sum()
    errors[own] -= 1
    return float(value), errors * shares


def _fit_classes(
    stacked: NDArray[np.float64], outcome: EncodedTarget, shares: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    def objective(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, power = point[:-1], point[-1]
        mean = np.tensordot(weights, stacked, 1) + LEAST_PROBABILITY
        logs = np.log(mean)
        value, errors = _log_loss(power * logs, outcome, shares)
        slopes = np.array([*np.tensordot(stacked, errors * power / mean, 2), (errors * logs).sum()])
        pull = _PULL / len(shares) * (point - start)
        return value + (pull * (point - start)).sum(), slopes + 2 * pull

    start = np.array([*Blend.equal(len(stacked)).weights, 1.0])
    # At a weight of exactly zero the slope can be a cliff, which misleads the search.
    bounds = [(1e-4, 1)] * len(stacked) + [(0.25, 4)]
    whole = LinearConstraint([1] * len(stacked) + [0], 1, 1)
    options = {"method": "SLSQP", "bounds": bounds, "constraints": whole, "tol": 1e-7}
    best = minimize(objective, start, jac=True, **options).x
    return best[:-1] / best[:-1].sum(), float(best[-1])


def _fit_numbers(
    stacked: NDArray[np.float64], outcome: EncodedTarget, shares: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    # With the weights' sum fixed, the blend's error is the blend of the members' errors.
    errors = (stacked[:, 0] - outcome.values) * np.sqrt(shares)
    count, least = len(errors), (errors**2).sum(axis=1).min() + 1e-12
    pull = np.sqrt(least * _PULL / len(shares)) * np.eye(count)
    system = np.vstack([errors.T, pull, np.full(count, np.sqrt(least))])
    weights = nnls(system, np.arange(-len(system), 0) == -1)[0]
    return weights / weights.sum(), 1.0
