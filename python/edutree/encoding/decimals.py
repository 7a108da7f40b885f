"""How many decimals numbers were written with."""

import numpy as np
from numpy.typing import ArrayLike

# Numbers with more decimals than this were worked out, not written down.
_MOST_DECIMALS = 6


def decimal_places(values: ArrayLike) -> int | None:
    """The decimals that show all of `values` in full, or None if they were never rounded."""
    numbers = np.asarray(values, dtype=np.float64).ravel()
    numbers = numbers[np.isfinite(numbers)]
    for decimals in range(_MOST_DECIMALS + 1):
        rounded = numbers.round(decimals)
        with np.errstate(over="ignore"):
            # 73.4 may have passed through single precision, which holds six digits for sure.
            single = (rounded.astype(np.float32) == numbers) & (abs(rounded) < 10 ** (6 - decimals))
        # Or it may be a sum, such as 70.1 + 3.3.
        same = single | np.isclose(rounded, numbers, 1e-13, 0)
        if not len(numbers := numbers[~same]):
            return decimals
    return None
