"""The folds that every layer shares, and the resampling inside them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.adasyn import ADASYN, Synthetic
from edutree.cascade.features import TrainingFeatures
from edutree.cascade.libraries import single_threaded_libraries
from edutree.cascade.resampling import ForeignSampler, seeded
from edutree.primitives.trees import EncodedTarget
from edutree.runtime import map_long
from edutree.splits import fold_numbers


@dataclass(frozen=True, eq=False)
class Fold:
    """Row numbers on each side. `sampler` is None, ADASYN's plan, or another library's sampler."""

    train: NDArray[np.intp]
    held_out: NDArray[np.intp]
    sampler: Synthetic | ForeignSampler | None
    discrete: NDArray[np.bool_]

    def training_rows(
        self, features: TrainingFeatures, outcome: EncodedTarget
    ) -> tuple[TrainingFeatures, EncodedTarget]:
        """The rows to learn from, with any new ones. Those are made from this side alone."""
        real, outcome = features[self.train], outcome[self.train]
        if self.sampler is None:
            return real, outcome
        if isinstance(self.sampler, ForeignSampler):
            return self.sampler.resample(real, outcome)
        discrete = np.pad(self.discrete, (0, real.values.shape[1] - len(self.discrete)))
        values = np.concatenate([real.values, self.sampler.interpolate(real.values, discrete)])
        return real.like(values), outcome[np.concatenate([np.arange(len(real)), self.sampler.rows])]


@dataclass(frozen=True, eq=False)
class Folds:
    folds: list[Fold]
    resampled: bool

    @classmethod
    def of(
        cls,
        matrix: NDArray[np.float32],
        discrete: NDArray[np.bool_],
        outcome: EncodedTarget,
        count: int,
        sampler: ADASYN | ForeignSampler | None,
        seed: int,
        threads: int,
    ) -> Self:
        """Split by class and group. ADASYN chooses its parents here, once, on the raw columns."""
        classes = outcome.values if outcome.n_classes else None
        numbers = fold_numbers(len(matrix), count, seed, classes=classes, groups=outcome.groups)

        def fold(number: int) -> Fold:
            train = np.flatnonzero(numbers != number)
            own: Synthetic | ForeignSampler | None
            if isinstance(sampler, ADASYN):
                with single_threaded_libraries():
                    own = seeded(sampler, seed + number).plan(matrix[train], outcome.values[train])
            else:
                own = sampler and sampler.seeded(seed + number)
            return Fold(train, np.flatnonzero(numbers == number), own, discrete)

        folds = map_long(fold, len(matrix), range(numbers.max() + 1), n_jobs=threads)
        return cls(folds, sampler is not None)
