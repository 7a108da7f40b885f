"""Probabilities corrected on held-out rows, for a model whose own are not the real ones.

Class weights, resampling and overfitting all bend probabilities, and a user's estimator does not
say whether it has them. So nothing is assumed of the model: its held-out answers are tested.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from scipy.stats import chi2

from edutree.evaluation.bootstrap import LEVEL, Floats
from edutree.evaluation.predictions import Predictions, log_losses

# A small floor suits a model that works in log-odds, and a large one a forest's share of votes.
_FLOORS = (1e-4, 0.02, 0.2)
# A positive power keeps the model's ranking, also where it ranks no better than chance.
_POWERS = (0.01, 20.0)
# A weak prior on the shifts, which keeps that of a class without held-out rows finite.
_SHIFT_VARIANCE = 10.0
# On a large table a test finds faults too small to see: the log loss must fall by this share.
_LEAST_GAIN = 0.005
# A model that gives some class this much more than its share was weighted towards it on purpose.
_LEANING = 1.25
# A few parameters need no more rows than this.
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class Calibration:
    """Real probabilities are in proportion to (the model's + `floor`) ** `power` * exp(`shifts`).

    With `keeps_labels` the model's predicted class stands; otherwise it is the likeliest.
    """

    floor: float
    power: float
    shifts: tuple[float, ...]
    keeps_labels: bool = False

    def apply(self, predictions: Predictions) -> Predictions:
        scores = self.power * np.log(predictions.probabilities + self.floor) + self.shifts
        real = softmax(scores, axis=1)
        labels = predictions.predicted if self.keeps_labels else real.argmax(axis=1)
        return replace(predictions, predicted=labels, probabilities=real)


def calibrated(predictions: Predictions, calibration: Calibration | None) -> Predictions:
    return predictions if calibration is None else calibration.apply(predictions)


def find_calibration(
    truth: NDArray[Any], predictions: Predictions, n_students: int
) -> Calibration | None:
    """The correction that held-out predictions call for, or None if they are sound as they are."""
    if not predictions.probabilities.size:
        return None
    rows = np.random.default_rng(0).permutation(len(truth))[:_MOST_ROWS]
    truth, predictions = truth[rows], predictions.take(rows)
    chances = predictions.probabilities
    loss, best = min((_fit(truth, chances, floor) for floor in _FLOORS), key=lambda fit: fit[0])
    own_loss = log_losses(truth, chances).mean()
    # A likelihood-ratio test, in which one student's rows count once.
    evidence = 2 * (own_loss - loss) * min(n_students, len(truth))
    is_better = evidence > chi2.ppf(LEVEL, chances.shape[1]) and loss < own_loss * (1 - _LEAST_GAIN)
    # No outcome that occurs is impossible for a student, even if no held-out row shows that.
    if not is_better and chances[:, np.unique(truth)].all():
        return None
    real_shares = best.apply(predictions).probabilities.mean(axis=0)
    leans = (chances.mean(axis=0) > _LEANING * real_shares + 1 / len(truth)).any()
    decides_otherwise = (predictions.predicted != chances.argmax(axis=1)).any()
    return replace(best, keeps_labels=bool(leans or decides_otherwise))


def _fit(truth: NDArray[Any], chances: Floats, floor: float) -> tuple[float, Calibration]:
    """The least mean log loss with this floor, and the correction that has it."""
    # Classes by rows, because NumPy is slow to reduce along a short last axis.
    logs, rows = np.log(np.ascontiguousarray(chances.T) + floor), np.arange(len(truth))

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        power, shifts = parameters[0], parameters[1:]
        fitted = log_softmax(power * logs + shifts[:, None], axis=0)
        excess = np.exp(fitted)
        excess[truth, rows] -= 1
        loss = shifts @ shifts / (2 * _SHIFT_VARIANCE) - fitted[truth, rows].sum()
        gradient = np.append((excess * logs).sum(), excess.sum(axis=1) + shifts / _SHIFT_VARIANCE)
        return loss / len(truth), gradient / len(truth)

    bounds = [_POWERS, *[(None, None)] * len(logs)]
    found = minimize(loss_and_gradient, np.eye(len(bounds))[0], jac=True, bounds=bounds)
    return float(found.fun), Calibration(floor, float(found.x[0]), tuple(found.x[1:].tolist()))
