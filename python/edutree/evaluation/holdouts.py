"""The repeated splits that every model of a comparison shares."""

from typing import Any

import numpy as np
import pandas as pd

from edutree.errors import InputError
from edutree.evaluation.bootstrap import Codes
from edutree.splits import Split, group_codes


def repeated_splits(
    n_rows: int,
    n_splits: int,
    test_size: float,
    seed: int,
    *,
    classes: Codes | None = None,
    groups: Any = None,
) -> list[Split]:
    """Training and test rows, with classes in proportion and each group's rows on one side.

    Successive test sets do not overlap until the table is used up and shuffled again, so ten
    splits of a fifth test every row twice. The first splits are the same whatever `n_splits` is.
    """
    units = np.arange(n_rows) if groups is None else group_codes(groups, n_rows)
    first_rows = np.unique(units, return_index=True)[1]
    strata = np.zeros(len(first_rows), np.intp) if classes is None else classes[first_rows]
    sizes = np.bincount(strata)
    generator = np.random.default_rng(seed)
    per_shuffle = int(1 / test_size + 1e-9)
    splits = []
    for number in range(n_splits):
        if number % per_shuffle == 0:
            # Each class's units are spread evenly over [0, 1), in random order.
            draws = pd.Series(generator.random(len(strata)))
            ranks = draws.groupby(strata).rank(method="first").to_numpy()
            places = (ranks - 1 + generator.random(len(sizes))[strata]) / sizes[strata]
        tested = (places // test_size == number % per_shuffle) & (sizes[strata] > 1)
        if tested.all() or not tested.any():
            raise InputError(
                f"{len(first_rows):,} student(s) are too few to set {test_size:.0%} aside for "
                "testing; give more rows."
            )
        splits.append((np.flatnonzero(~tested[units]), np.flatnonzero(tested[units])))
    return splits
