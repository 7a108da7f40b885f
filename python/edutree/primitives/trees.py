"""Growing forests on binned rows, and the engine that predicts any trees."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core

_TRIAL_TREES = 8


class Sliding(NamedTuple):
    """A window that moves over each row, read as a grid. Shapes are (height, width)."""

    shape: tuple[int, int]
    window: tuple[int, int]
    stride: int = 1
    pool: int = 1


class Trees:
    """Fitted trees. Their state is plain arrays, which are checked whenever they are set."""

    def __init__(self, engine: _core.Ensemble) -> None:
        self._engine = engine

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(_core.Ensemble(state))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """All the trees of `parts`, which have the same features and outputs."""
        states = [part.__getstate__() for part in parts]
        arrays = [name for name, value in states[0].items() if isinstance(value, np.ndarray)]
        joined = {name: np.concatenate([state[name] for state in states]) for name in arrays}
        return cls.from_state(states[0] | joined)

    def __len__(self) -> int:
        return len(self._engine)

    def predict(
        self, bins: NDArray[np.uint8], threads: int, sliding: Sliding | None = None
    ) -> NDArray[np.float64]:
        """The mean over the trees: for each row, the outputs of each pool of its slices."""
        return self._engine.predict(bins, sliding, threads)

    def apply(self, bins: NDArray[np.uint8], threads: int) -> NDArray[np.int64]:
        """A number for the leaf that each row reaches in each tree."""
        return self._engine.apply(bins, threads)

    def __getstate__(self) -> dict[str, Any]:
        return self._engine.state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._engine = _core.Ensemble(state)


@dataclass(frozen=True)
class Growth:
    """How to grow a forest. `bootstrap` is a bag's size as a share of the rows or groups."""

    n_trees: int
    random_thresholds: bool
    max_features: int
    seed: int
    bootstrap: float | None = None
    out_of_bag: bool = False
    max_depth: int | None = None
    min_split: int = 2
    min_leaf: int = 1
    draws: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class EncodedTarget:
    """What is to be predicted: codes below `n_classes`, or numbers if that is 0.

    Trees work in single precision, so numbers come standardised. Rows of one group, numbered
    from 0, are in or out of a bag together; a row of weight zero is in none.
    """

    values: NDArray[Any]
    n_classes: int = 0
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None

    @property
    def is_classification(self) -> bool:
        return self.n_classes > 0

    @property
    def n_outputs(self) -> int:
        """The width of a prediction: a probability for each class, or one number."""
        return max(self.n_classes, 1)

    def counted_rows(self) -> NDArray[np.intp] | None:
        """The rows whose weight is above zero, or None if that is all of them."""
        if self.weights is None or self.weights.all():
            return None
        return np.flatnonzero(self.weights)

    def __getitem__(self, rows: Any) -> "EncodedTarget":
        weights = None if self.weights is None else self.weights[rows]
        groups = (
            None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1]
        )
        return EncodedTarget(self.values[rows], self.n_classes, weights, groups)

    def prior(self) -> NDArray[np.float64]:
        """The best guess without any column: the classes' shares, or the mean."""
        if not self.n_classes:
            return np.array([np.average(self.values, weights=self.weights)])
        totals = np.bincount(self.values, self.weights, minlength=self.n_classes)
        return np.asarray(totals / totals.sum(), dtype=np.float64)


class Grown(NamedTuple):
    """A forest. `out_of_bag` is NaN for a row that every tree was grown on."""

    trees: Trees
    importances: NDArray[np.float64]
    out_of_bag: NDArray[np.float64] | None

    def out_of_bag_or_prior(self, outcome: EncodedTarget) -> NDArray[np.float64]:
        """`out_of_bag`, with the prior for the rows that have none."""
        assert self.out_of_bag is not None
        by_output = self.out_of_bag.reshape(-1, outcome.n_outputs)
        by_output[np.isnan(by_output[:, 0])] = outcome.prior()
        return self.out_of_bag


def grow_forest(
    bins: NDArray[np.uint8],
    centres: NDArray[np.float32],
    outcome: EncodedTarget,
    growth: Growth,
    threads: int,
    *,
    sliding: Sliding | None = None,
    deadline: float = math.inf,
) -> Grown:
    """Grow a forest on the rows, or on all their slices.

    With a `deadline` on the monotonic clock, a few trees, which always finish, show how many fit.
    """
    values, weights, groups = outcome.values, outcome.weights, outcome.groups
    if weights is not None:
        # Into the range of single precision. A power of two keeps whole numbers exact.
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])
    classes = outcome.n_classes
    rows = {
        "bins": bins,
        "centres": centres,
        "sliding": sliding,
        "labels": (values.astype(np.uint32), classes) if classes else values.astype(np.float32),
        "weights": None if weights is None else weights.astype(np.float32),
        "groups": None if groups is None else groups.astype(np.uint32),
    }

    def grow(n_trees: int, seconds: float | None = None) -> Grown:
        wanted = replace(growth, n_trees=n_trees)
        engine, importances, out_of_bag = _core.grow_forest(rows, wanted, threads, seconds)
        return Grown(Trees(engine), importances, out_of_bag)

    if math.isinf(deadline):
        return grow(growth.n_trees)
    started, few = time.monotonic(), min(growth.n_trees, _TRIAL_TREES)
    grown, now = grow(few), time.monotonic()
    affordable = min(growth.n_trees, int(few * 0.8 * (deadline - now) / (now - started + 1e-6)))
    if affordable > few:
        with suppress(TimeoutError):
            return grow(affordable, deadline - now)
    return grown
