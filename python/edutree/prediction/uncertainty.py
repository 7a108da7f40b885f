"""How sure a prediction is: real probabilities, sets of plausible classes, intervals and chances.

`edutree.study.conformal` makes these from held-out predictions. Throughout, `values` are the
students' predictors as `read_values` gives them, and `unseen` is keyed by a predictor's position.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edutree.encoding import UNSEEN
from edutree.evaluation.calibration import Calibration, calibrated
from edutree.evaluation.predictions import Predictions
from edutree.prediction.summaries import Floats

ERROR_QUANTILES = np.linspace(0.005, 0.995, 100)


@dataclass(frozen=True)
class ClassUncertainty:
    """Makes real probabilities, and sets that hold the real class for a share `level` of students.

    A class is plausible if its probability is within its margin of 1. `margins` has one for each
    class, or one for all. The likeliest of the others join until the set's probabilities add up to
    `least_total`. `unseen` has the rules for students whose category is new to the model; the
    first that applies counts.
    """

    level: float
    margins: tuple[float, ...]
    least_total: float = 0.0
    calibration: Calibration | None = None
    unseen: "dict[int, ClassUncertainty]" = field(default_factory=dict)

    def adjusted(self, predictions: Predictions, values: Floats) -> Predictions:
        """The model's own predictions with real probabilities, as the other methods take them."""
        real = calibrated(predictions, self.calibration)
        for rule, rows in self._unseen_rows(values):
            part = calibrated(predictions.take(rows), rule.calibration)
            real = real.take(np.arange(len(real.predicted)))  # A copy.
            real.predicted[rows], real.probabilities[rows] = part.predicted, part.probabilities
        return real

    def plausible(self, predictions: Predictions, values: Floats) -> NDArray[np.bool_]:
        """Students by classes. The predicted class is always plausible, and so is the likeliest."""
        sets = self.usual_sets(predictions)
        for rule, rows in self._unseen_rows(values):
            sets[rows] = rule.usual_sets(predictions.take(rows))
        return sets

    def usual_sets(self, predictions: Predictions) -> NDArray[np.bool_]:
        """As `plausible`, for students whose categories are all known."""
        chances = predictions.probabilities
        sets = 1 - chances <= np.array(self.margins)
        # An accurate model has such small margins that its closest cases would get no class at all.
        unsure = ~sets.any(axis=1)
        sets[unsure] = chances[unsure] >= 1 - self.level
        rows = np.arange(len(sets))
        sets[rows, predictions.predicted] = sets[rows, chances.argmax(axis=1)] = True
        while len(rows := rows[(chances[rows] * sets[rows]).sum(axis=1) < self.least_total]):
            sets[rows, np.where(sets[rows], -1, chances[rows]).argmax(axis=1)] = True
            rows = rows[~sets[rows].all(axis=1)]
        return sets

    def _unseen_rows(self, values: Floats) -> "Iterator[tuple[ClassUncertainty, NDArray[np.intp]]]":
        left = np.ones(values.shape[1], dtype=bool)
        for column, rule in self.unseen.items():
            if len(rows := np.flatnonzero(left & (values[column] == UNSEEN))):
                left[rows] = False
                yield rule, rows


@dataclass(frozen=True)
class ScoreUncertainty:
    """A real score is its prediction, plus a shift, plus a spread times a standardised error.

    Attributes
    ----------
    level
        The share of students whose interval holds the real score.
    knots
        Predicted scores at which `shifts`, `spreads` and `margins` are given. Straight lines join
        them, and beyond the ends they stay level.
    margins
        Half the width of the interval, in spreads.
    errors
        The standardised errors at `ERROR_QUANTILES`.
    spread_model
        Gives a factor on each student's spread, where the predictors say more of it than the
        prediction does.
    unseen
        The further, independent spread that comes of a category that is new to the model.
    """

    level: float
    knots: tuple[float, ...]
    shifts: tuple[float, ...]
    spreads: tuple[float, ...]
    margins: tuple[float, ...]
    errors: tuple[float, ...]
    spread_model: Any = None
    unseen: dict[int, float] = field(default_factory=dict)

    def adjusted(self, predictions: Predictions, values: Floats) -> Predictions:
        """The model's own predictions with `centres` and `spreads`, as the other methods need."""
        predicted = predictions.predicted
        spreads = np.interp(predicted, self.knots, self.spreads)
        if self.spread_model is not None:
            spreads *= self.spread_model.predict(values.T)
        for column, further in self.unseen.items():
            spreads = np.hypot(spreads, further * (values[column] == UNSEEN))
        centres = predicted + np.interp(predicted, self.knots, self.shifts)
        return replace(predictions, centres=centres, spreads=spreads)

    def interval(
        self, predictions: Predictions, scale: tuple[float, float]
    ) -> tuple[Floats, Floats]:
        """The lowest and highest plausible score of each student."""
        predicted, reach = predictions.predicted, self.margin(predictions) * predictions.spreads
        return (predicted - reach).clip(*scale), (predicted + reach).clip(*scale)

    def chance_below(self, predictions: Predictions, mark: float) -> Floats:
        """The probability of a score under `mark`, if errors are as they were when held out."""
        return np.asarray(np.interp(predictions.standardised(mark), self.errors, ERROR_QUANTILES))

    def margin(self, predictions: Predictions) -> Floats:
        return np.asarray(np.interp(predictions.predicted, self.knots, self.margins))


Uncertainty: TypeAlias = ClassUncertainty | ScoreUncertainty
