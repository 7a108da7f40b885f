"""The two figures by which members and layers are judged while a cascade grows."""

import numpy as np
from numpy.typing import NDArray

from edutree.primitives.trees import EncodedTarget

# A forest may give a class no vote at all; one such row must not decide a comparison.
LEAST_PROBABILITY = 1e-6


def loss(outputs: NDArray[np.float64], outcome: EncodedTarget) -> float:
    """Log loss, or the mean squared error of the standardised numbers."""
    if outcome.n_classes:
        given = outputs[np.arange(len(outputs)), outcome.values]
        return _mean(-np.log(np.maximum(given, LEAST_PROBABILITY)), outcome)
    return _mean((outputs[:, 0] - outcome.values) ** 2, outcome)


def hits(outputs: NDArray[np.float64], outcome: EncodedTarget) -> NDArray[np.float64]:
    """For each row, 1 if its likeliest class is its own, else 0."""
    return np.asarray(outputs.argmax(axis=1) == outcome.values, dtype=np.float64)


def score(outputs: NDArray[np.float64], outcome: EncodedTarget) -> float:
    """Accuracy, or R²."""
    if outcome.n_classes:
        return _mean(hits(outputs, outcome), outcome)
    return 1 - loss(outputs, outcome) / (
        _mean((outcome.values - outcome.prior()) ** 2, outcome) or 1
    )


def _mean(values: NDArray[np.float64], outcome: EncodedTarget) -> float:
    weights = outcome.weights
    return float(values.mean() if weights is None else (values * weights).sum() / weights.sum())
