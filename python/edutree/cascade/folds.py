"""The folds that every layer shares, and the inner folds of each one's training rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.features import equal_rows
from edutree.cascade.resampling import Resampled, Sampler
from edutree.primitives.trees import EncodedTarget
from edutree.runtime import map_long
from edutree.splits import fold_numbers

_Model = TypeVar("_Model")


@dataclass(frozen=True, eq=False)
class Fold:
    """Row numbers on each side, and the training rows as a sampler left them.

    `held_out` is two halves in a row, the first of `first_half` rows. Each tells a member when to
    stop for the other, so that no row's prediction is chosen by its own label.
    """

    number: int
    train: NDArray[np.intp]
    held_out: NDArray[np.intp]
    first_half: int
    resampled: Resampled | None


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits the encoded rows by class and group, and resamples each training side on its own."""

    matrix: NDArray[np.float32]
    target: EncodedTarget
    sampler: Sampler | None
    seed: int
    threads: int
    _inner: dict[int, "Splitter"] = field(default_factory=dict, init=False)
    _folds: dict[int, list[Fold]] = field(default_factory=dict, init=False)

    def folds(self, count: int) -> list[Fold]:
        if count not in self._folds:
            target, rows = self.target, len(self.matrix)
            classes = target.values if target.is_classification else None
            numbers = fold_numbers(rows, count, self.seed, classes=classes, groups=target.groups)
            each = range(numbers.max() + 1)
            self._folds[count] = map_long(
                lambda number: self._fold(number, numbers == number),
                rows,
                each,
                n_jobs=self.threads,
            )
        return self._folds[count]

    def inside(self, fold: Fold) -> "Splitter":
        """The splitter of a fold's training rows.

        Equal rows stay together. Apart, each would be predicted from the others' labels, so their
        predictions would differ by their own, and the next layer would learn to read that.
        """
        if fold.number not in self._inner:
            target = self.target[fold.train]
            matrix = self.matrix[fold.train]
            choices = (target.groups, equal_rows(matrix))
            groups = next((g for g in choices if g is not None and g.any()), None)
            seed = (self.seed + 1 + fold.number) % 2**31
            inner = replace(self, matrix=matrix, target=replace(target, groups=groups), seed=seed)
            self._inner[fold.number] = inner
        return self._inner[fold.number]

    def _fold(self, number: int, is_held_out: NDArray[np.bool_]) -> Fold:
        train, held_out = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
        second = _alternate(self.target[held_out], self.seed)
        resampled = None
        if self.sampler is not None:
            seed = (self.seed + number) % 2**31
            resampled = self.sampler.resample(self.matrix[train], self.target.values[train], seed)
        halves = np.concatenate([held_out[~second], held_out[second]])
        return Fold(number, train, halves, int(np.sum(~second)), resampled)


def cross_fitted(
    fit: Callable[[NDArray[np.intp]], _Model],
    predict: Callable[[_Model, NDArray[np.intp]], NDArray[np.float64]],
    folds: list[Fold],
    threads: int = 1,
) -> NDArray[np.float64]:
    """Each row's prediction by a model that was fitted on the rows of the other folds."""
    rows = sum(len(fold.held_out) for fold in folds)
    parts = map_long(
        lambda fold: predict(fit(fold.train), fold.held_out), rows, folds, n_jobs=threads
    )
    return np.concatenate(parts)[np.argsort(np.concatenate([fold.held_out for fold in folds]))]


def _alternate(target: EncodedTarget, seed: int) -> NDArray[np.bool_]:
    """Every other group, or every other row of a single group, with the classes in proportion."""
    several = target.groups is not None and target.groups.any()
    units: Any = target.groups if several else np.arange(len(target.values))
    first_rows = np.unique(units, return_index=True)[1]
    order = np.random.default_rng(seed).permutation(len(first_rows))
    if target.is_classification:
        order = order[np.argsort(target.values[first_rows[order]], kind="stable")]
    return np.asarray((np.argsort(order) % 2 == 1)[units])
