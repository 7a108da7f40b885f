"""Who is on a list of a given length."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import category_text
from edutree.errors import InputError
from edutree.evaluation.lists import comparable

# A share such as "10%" or 0.1, or a number of students.
Top = str | int | float


def list_length(top: Top, n_students: int) -> int:
    """How many of `n_students` the list holds. A share is rounded up."""
    text = str(top).strip().replace("％", "%")
    try:
        amount = Fraction(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        amount = Fraction(0)
    if text.isdecimal() and amount:
        return min(int(amount), n_students)
    if not 0 < amount <= 1:
        raise InputError(
            f"`top={top!r}` is not allowed; give a share such as 10%, or a number of students "
            "such as 25."
        )
    return math.ceil(amount * n_students)


@dataclass(frozen=True)
class Ranking:
    """All rows in `order`: group by group, and the most urgent first.

    The other fields follow that order. `ranks` count from 1 in each group, and `at_cut` marks the
    rows of a tie that is partly on the list and partly off it.
    """

    order: NDArray[np.intp]
    ranks: NDArray[np.intp]
    on_list: NDArray[np.bool_]
    at_cut: NDArray[np.bool_]

    @classmethod
    def of(
        cls,
        urgency: NDArray[np.float64],
        top: Top,
        groups: pd.Series | None,
        lots: NDArray[np.uint64],
    ) -> Self:
        """Ties go by `lots`. Rows with no group form one of their own."""
        codes = np.zeros(len(urgency), dtype=np.intp)
        if groups is not None:
            codes = pd.factorize(groups, sort=True, use_na_sentinel=False)[0]
        rounded = comparable(urgency)
        order = np.lexsort((lots, -rounded, codes))
        sizes = np.bincount(codes)
        ranks = np.arange(1, len(order) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        on_list = ranks <= np.repeat([list_length(top, int(size)) for size in sizes], sizes)
        ties = np.cumsum((ranks == 1) | (np.diff(rounded[order], prepend=np.nan) != 0))
        at_cut = np.isin(ties, np.intersect1d(ties[on_list], ties[~on_list]))
        return cls(order, ranks, on_list, at_cut)


def draw_lots(
    urgency: NDArray[np.float64], identities: pd.DataFrame, seed: int
) -> NDArray[np.uint64]:
    """A random number for each tied row, which follows from its cells and not from its place.

    A student with an ID so keeps the number from week to week. Rows that are equal in every cell
    get different numbers, or else such rows would all win or lose together.
    """
    tied = pd.Series(comparable(urgency)).duplicated(keep=False).to_numpy()
    drawn = np.full(tied.sum(), seed, dtype=np.uint64)
    for name in sorted(identities.columns):
        cells = identities[name][tied]
        codes, distinct = pd.factorize(cells.map(category_text) if cells.dtype == object else cells)
        # As text, since a file may be read as numbers on one day and as text on another.
        texts = np.array([*map(category_text, distinct), ""], dtype=object)
        drawn = _mixed(drawn, pd.util.hash_array(texts, categorize=False)[codes])
    lots = np.zeros(len(tied), dtype=np.uint64)
    lots[tied] = _mixed(drawn, pd.Series(drawn).groupby(drawn).cumcount().to_numpy(np.uint64))
    return lots


def _mixed(lots: NDArray[np.uint64], more: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.asarray(pd.util.hash_array(pd.util.hash_array(lots) + more))
