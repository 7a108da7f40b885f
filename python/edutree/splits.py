"""Folds that keep classes in proportion and a group's rows together."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.errors import InputError


def group_codes(groups: Any, n_rows: int) -> NDArray[np.intp]:
    """Number the groups from 0. A row with no group is a group of its own."""
    # NumPy would spell a missing value among text as "nan", and round long IDs beside one.
    if isinstance(getattr(groups, "dtype", None), pd.StringDtype):
        values: Any = groups
    elif isinstance(groups, list | tuple) or hasattr(groups, "to_list"):
        listed = groups.to_list() if hasattr(groups, "to_list") else groups
        values = np.fromiter((tuple(g) if type(g) is list else g for g in listed), object)
    else:
        values = np.asarray(groups).reshape(-1)
    if len(values) != n_rows:
        raise InputError(f"groups has {len(values)} values for {n_rows} rows; give one a row.")
    codes: NDArray[np.intp] = pd.factorize(values)[0]
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes


def fold_numbers(
    n_rows: int,
    n_folds: int,
    seed: int,
    *,
    classes: NDArray[Any] | None = None,
    groups: Any = None,
) -> NDArray[np.intp]:
    """Each row's fold, from 0. There are fewer folds than asked only if there are fewer groups.

    `classes` holds integer codes to keep in proportion; a group counts under its first row's.
    """
    from sklearn.model_selection import KFold, StratifiedKFold

    units = np.arange(n_rows) if groups is None else group_codes(groups, n_rows)
    first_rows = np.unique(units, return_index=True)[1]
    if len(first_rows) < 2:
        raise InputError(
            "All rows belong to one student or group (n_samples=1), so none can be held out "
            "to check the model; give more."
        )
    n_folds = min(n_folds, len(first_rows))
    strata = None if classes is None else classes[first_rows]
    stratify = strata is not None and np.bincount(strata).max() >= n_folds
    splitter = (StratifiedKFold if stratify else KFold)(n_folds, shuffle=True, random_state=seed)
    folds = np.empty(len(first_rows), dtype=np.intp)
    with warnings.catch_warnings():
        # A class smaller than the number of folds is expected in school data.
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        for fold, (_, held_out) in enumerate(splitter.split(first_rows, strata)):
            folds[held_out] = fold
    return folds[units]
