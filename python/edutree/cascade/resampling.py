"""Another library's sampler inside a fold."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from edutree.cascade.features import TrainingFeatures
from edutree.encoding.scaler import Scaler, fill_with_means
from edutree.errors import InputError
from edutree.primitives.trees import EncodedTarget


def seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy in which every `random_state` that the user left open is `seed`."""
    open_seeds = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(open_seeds, seed))


@dataclass(frozen=True, eq=False)
class ForeignSampler:
    """It is given columns scaled to [0, 1] without gaps, and the user's own `labels`."""

    sampler: Any
    labels: NDArray[Any]

    def seeded(self, seed: int) -> Self:
        return replace(self, sampler=seeded(self.sampler, seed))

    def resample(
        self, real: TrainingFeatures, outcome: EncodedTarget
    ) -> tuple[TrainingFeatures, EncodedTarget]:
        scaler = Scaler.min_max(real.values)
        filled, gaps = fill_with_means(scaler.transform(real.values)), np.isnan(real.values)
        try:
            scaled, labels = clone(self.sampler).fit_resample(filled, self.labels[outcome.values])
        except (ValueError, RuntimeError) as error:
            raise InputError(
                f"{type(self.sampler).__name__} failed on a training fold: {error} "
                "Change its settings, or use sampler='adasyn', which takes classes of any size."
            ) from error
        # A cell that still holds its column's filling was a gap, or lies between two.
        fillings = np.where(gaps, filled, -np.inf).max(axis=0)
        values = np.where(scaled == fillings, np.nan, scaler.inverse_transform(scaled))
        codes, weights = np.searchsorted(self.labels, labels), None
        if outcome.weights is not None:
            # The sampler does not say where a row came from, so each gets its class's mean weight.
            sizes = np.maximum(np.bincount(outcome.values), 1)
            weights = (np.bincount(outcome.values, outcome.weights) / sizes)[codes]
        return real.like(values), EncodedTarget(codes, outcome.n_classes, weights)
