"""Columns that give the target away.

Sort the rows by a column: the better it tells the target, the more neighbours agree. That needs
no model and no held-out rows, and finds a link of any shape.
"""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP

Floats = NDArray[np.float64]

# The share of the disagreement between random rows that sorting must remove.
_GIVES_AWAY_CLASSES, _GIVES_AWAY_ONE_CLASS, _GIVES_AWAY_NUMBERS = 0.85, 0.9, 0.95
# In fewer rows, a column can agree with the target without exception by chance.
_ROWS_FOR_A_COPY, _ROWS_FOR_A_FORMULA = 12, 100


def leak(
    values: Floats, is_category: bool, target: Floats, are_classes: bool
) -> Literal["copy", "nearly"] | None:
    """Whether a column is the target in another form, or nearly settles it.

    Categories and classes are given as codes, and gaps as NaN. The rows must be in random order.
    """
    known = ~np.isnan(values)
    if known.mean() >= 0.5 and _is_copy(values[known], is_category, target[known], are_classes):
        return "copy"
    if len(target) < 3 * SMALLEST_GROUP:
        return None
    in_order = target[np.argsort(values, kind="stable")]
    if not are_classes:
        explained = 1 - np.mean(np.diff(in_order) ** 2) / (2 * target.var())
        return "nearly" if explained >= _GIVES_AWAY_NUMBERS else None
    codes = in_order.astype(np.intp)
    counts = np.bincount(codes)
    changed = np.flatnonzero(np.diff(codes))
    changes = np.bincount(np.r_[codes[changed], codes[changed + 1]], minlength=len(counts))
    by_chance = 2 * counts * (1 - counts / len(codes))
    large = counts >= max(2 * SMALLEST_GROUP, len(codes) / 10)
    one_class = (changes <= (1 - _GIVES_AWAY_ONE_CLASS) * by_chance)[large].any()
    all_classes = changes.sum() <= (1 - _GIVES_AWAY_CLASSES) * by_chance.sum()
    return "nearly" if one_class or all_classes else None


def _is_copy(values: Floats, is_category: bool, target: Floats, are_classes: bool) -> bool:
    if len(values) < _ROWS_FOR_A_COPY or not np.ptp(values) or not np.ptp(target):
        return False
    if not is_category and not are_classes and abs(np.corrcoef(values, target)[0, 1]) > 0.9999:
        return True
    forwards = _settles(values, is_category, target)
    backwards = _settles(target, are_classes, values)
    if len(values) < _ROWS_FOR_A_FORMULA:
        return forwards and backwards
    # A grade cut from the target, or the mark that the target was cut from.
    return (forwards and _is_varied(target)) or (backwards and _is_varied(values))


def _settles(source: Floats, is_category: bool, result: Floats) -> bool:
    """Whether `result` follows from `source`: by a table of its categories, or by cut-offs."""
    order = np.argsort(source)
    changes = np.diff(result[order]) != 0
    same_source = np.diff(source[order]) == 0
    if (changes & same_source).any():
        return False
    if is_category:
        return bool(same_source.mean() >= 0.5)
    n_results = len(pd.unique(result))
    one_way = len(np.unique(np.sign(np.diff(result[order])[changes]))) == 1
    return one_way or bool(changes.sum() == n_results - 1 and n_results <= len(result) / 5)


def _is_varied(values: NDArray[Any]) -> bool:
    return bool(len(values) - pd.Series(values).value_counts().iloc[0] >= SMALLEST_GROUP)
