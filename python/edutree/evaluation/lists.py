"""Rows in order of a score, where equal scores make the order of the rows count for nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.evaluation.bootstrap import Floats


def share_listed(priority: Floats, length: int) -> Floats:
    """Each row's chance of being among the `length` highest, if a draw settles ties."""
    ties, sizes = _ties(priority)
    higher = len(ties) - np.cumsum(sizes)
    return np.asarray(((length - higher) / sizes).clip(0, 1)[ties])


def mean_over_ties(values: NDArray[Any], scores: Floats) -> Floats:
    """Each row's value, replaced by the mean of all rows that have its score."""
    ties, sizes = _ties(scores)
    return np.asarray((np.bincount(ties, values) / sizes)[ties])


def comparable(scores: Floats) -> NDArray[np.float32]:
    """Scores in which equal rows tie: a matrix product may let them differ in the last digit."""
    return scores.astype(np.float32)


def _ties(scores: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each row's tie, numbered from the lowest score, and the size of each tie."""
    _, ties, sizes = np.unique(comparable(scores), return_inverse=True, return_counts=True)
    return ties, sizes
