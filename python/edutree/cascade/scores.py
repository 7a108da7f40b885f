"""The figures by which members and layers are judged while a cascade grows."""

import math

import numpy as np
from numpy.typing import NDArray

from edutree.primitives.trees import EncodedTarget

# A forest may give a class no vote at all; one such row must not decide a comparison.
LEAST_PROBABILITY = 1e-6


def row_losses(outputs: NDArray[np.float64], target: EncodedTarget) -> NDArray[np.float64]:
    """Each row's log loss, or its squared error on the standardised target."""
    if target.is_classification:
        given = outputs[np.arange(len(outputs)), target.values]
        return np.asarray(-np.log(np.maximum(given, LEAST_PROBABILITY)))
    return np.asarray((outputs[:, 0] - target.values) ** 2)


def row_errors(outputs: NDArray[np.float64], target: EncodedTarget) -> NDArray[np.float64]:
    """For each row, 0 if its likeliest class is its own, else 1."""
    return np.asarray(outputs.argmax(axis=1) != target.values, dtype=np.float64)


def row_squared_errors(outputs: NDArray[np.float64], target: EncodedTarget) -> NDArray[np.float64]:
    """Each row's Brier score, which a class without a vote does not upset, or its squared error."""
    if not target.is_classification:
        return row_losses(outputs, target)
    given = outputs[np.arange(len(outputs)), target.values]
    return np.asarray((outputs**2).sum(axis=1) - 2 * given + 1)


def loss(outputs: NDArray[np.float64], target: EncodedTarget) -> float:
    return _mean(row_losses(outputs, target), target)


def score(outputs: NDArray[np.float64], target: EncodedTarget) -> float:
    """Accuracy, or R²."""
    if target.is_classification:
        return _mean(1 - row_errors(outputs, target), target)
    return 1 - loss(outputs, target) / (_mean((target.values - target.prior()) ** 2, target) or 1)


def is_above_zero(values: NDArray[np.float64], target: EncodedTarget, margin: float) -> bool:
    """Whether the rows' mean is more than `margin` standard errors above zero.

    The rows of a group are not independent, so they count as one.
    """
    mean = _mean(values, target)
    weights = np.ones(len(values)) if target.weights is None else target.weights
    deviations = (values - mean) * weights / weights.sum()
    if target.groups is not None:
        deviations = np.bincount(target.groups, deviations)
    return mean > margin * math.sqrt((deviations**2).sum())


def _mean(values: NDArray[np.float64], target: EncodedTarget) -> float:
    weights = target.weights
    return float(values.mean() if weights is None else (values * weights).sum() / weights.sum())
