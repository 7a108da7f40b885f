"""Any estimator's answers in one form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.target import Target


@dataclass(frozen=True)
class Predictions:
    """`predicted` holds numbers within the scale, or positions in the target's classes.

    `probabilities` has a column for each class, and none for numbers. They are real-world ones,
    also from a model that rebalances the classes.
    """

    predicted: NDArray[Any]
    probabilities: NDArray[np.float64]

    @classmethod
    def of(cls, estimator: Any, X: pd.DataFrame, target: Target) -> Self:
        if target.scale:
            numbers = np.asarray(estimator.predict(X), dtype=np.float64).reshape(len(X))
            return cls(numbers.clip(*target.scale), np.empty((len(X), 0)))
        chances = getattr(estimator, "predict_real_proba", estimator.predict_proba)(X)
        # The estimator's classes are sorted, and lack any that its training rows lacked.
        probabilities = np.zeros((len(X), len(target.classes)))
        probabilities[:, target.positions(estimator.classes_)] = chances
        rebalances = getattr(estimator, "unbalancing_", None) is not None
        if rebalances or getattr(estimator, "as_given_", False):
            return cls(target.positions(estimator.predict(X)), probabilities)
        return cls(probabilities.argmax(axis=1), probabilities)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.predicted for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
        )
