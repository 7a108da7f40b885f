"""Early stopping that leaves the held-out predictions fit to be scored.

A model that is stopped at its best round on some rows looks better on those rows than it is. So
each half of a fold is predicted from the round that was best for the other half. The model that is
kept for new rows comes from the round that was best for both.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from edutree.cascade.members.base import Fitted, FoldTask, Rows
from edutree.cascade.predictors import Predictor

# Of each half: enough to tell when a loss has stopped falling.
_MOST_WATCHED = 10_000
# On a table that can be learnt exactly, the loss shrinks for ever to no purpose.
_LEAST_GAIN = 2e-5


@dataclass
class _Curve:
    """The round with the least loss, until `patience` rounds have brought no clear gain."""

    patience: int
    best: int = 1
    ended: bool = False
    _last_gain: int = 1
    _least: float = math.inf
    _clearly_least: float = math.inf

    def add(self, number: int, loss: float) -> None:
        if self.ended:
            return
        if loss < self._least:
            self._least, self.best = loss, number
        if loss < self._clearly_least - _LEAST_GAIN:
            self._clearly_least, self._last_gain = loss, number
        self.ended = number - self._last_gain >= self.patience


class EarlyStopping:
    """Rounds are counted from 1. `watched` holds the rows of each half whose loss is followed."""

    def __init__(self, task: FoldTask, patience: int, most_rounds: int) -> None:
        self.watched = [half.at_most(_MOST_WATCHED) for half in task.held_out]
        self._task, self._most_rounds = task, most_rounds
        self._halves, self._whole = (_Curve(patience), _Curve(patience)), _Curve(most_rounds)

    def run(
        self, train: Callable[[int], object], measure: Callable[[], Sequence[float]], every: int = 1
    ) -> None:
        """`train` rounds by their numbers, and `measure` each half's loss, until neither falls."""
        sizes = list(map(_total_weight, self._task.held_out))
        curves = self._halves[: len(sizes)]
        for number in range(1, self._most_rounds + 1):
            train(number)
            if (number - 1) % every and number < self._most_rounds:
                continue
            losses = measure()
            self._whole.add(number, sum(map(float.__mul__, sizes, losses)) / sum(sizes))
            for curve, loss in zip(curves, losses, strict=True):
                curve.add(number, loss)
            if all(curve.ended for curve in curves) or self._task.must_end:
                break

    @property
    def best(self) -> int:
        """The round of the model that is kept."""
        return self._whole.best

    @property
    def last_needed(self) -> int:
        return max(curve.best for curve in (self._whole, *self._halves))

    def fitted(self, after_round: Callable[[int], Predictor]) -> Fitted:
        after_round = cache(after_round)
        outputs = [
            after_round(other.best).predict(half.features, self._task.threads)
            for half, other in zip(self._task.held_out, reversed(self._halves), strict=False)
        ]
        return Fitted(after_round(self.best), np.concatenate(outputs))


def _total_weight(rows: Rows) -> float:
    return float(len(rows) if rows.target.weights is None else rows.target.weights.sum())
