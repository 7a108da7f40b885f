"""What a layer reads, in a form that keeps each fold's labels out of the models that predict it.

Some columns are learnt from the labels: scanned vectors, and the predictions of the layer before.
Out-of-fold values of those are safe to predict from, but not to train on. A training row's value
comes from a model that saw the held-out labels, and where rows are alike it differs from its
neighbours' by little else. So each fold has its own *nested* values for its training rows, learnt
from those rows alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.features import TrainingFeatures
from edutree.cascade.folds import Fold

Nest: TypeAlias = Callable[[Sequence[Fold]], list[NDArray[np.float32]]]
"""For each of some folds, learnt columns for its training rows."""


@dataclass(frozen=True, eq=False)
class LayerInput:
    """`features` are all rows as they are read when held out.

    Its last columns are learnt from the labels: first those of `base`, then those of `nest`.
    """

    features: TrainingFeatures
    nest: Nest | None = None
    base: "LayerInput | None" = None
    _nested: dict[int, NDArray[np.float32]] = field(default_factory=dict, init=False)

    def extended(self, added: TrainingFeatures, nest: Nest) -> "LayerInput":
        """These columns, then those that a layer passes on."""
        return replace(self, features=self.features.extended(added), nest=nest, base=self)

    def nested(self, folds: Sequence[Fold]) -> list[NDArray[np.float32] | None]:
        """For each fold, all the learnt columns of its training rows, if there are any."""
        if self.nest is None:
            return [None] * len(folds)
        if new := [fold for fold in folds if fold.number not in self._nested]:
            earlier = self.base.nested(new) if self.base else [None] * len(new)
            for fold, before, own in zip(new, earlier, self.nest(new), strict=True):
                self._nested[fold.number] = own if before is None else np.hstack([before, own])
        return [self._nested[fold.number] for fold in folds]
