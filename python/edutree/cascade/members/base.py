"""A unit of work: one member on one fold."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.features import TrainingFeatures, spread_rows
from edutree.cascade.predictors import Predictor
from edutree.cascade.standardiser import Standardiser
from edutree.primitives.trees import EncodedTarget

MOST_ROUNDS = 3000
# Enough to tell when a loss has stopped falling.
_MOST_WATCHED = 20_000


class Stop:
    """Set on Ctrl-C, so that the units on other threads end too."""

    requested = False


@dataclass(frozen=True, eq=False)
class Unit:
    """The rows to learn from, and the held-out ones that say when to stop.

    A member that judges itself out of bag gets all rows as both.
    """

    train: TrainingFeatures
    outcome: EncodedTarget
    held_out: TrainingFeatures
    held_outcome: EncodedTarget
    standardiser: Standardiser
    with_ramps: Standardiser
    seed: int
    threads: int
    stop: Stop
    deadline: float
    on_trial: bool = False
    """Whether a member that has far to go should stop early, and say what it hopes for."""

    def thinned(self, most: int) -> "Unit":
        """With at most `most` rows to learn from, and no more held-out ones than stopping needs."""
        unit = self
        if len(self.train) > most:
            rows = spread_rows(np.arange(len(self.train)), most, self.seed)
            unit = replace(unit, train=self.train[rows], outcome=self.outcome[rows])
        if len(self.held_out) > _MOST_WATCHED:
            rows = spread_rows(np.arange(len(self.held_out)), _MOST_WATCHED)
            unit = replace(unit, held_out=self.held_out[rows], held_outcome=self.held_outcome[rows])
        return unit

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def must_end(self) -> bool:
        return self.stop.requested or self.seconds_left <= 0

    @property
    def weights(self) -> NDArray[np.float64] | None:
        """The training weights with a mean of 1, so that penalties keep their meaning."""
        return (
            None
            if self.outcome.weights is None
            else self.outcome.weights / self.outcome.weights.mean()
        )


class Fitted(NamedTuple):
    """`outputs` are for the held-out rows; without them the predictor is asked.

    After a trial that was cut short, `hope` is the share of its loss that the member might reach,
    and `resume` gives what a whole fit would, without starting again.
    """

    predictor: Predictor
    importances: NDArray[Any] | None = None
    outputs: NDArray[np.float64] | None = None
    hope: float = 1.0
    resume: "Callable[[Unit], Fitted] | None" = None


class Member(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def cost(self) -> int:
        """Its place in the queue under a time limit: the lowest runs first."""

    def fit(self, unit: Unit) -> Fitted: ...


@dataclass
class EarlyStopping:
    """Follows the held-out loss round by round. `best` counts the rounds up to the least one."""

    unit: Unit
    patience: int
    best: int = 1
    _done: int = 0
    _last_gain: int = 1
    _least: float = np.inf
    _clearly_least: float = np.inf

    def ends_at(self, loss: float) -> bool:
        self._done += 1
        if loss < self._least:
            self._least, self.best = loss, self._done
        # On a table that can be learnt exactly, the loss shrinks for ever to no purpose.
        if loss < self._clearly_least - 2e-5:
            self._clearly_least, self._last_gain = loss, self._done
        return self._done - self._last_gain >= self.patience or self.unit.must_end


def best_round(advance: Callable[[], float], unit: Unit, patience: int, most: int) -> int:
    """Call `advance`, which gives the held-out loss, until it stops falling; count to the best."""
    stopping = EarlyStopping(unit, patience)
    for _ in range(most):
        if stopping.ends_at(advance()):
            break
    return stopping.best
