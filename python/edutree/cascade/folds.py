"""The folds that every layer shares, and the resampling inside them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from edutree.cascade.adasyn import ADASYN, Synthetic, UnitScale
from edutree.cascade.features import TrainingFeatures
from edutree.primitives.trees import Outcome
from edutree.splits import fold_numbers


@dataclass(frozen=True, eq=False)
class Fold:
    """Row numbers on each side. `sampler` is None, ADASYN's plan, or another library's sampler."""

    train: NDArray[np.intp]
    held_out: NDArray[np.intp]
    sampler: Any = None
    discrete: NDArray[np.bool_] | None = None

    def training_rows(
        self, features: TrainingFeatures, outcome: Outcome
    ) -> tuple[TrainingFeatures, Outcome]:
        """The rows to learn from, with any new ones. Those are made from this side alone."""
        real, outcome = features[self.train], outcome[self.train]
        if self.sampler is None:
            return real, outcome
        if not isinstance(self.sampler, Synthetic):
            return self._resample(real, outcome)
        assert self.discrete is not None
        discrete = np.pad(self.discrete, (0, real.values.shape[1] - len(self.discrete)))
        values = np.concatenate([real.values, self.sampler.interpolate(real.values, discrete)])
        return real.like(values), outcome[np.concatenate([np.arange(len(real)), self.sampler.rows])]

    def _resample(
        self, real: TrainingFeatures, outcome: Outcome
    ) -> tuple[TrainingFeatures, Outcome]:
        scale = UnitScale.of(real.values)
        scaled, codes = clone(self.sampler).fit_resample(scale.apply(real.values), outcome.values)
        weights = None
        if outcome.weights is not None:
            # The sampler does not say where a row came from, so each gets its class's mean weight.
            sizes = np.maximum(np.bincount(outcome.values), 1)
            weights = (np.bincount(outcome.values, outcome.weights) / sizes)[codes]
        return real.like(scaled * scale.span + scale.low), Outcome(
            codes, outcome.n_classes, weights
        )


@dataclass(frozen=True, eq=False)
class Folds:
    folds: list[Fold]
    resampled: bool

    @classmethod
    def of(
        cls,
        matrix: NDArray[np.float32],
        discrete: NDArray[np.bool_],
        outcome: Outcome,
        count: int,
        sampler: Any,
        seed: int,
    ) -> Self:
        """Split by class and group. ADASYN chooses its parents here, once, on the raw columns."""
        classes = outcome.values if outcome.n_classes else None
        numbers = fold_numbers(len(matrix), count, seed, classes=classes, groups=outcome.groups)
        folds = []
        for number in range(numbers.max() + 1):
            train, own = np.flatnonzero(numbers != number), _seeded(sampler, seed + number)
            if isinstance(own, ADASYN):
                own = own.plan(matrix[train], outcome.values[train])
            folds.append(Fold(train, np.flatnonzero(numbers == number), own, discrete))
        return cls(folds, sampler is not None)


def _seeded(sampler: Any, seed: int) -> Any:
    if sampler is None or sampler.get_params().get("random_state", 0) is not None:
        return sampler
    return clone(sampler).set_params(random_state=seed)
