"""How fully one column tells another.

Sort the rows by a column: the better it tells the target, the more neighbours agree. That needs
no model and no held-out rows, and finds a link of any shape.
"""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.table import Floats

# The share of the disagreement between random rows that sorting must remove for a warning, and
# for the column to be left out. A good earlier exam removes about 0.7 for a pass and 0.85 for a
# mark; a mark that a grade was cut from, but for a few appeals, removes 0.98.
_NEARLY_CLASSES, _NEARLY_ONE_CLASS, _SETTLES_CLASSES = 0.85, 0.9, 0.95
_NEARLY_NUMBERS, _SETTLES_NUMBERS = 0.95, 0.99
# In fewer rows, a column can agree with the target without exception by chance.
_ROWS_FOR_A_COPY, ROWS_FOR_A_FORMULA = 12, 100


@dataclass(frozen=True)
class Values:
    """A column as floats, with NaN where missing. Categories and classes are codes."""

    values: Floats
    is_category: bool

    @classmethod
    def of(cls, cells: pd.Series, *, is_category: bool) -> Self:
        """From a column without missing values."""
        return cls(np.asarray(pd.factorize(cells)[0] if is_category else cells, float), is_category)


def gives_away(values: Floats, target: Values) -> Literal["settles", "nearly"] | None:
    """How well sorting by `values` sorts the target. Rows that tie must be in random order."""
    in_order = target.values[np.argsort(values, kind="stable")]
    if not target.is_category:
        explained = 1 - np.mean(np.diff(in_order) ** 2) / (2 * in_order.var() or np.inf)
        if not in_order.var() or explained < _NEARLY_NUMBERS:
            return None
        return "settles" if explained >= _SETTLES_NUMBERS else "nearly"
    codes = in_order.astype(np.intp)
    counts = np.bincount(codes)
    changed = np.flatnonzero(np.diff(codes))
    changes = np.bincount(np.r_[codes[changed], codes[changed + 1]], minlength=len(counts))
    by_chance = 2 * counts * (1 - counts / len(codes))
    # A handful of students with a rare outcome may be the weakest by any good measure.
    if len(codes) - counts.max() < SMALLEST_GROUP:
        return None
    explained = 1 - changes.sum() / by_chance.sum()
    if explained >= _SETTLES_CLASSES and len(codes) >= ROWS_FOR_A_FORMULA:
        return "settles"
    large = counts >= max(2 * SMALLEST_GROUP, len(codes) / 10)
    one_class = (changes <= (1 - _NEARLY_ONE_CLASS) * by_chance)[large].any()
    return "nearly" if one_class or explained >= _NEARLY_CLASSES else None


def is_copy(source: Values, target: Values) -> bool:
    """Whether a column is the target in another form, or tied to it without exception."""
    known = ~np.isnan(source.values)
    values, outcomes = source.values[known], target.values[known]
    if known.mean() < 0.5 or len(values) < _ROWS_FOR_A_COPY:
        return False
    if not np.ptp(values) or not np.ptp(outcomes):
        return False
    # The same mark on another scale, rounded.
    are_numbers = not source.is_category and not target.is_category
    if are_numbers and abs(np.corrcoef(values, outcomes)[0, 1]) > 0.9999:
        return True
    forwards = _determines(Values(values, source.is_category), outcomes)
    backwards = _determines(Values(outcomes, target.is_category), values)
    if len(values) < ROWS_FOR_A_FORMULA:
        return forwards and backwards
    # A grade cut from the target, or the mark that the target was cut from.
    return (forwards and _is_varied(outcomes)) or (backwards and _is_varied(values))


def _determines(source: Values, result: Floats) -> bool:
    """Whether `result` follows from `source`: by a table of its categories, or by cut-offs."""
    order = np.argsort(source.values)
    changes = np.diff(result[order]) != 0
    same_source = np.diff(source.values[order]) == 0
    if (changes & same_source).any():
        return False
    if source.is_category:
        # Categories that seldom repeat determine anything.
        return bool(same_source.mean() >= 0.5)
    n_results = len(pd.unique(result))
    one_way = len(np.unique(np.sign(np.diff(result[order])[changes]))) == 1
    return one_way or bool(changes.sum() == n_results - 1 and n_results <= len(result) / 5)


def _is_varied(values: NDArray[Any]) -> bool:
    return bool(len(values) - pd.Series(values).value_counts().iloc[0] >= SMALLEST_GROUP)
