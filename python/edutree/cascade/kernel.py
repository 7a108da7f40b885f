"""A fitted kernel ridge regression, with the Matérn kernel of order 3/2."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.features import Features
from edutree.cascade.standardiser import Standardiser
from edutree.runtime import map_long

# Their kernel values stay in the cache.
_ROWS_AT_ONCE = 128
# By how much a logarithm must lessen a feature's skewness to be taken.
_LEAST_UNSKEWING = 0.3


@dataclass(frozen=True, eq=False)
class LogScale:
    """Standardises features, after the logarithm of those that span orders of magnitude.

    The `logged` features are first raised to their `floors`, the least values in training.
    """

    logged: NDArray[np.intp]
    floors: NDArray[np.float32]
    standardiser: Standardiser

    @classmethod
    def of(cls, values: NDArray[np.float32]) -> Self:
        lowest = np.fmin.reduce(values)
        positive = np.flatnonzero(lowest > 0)
        amounts = values[:, positive].astype(np.float64)
        logged = positive[_skewness(np.log(amounts)) < _skewness(amounts) - _LEAST_UNSKEWING]
        return cls(logged, lowest[logged], Standardiser.of(_logs(values, logged, lowest[logged])))

    def __call__(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.standardiser(_logs(values, self.logged, self.floors))


@dataclass(frozen=True, eq=False)
class KernelPredictor:
    """`intercept` plus a weighted sum of each row's kernel values with the `centres`.

    Distances are taken after each feature is multiplied by its `relevance`, one over its length
    scale.
    """

    scale: LogScale
    relevance: NDArray[np.float64]
    centres: NDArray[np.float64]
    weights: NDArray[np.float64]
    intercept: float

    def predict(self, features: Features, threads: int) -> NDArray[np.float64]:
        rows = self.scale(features.values)

        def predict_from(start: int) -> NDArray[np.float64]:
            points = rows[start : start + _ROWS_AT_ONCE] * self.relevance
            return np.asarray(matern(distances(points, self.centres)) @ self.weights)

        parts = map_long(
            predict_from, len(rows), range(0, len(rows), _ROWS_AT_ONCE), n_jobs=threads
        )
        return np.concatenate(parts)[:, None] + self.intercept


def distances(rows: NDArray[Any], centres: NDArray[Any]) -> NDArray[Any]:
    squared = rows @ (-2 * centres.T)
    squared += (rows * rows).sum(axis=1, keepdims=True)
    squared += (centres * centres).sum(axis=1)
    return np.asarray(np.sqrt(squared.clip(0, out=squared), out=squared))


def matern(distance: NDArray[Any]) -> NDArray[Any]:
    kernel = np.exp(-distance)
    kernel *= distance + 1
    return np.asarray(kernel)


def _logs(
    values: NDArray[np.float32], logged: NDArray[np.intp], floors: NDArray[np.float32]
) -> NDArray[np.float32]:
    values = values.copy()
    values[:, logged] = np.log(np.maximum(values[:, logged], floors))
    return values


def _skewness(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Its size, whichever side the tail is on."""
    deviations = values - np.nanmean(values, axis=0)
    cubes, squares = np.nanmean(deviations**3, axis=0), np.nanmean(deviations**2, axis=0)
    return np.asarray(np.abs(cubes) / (squares**1.5 + 1e-100))
