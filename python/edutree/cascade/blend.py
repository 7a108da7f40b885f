"""Combining members' outputs, with weights that are fitted on out-of-fold predictions."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import LinearConstraint, minimize, nnls

from edutree.cascade.features import spread_rows
from edutree.cascade.predictors import softmax
from edutree.cascade.scores import LEAST_PROBABILITY
from edutree.primitives.trees import EncodedTarget

# Rows times classes: enough to fit a few numbers on.
_CELLS = 400_000
# A member with less changes the answer too little to be worth its time at prediction.
_LEAST_WEIGHT = 0.02
# How hard the weights are pulled towards equal, the power towards 1 and the shifts towards 0, in
# rows' worth of loss.
_PULL = 4.0
# The same for a regression's slope, which is seldom more than 0.15 from 1.
_SLOPE_PULL = 45.0


class _Prior(NamedTuple):
    """What a calibration assumes: see `_PULL`. `floor` is added before a logarithm is taken."""

    pull: float
    least_power: float
    floor: float


_FOR_BLENDS = _Prior(_PULL, least_power=0.25, floor=LEAST_PROBABILITY)
# Rebalanced probabilities are expected to be far off, and may say nothing at all.
_FOR_CORRECTIONS = _Prior(0.1, least_power=0.0, floor=1e-4)


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted mean of the members' outputs.

    Probabilities are then calibrated: their logarithms are multiplied by `power`, which is one
    over the temperature, and each class's is moved by its entry of `shifts`. A regression's mean is
    itself multiplied and moved so, since forests draw their predictions towards the middle.
    """

    weights: NDArray[np.float64]
    power: float = 1.0
    shifts: NDArray[np.float64] | None = None

    @classmethod
    def equal(cls, count: int) -> Self:
        return cls(np.full(count, 1 / count))

    @classmethod
    def fit(cls, outputs: list[NDArray[np.float64]], target: EncodedTarget) -> Self:
        """The non-negative weights with the least loss. Tiny ones become zero."""
        sample = _Sample.of(outputs, target)
        if target.is_classification:
            weights, power, shifts = _least_log_loss(sample, _FOR_BLENDS)
        else:
            weights = _least_squares(sample)
            power, shifts = _calibration_line(weights @ sample.outputs[:, 0], sample)
        weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
        return cls(weights / weights.sum(), power, shifts)

    def __call__(self, outputs: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        mean: NDArray[np.float64] = self.weights[0] * outputs[0]
        for weight, output in zip(self.weights[1:], outputs[1:], strict=True):
            mean += weight * output
        if self.power == 1 and self.shifts is None:
            return mean
        if mean.shape[1] == 1 and self.shifts is not None:
            return self.power * mean + self.shifts
        logs = self.power * np.log(mean + _FOR_BLENDS.floor)
        return softmax(logs if self.shifts is None else logs + self.shifts)


@dataclass(frozen=True, eq=False)
class PriorCorrection:
    """Turns the probabilities of a model of rebalanced classes into real-world ones.

    Dividing by the weights would overshoot, as trees follow them only in part, so the shifts are
    fitted on out-of-fold predictions of the real rows.
    """

    power: float
    shifts: NDArray[np.float64]

    @classmethod
    def fit(cls, probabilities: NDArray[np.float64], target: EncodedTarget) -> Self:
        _, power, shifts = _least_log_loss(_Sample.of([probabilities], target), _FOR_CORRECTIONS)
        return cls(power, shifts)

    def __call__(self, probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
        return softmax(self.power * np.log(probabilities + _FOR_CORRECTIONS.floor) + self.shifts)


class _Sample(NamedTuple):
    """`outputs` are members by classes by rows; `shares` are the rows' weights, adding up to 1."""

    outputs: NDArray[np.float64]
    labels: NDArray[Any]
    shares: NDArray[np.float64]

    @classmethod
    def of(cls, outputs: list[NDArray[np.float64]], target: EncodedTarget) -> Self:
        rows = spread_rows(np.arange(len(target.values)), _CELLS // max(target.n_outputs, 4))
        weights = np.ones(len(rows)) if target.weights is None else target.weights[rows]
        stacked = np.array([output[rows].T for output in outputs])
        return cls(stacked, target.values[rows], weights / weights.sum())


def _least_log_loss(
    sample: _Sample, prior: _Prior
) -> tuple[NDArray[np.float64], float, NDArray[np.float64]]:
    """The weights, power and shifts, which the search holds in one vector in that order."""
    count, n_classes, n_rows = sample.outputs.shape
    flat, own = sample.outputs.reshape(count, -1), sample.labels * n_rows + np.arange(n_rows)
    truth = (sample.labels == np.arange(n_classes)[:, None]).astype(np.float64)
    start = np.array([*Blend.equal(count).weights, 1.0, *np.zeros(n_classes)])

    def objective(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, power, shifts = point[:count], point[count], point[count + 1 :]
        mean = (weights @ flat).reshape(n_classes, n_rows) + prior.floor
        logs = np.log(mean)
        errors = softmax((power * logs + shifts[:, None]).T).T
        value = -sample.shares @ np.log(errors.take(own) + 1e-300)
        errors -= truth
        errors *= sample.shares
        slopes: list[Any] = [
            power * (flat @ (errors / mean).ravel()),
            np.vdot(errors, logs),
            errors.sum(1),
        ]
        pull = prior.pull / n_rows * (point - start)
        return value + pull @ (point - start), np.hstack(slopes) + 2 * pull

    # At a weight of exactly zero the slope can be a cliff, which misleads the search.
    bounds = [(1e-4, 2)] * count + [(prior.least_power, 4)] + [(-15, 15)] * n_classes
    whole = LinearConstraint(np.arange(len(start)) < count, 1, 1)
    options = {"method": "SLSQP", "bounds": bounds, "constraints": whole, "tol": 1e-7}
    best = minimize(objective, start, jac=True, **options).x
    return best[:count] / best[:count].sum(), float(best[count]), best[count + 1 :]


def _least_squares(sample: _Sample) -> NDArray[np.float64]:
    # With the weights' sum fixed, the blend's error is the blend of the members' errors.
    errors = (sample.outputs[:, 0] - sample.labels) * np.sqrt(sample.shares)
    count, least = len(errors), (errors**2).sum(axis=1).min() + 1e-12
    pull = np.sqrt(least * _PULL / len(sample.shares)) * np.eye(count)
    system = np.vstack([errors.T, pull, np.full(count, np.sqrt(least))])
    weights = nnls(system, np.arange(-len(system), 0) == -1)[0]
    return np.asarray(weights / weights.sum())


def _calibration_line(
    predicted: NDArray[np.float64], sample: _Sample
) -> tuple[float, NDArray[np.float64]]:
    """The slope and the intercept of the target on its predictions."""
    shares, errors = sample.shares, sample.labels - predicted
    deviations = predicted - shares @ predicted
    pull = _SLOPE_PULL * (shares @ errors**2) / len(shares) + 1e-12
    slope = 1 + shares @ (deviations * errors) / (shares @ deviations**2 + pull)
    # A steeper line would carry predictions far beyond the scores that exist.
    slope = float(np.clip(slope, 0.5, 1.2))
    return slope, np.array([shares @ (sample.labels - slope * predicted)])
