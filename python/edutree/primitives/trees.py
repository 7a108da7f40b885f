"""Growing forests on binned rows, and the engine that predicts any trees."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core

MAX_CLASSES = 1000
# Under a deadline, this many trees show the pace, and the rest may take this share of the time.
_TRIAL_TREES = 8
_SAFE_SHARE = 0.8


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
        if not all(part.has_covers() for part in parts):
            states[0].pop("covers", None)
        arrays = [name for name, value in states[0].items() if isinstance(value, np.ndarray)]
        joined = {name: np.concatenate([state[name] for state in states]) for name in arrays}
        return cls.from_state(states[0] | joined)

    def moved(self, places: NDArray[np.intp], n_features: int) -> Self:
        """The same trees for rows of `n_features`, in which their own features are at `places`."""
        state = self.__getstate__()
        features = places[state["features"]].astype(np.uint32)
        return self.from_state(state | {"features": features, "n_features": n_features})

    def first(self, count: int) -> Self:
        """The first `count` trees."""
        state = self.__getstate__()
        splits, leaves = state["split_counts"], state["leaf_counts"]
        sizes = dict.fromkeys(["split_counts", "leaf_counts", "outputs"], np.ones_like(splits))
        for name, array in state.items():
            if isinstance(array, np.ndarray) and len(array):
                by_tree = sizes.get(name, leaves if name == "values" else splits)
                state[name] = array[: len(array) // by_tree.sum() * by_tree[:count].sum()]
        return self.from_state(state)

    def __len__(self) -> int:
        return len(self._engine)

    @property
    def n_features(self) -> int:
        return self._engine.n_features()

    def has_covers(self) -> bool:
        """Whether the trees know how much of their training weight went each way at each split."""
        return self._engine.has_covers()

    def predict(
        self, bins: NDArray[np.uint8], threads: int, sliding: Sliding | None = None
    ) -> NDArray[np.float64]:
        """The mean over the trees: for each row, the outputs of each pool of its slices."""
        return self._engine.predict(bins, sliding, threads)

    def apply(self, bins: NDArray[np.uint8], threads: int) -> NDArray[np.int64]:
        """A number for the leaf that each row reaches in each tree."""
        return self._engine.apply(bins, threads)

    def shap_values(
        self,
        bins: NDArray[np.uint8],
        columns: NDArray[np.intp],
        threads: int,
        background: NDArray[np.uint8] | None = None,
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Path-dependent Shapley values as rows by columns by outputs, and each output's base.

        Each feature adds to its place in `columns`. Covers are counted on `background`, if given.
        """
        values, base = self._engine.shap_values(
            bins, background, columns.astype(np.uint32), threads
        )
        return values.reshape(len(bins), -1, len(base)), base

    def __getstate__(self) -> dict[str, Any]:
        return self._engine.state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._engine = _core.Ensemble(state)


@dataclass(frozen=True)
class Growth:
    """How to grow a forest. `Settings` in rust/core/src/forest describes each field."""

    n_trees: int
    _: KW_ONLY
    random_thresholds: bool
    max_features: int
    seed: int
    bootstrap: float | None = None
    out_of_bag: bool = False
    max_depth: int | None = None
    min_split: int = 2
    min_leaf: int = 1
    min_leaf_weight: float = 0.0
    max_leaves: int | None = None
    min_decrease: float = 0.0
    ccp_alpha: float = 0.0
    entropy: bool = False
    balance_bags: bool = False
    keep_covers: bool = False
    first_tree: int = 0


@dataclass(frozen=True)
class EncodedTarget:
    """What is to be predicted: codes below `n_classes` or, with no classes, a regression target.

    Trees work in single precision, so the latter comes standardised. Rows of one group, numbered
    from 0, are in or out of a bag together; a row of weight zero is in none.
    """

    values: NDArray[Any]
    n_classes: int | None = None
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None

    @property
    def is_classification(self) -> bool:
        return self.n_classes is not None

    @property
    def n_outputs(self) -> int:
        """The width of a prediction: a probability for each class, or one number."""
        return self.n_classes or 1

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

    def as_outputs(self) -> NDArray[np.float64]:
        """What a perfect model would predict. Of two classes, the second tells all."""
        if not self.is_classification:
            return self.values[:, None].astype(np.float64)
        return np.asarray(np.eye(self.n_outputs)[self.values, int(self.n_outputs == 2) :])

    def prior(self) -> NDArray[np.float64]:
        """The best guess without any column: the classes' shares, or the mean."""
        if not self.is_classification:
            return np.array([np.average(self.values, weights=self.weights)])
        totals = np.bincount(self.values, self.weights, minlength=self.n_outputs)
        return np.asarray(totals / totals.sum(), dtype=np.float64)


class Grown(NamedTuple):
    """A forest. `out_of_bag` is NaN for a row that every tree was grown on."""

    trees: Trees
    importances: NDArray[np.float64]
    out_of_bag: NDArray[np.float64] | None

    def out_of_bag_or_prior(self, target: EncodedTarget) -> NDArray[np.float64]:
        """`out_of_bag`, with the prior for the rows that have none."""
        assert self.out_of_bag is not None
        by_output = self.out_of_bag.reshape(-1, target.n_outputs)
        by_output[np.isnan(by_output[:, 0])] = target.prior()
        return self.out_of_bag


def grow_forest(
    bins: NDArray[np.uint8],
    centres: NDArray[np.float32],
    target: EncodedTarget,
    growth: Growth,
    threads: int,
    *,
    sliding: Sliding | None = None,
    deadline: float = math.inf,
) -> Grown:
    """Grow a forest on the rows, or on all their slices.

    With a `deadline` on the monotonic clock, a few trees, which always finish, show how many fit.
    """
    rows = _training_rows(bins, centres, target, sliding)

    def grow(n_trees: int, seconds: float | None = None) -> Grown:
        wanted = replace(growth, n_trees=n_trees)
        engine, importances, out_of_bag = _core.grow_forest(rows, wanted, threads, seconds)
        return Grown(Trees(engine), importances, out_of_bag)

    if math.isinf(deadline):
        return grow(growth.n_trees)
    started, few = time.monotonic(), min(growth.n_trees, _TRIAL_TREES)
    grown, now = grow(few), time.monotonic()
    affordable = min(
        growth.n_trees, int(few * _SAFE_SHARE * (deadline - now) / (now - started + 1e-6))
    )
    if affordable > few:
        with suppress(TimeoutError):
            return grow(affordable, deadline - now)
    return grown


def predict_out_of_bag(
    trees: Trees,
    bins: NDArray[np.uint8],
    centres: NDArray[np.float32],
    target: EncodedTarget,
    growth: Growth,
    threads: int,
) -> NDArray[np.float64]:
    """`Grown.out_of_bag` for trees that were all grown on these rows, with this seed and bag."""
    rows = _training_rows(bins, centres, target, None)
    return _core.predict_out_of_bag(trees._engine, rows, growth, threads)


def _training_rows(
    bins: NDArray[np.uint8],
    centres: NDArray[np.float32],
    target: EncodedTarget,
    sliding: Sliding | None,
) -> dict[str, Any]:
    weights, groups = target.weights, target.groups
    return {
        "bins": bins,
        "centres": centres,
        "sliding": sliding,
        "labels": (target.values.astype(np.uint32), target.n_classes)
        if target.is_classification
        else target.values.astype(np.float32),
        "weights": None if weights is None else np.ascontiguousarray(weights, dtype=np.float64),
        "groups": None if groups is None else groups.astype(np.uint32),
    }
