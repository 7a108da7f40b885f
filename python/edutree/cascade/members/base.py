"""What a member is given to fit on one fold, and what it gives back."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.features import TrainingFeatures, spread_rows
from edutree.cascade.predictors import Predictor
from edutree.cascade.standardiser import Standardiser
from edutree.primitives.trees import EncodedTarget


class Stop:
    """Set on Ctrl-C, so that the tasks on other threads end too."""

    requested = False


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows as a layer reads them, with their labels."""

    features: TrainingFeatures
    target: EncodedTarget

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Any) -> "Rows":
        return Rows(self.features[rows], self.target[rows])

    def at_most(self, count: int, seed: int = 0) -> "Rows":
        return self if len(self) <= count else self[spread_rows(np.arange(len(self)), count, seed)]

    @property
    def weights(self) -> NDArray[np.float64] | None:
        """The weights with a median of 1, so that penalties keep their meaning."""
        weights = self.target.weights
        return None if weights is None else weights / np.median(weights)


@dataclass(frozen=True, eq=False)
class FoldTask:
    """One member on one fold.

    `held_out` holds the fold's halves, of which a fold of one row has one. A forest that predicts
    its training rows out of bag gets none.
    """

    train: Rows
    held_out: tuple[Rows, ...]
    standardiser: Standardiser
    piecewise_standardiser: Standardiser
    stop: Stop
    n_folds: int = 1
    seed: int = 0
    threads: int = 1
    deadline: float = math.inf

    def thinned(self, most_rows: int) -> Self:
        return replace(self, train=self.train.at_most(most_rows, self.seed))

    @property
    def must_end(self) -> bool:
        return self.stop.requested or time.monotonic() >= self.deadline

    def fitted(self, predictor: Predictor, importances: NDArray[Any] | None = None) -> "Fitted":
        """The result of a member that made no use of the held-out labels."""
        outputs = [predictor.predict(half.features, self.threads) for half in self.held_out]
        return Fitted(predictor, np.concatenate(outputs), importances)


class Fitted(NamedTuple):
    """`outputs` are for the held-out rows, and no row's own label has had a part in them."""

    predictor: Predictor
    outputs: NDArray[np.float64]
    importances: NDArray[Any] | None = None


class Member(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def cost(self) -> int:
        """Its place in the queue under a time limit: the lowest runs first."""

    def fit(self, task: FoldTask) -> Fitted: ...

    def predictor(self, parts: Sequence[Any], share: float, whole: FoldTask) -> Predictor:
        """For new rows: the mean of a `share` of the folds' predictors. `whole` has every row."""
        mean: Predictor = parts[0].mean_of(parts[: math.ceil(share * len(parts))])
        return mean


class OptionalMember(Member, Protocol):
    def may_help(self, rows: Rows, seed: int) -> bool: ...
