"""Random training and test rows, with classes in proportion and a group's rows on one side."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.evaluation.dataset import Dataset

# The rows to train on, and the rows to score.
Split: TypeAlias = tuple[NDArray[np.intp], NDArray[np.intp]]

_FOLDS = 5
# One fifth gives steady scores if it holds 500 students, and 30 of each class. Beyond 20,000 rows
# a rarer class is not worth four more fits.
_ENOUGH_STUDENTS, _ENOUGH_OF_A_CLASS, _MOST_ROWS_FOR_ALL_FOLDS = 500, 30, 20_000


def repeated_splits(data: Dataset, n_splits: int, test_size: float, seed: int) -> list[Split]:
    """The splits that the models of a comparison share.

    Successive test sets do not overlap until the table is used up and shuffled again, so ten
    splits of a fifth test every row twice. The first splits are the same whatever `n_splits` is.
    """
    splits = list(islice(_endless_splits(data, test_size, seed), n_splits))
    if not all(map(_has_both_sides, splits)):
        raise _too_few(data, test_size)
    return splits


def held_out_splits(data: Dataset, seed: int) -> list[Split]:
    """The splits that score one model: each fifth in turn, or one fifth of a large table."""
    fifths = islice(_endless_splits(data, 1 / _FOLDS, seed), _FOLDS)
    if not (splits := list(filter(_has_both_sides, fifths))):
        raise _too_few(data, 1 / _FOLDS)
    return splits[:1] if _one_fold_is_enough(data) else splits


def checked_splits(splits: Iterable[Split], n_rows: int) -> list[Split]:
    """A user's own splits as arrays of row numbers."""
    rows = np.arange(n_rows)
    try:
        checked = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"splits must be pairs of training and test row numbers under {n_rows:,} ({error})."
        ) from error
    if not checked or not all(map(_has_both_sides, checked)):
        raise InputError("splits is empty or has an empty side; give training and test rows.")
    if any(len(np.intersect1d(train, test)) for train, test in checked):
        raise InputError("A row is on both sides of one of the splits; test on other rows only.")
    return checked


def _endless_splits(data: Dataset, test_size: float, seed: int) -> Iterator[Split]:
    _, first_rows, groups = np.unique(data.units, return_index=True, return_inverse=True)
    strata = data.truth[first_rows] if data.target.classes else np.zeros(len(first_rows), np.intp)
    sizes = np.bincount(strata)
    generator = np.random.default_rng(seed)
    while True:
        # Each class's groups are spread evenly over [0, 1), in random order.
        ranks = pd.Series(generator.random(len(strata))).groupby(strata).rank(method="first")
        places = (ranks.to_numpy() - 1 + generator.random(len(sizes))[strata]) / sizes[strata]
        for part in range(int(1 / test_size + 1e-9)):
            # The only student of a class stays in training, or the model would lack that class.
            tested = ((places // test_size == part) & (sizes[strata] > 1))[groups]
            yield np.flatnonzero(~tested), np.flatnonzero(tested)


def _one_fold_is_enough(data: Dataset) -> bool:
    if len(data.y) > _MOST_ROWS_FOR_ALL_FOLDS:
        return True
    students = pd.Series(data.units)
    by_class = students.groupby(data.truth).nunique() if data.target.classes else [np.inf]
    return bool(
        students.nunique() > _FOLDS * _ENOUGH_STUDENTS
        and min(by_class) >= _FOLDS * _ENOUGH_OF_A_CLASS
    )


def _has_both_sides(split: Split) -> bool:
    return all(map(len, split))


def _too_few(data: Dataset, test_size: float) -> InputError:
    students = len(np.unique(data.units))
    return InputError(
        f"{students:,} student(s) are too few to set {test_size:.0%} aside for testing; give more."
    )
