"""Conformal intervals for scores and sets of plausible grades, from held-out predictions."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree.evaluation.predictions import Predictions
from edutree.prediction.summaries import Floats

_ERROR_QUANTILES = np.linspace(0.005, 0.995, 100)


@dataclass(frozen=True)
class Uncertainty:
    """How far off the model was, for all but `1 - level` of the held-out students.

    `margin` is an absolute error for numbers, and one minus the real class's probability for
    classes. `errors` are quantiles of the real number minus the predicted one.
    """

    level: float
    margin: float
    errors: tuple[float, ...] = ()

    @classmethod
    def of(cls, truth: NDArray[Any], predictions: Predictions, level: float) -> Self:
        if predictions.probabilities.size:
            misses = 1 - predictions.probabilities[np.arange(len(truth)), truth]
            return cls(level, _conformal_quantile(misses, level))
        errors = truth - predictions.predicted
        quantiles = tuple(np.quantile(errors, _ERROR_QUANTILES).tolist())
        return cls(level, _conformal_quantile(np.abs(errors), level), quantiles)

    def interval(
        self, predictions: Predictions, scale: tuple[float, float]
    ) -> tuple[Floats, Floats]:
        """The lowest and highest plausible score of each student."""
        low, high = predictions.predicted - self.margin, predictions.predicted + self.margin
        return low.clip(*scale), high.clip(*scale)

    def plausible(self, predictions: Predictions) -> NDArray[np.bool_]:
        """Students by classes. The predicted class is always plausible, and so is the likeliest."""
        sets = 1 - predictions.probabilities <= self.margin
        # An accurate model has so small a margin that its closest cases would get no class at all.
        unsure = ~sets.any(axis=1)
        sets[unsure] = predictions.probabilities[unsure] >= 1 - self.level
        rows = np.arange(len(sets))
        sets[rows, predictions.predicted] = sets[rows, predictions.probabilities.argmax(axis=1)] = (
            True
        )
        return sets

    def chance_below(self, predictions: Predictions, mark: float) -> Floats:
        """The probability of a score under `mark`, if errors are as they were when held out."""
        return np.asarray(np.interp(mark - predictions.predicted, self.errors, _ERROR_QUANTILES))


def _conformal_quantile(misses: Floats, level: float) -> float:
    rank = math.ceil(round((len(misses) + 1) * level, 9))
    return float(np.sort(misses)[rank - 1]) if rank <= len(misses) else math.inf
