"""Who is on a list of a given length."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.errors import InputError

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


def ranked(
    urgency: NDArray[np.float64], top: Top, groups: pd.Series | None = None
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The rows on the list, group by group and most urgent first, and their ranks in the group.

    Rows with no group form one of their own.
    """
    codes = np.zeros(len(urgency), dtype=np.intp)
    if groups is not None:
        codes = pd.factorize(groups, sort=True, use_na_sentinel=False)[0]
    order = np.lexsort((-urgency, codes))
    sizes = np.bincount(codes)
    ranks = np.arange(1, len(order) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    lengths = np.repeat([list_length(top, int(size)) for size in sizes], sizes)
    return order[ranks <= lengths], ranks[ranks <= lengths]
