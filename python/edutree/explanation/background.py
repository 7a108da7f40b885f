"""A few made-up rows that stand for a table, so that a model need keep none of its students."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The time grows with the rows, and twice as many take only about a quarter off the error.
BACKGROUND_ROWS = 16
# No made-up row stands for fewer rows than this, or it could come close to a real one.
FEWEST_ROWS_FOR_EACH = 10
# Enough to place sixteen quantiles, and quick beside any fit.
_SAMPLE_ROWS = 2000


def synthetic_background(
    matrix: NDArray[Any], sources: NDArray[np.intp], n_rows: int | None = None
) -> NDArray[Any]:
    """Rows in which each column runs through its quantiles, and columns go together as they do.

    `sources` gives the user's column that each column of `matrix` comes from. Those of one source,
    such as a category's indicators, keep a combination that exists. The quantiles are paired by a
    Gaussian copula: a row's ranks are a random mixture of the ranks of all the real rows.
    """
    if n_rows is None:
        n_rows = min(BACKGROUND_ROWS, max(1, len(matrix) // FEWEST_ROWS_FOR_EACH))
    random = np.random.default_rng(0)
    if len(matrix) > _SAMPLE_ROWS:
        matrix = matrix[np.sort(random.choice(len(matrix), _SAMPLE_ROWS, replace=False))]
    mixtures = random.standard_normal((n_rows, len(matrix)))
    places = ((np.arange(n_rows) + 0.5) * len(matrix) / n_rows).astype(np.intp)
    background = np.empty((n_rows, matrix.shape[1]), dtype=matrix.dtype)
    for columns in columns_by_source(sources):
        if len(columns):
            cells = matrix[:, columns]
            order = np.lexsort(cells.T)
            mixed = (mixtures[:, order] * _centred_ranks(cells[order])).sum(axis=1)
            background[mixed.argsort(kind="stable")[:, None], columns] = cells[order[places]]
    return background


def columns_by_source(sources: NDArray[np.intp], n_sources: int = 0) -> list[NDArray[np.intp]]:
    """For each of the user's columns, the matrix's columns that come from it."""
    ends = np.bincount(sources, minlength=n_sources).cumsum()
    return np.split(np.argsort(sources, kind="stable"), ends[:-1])


def _centred_ranks(cells: NDArray[Any]) -> NDArray[np.float64]:
    """The ranks of sorted rows, about zero. Equal rows share their mean rank."""
    same = (cells[1:] == cells[:-1]) | (np.isnan(cells[1:]) & np.isnan(cells[:-1]))
    bounds = np.flatnonzero(np.r_[True, ~same.all(axis=1), True])
    return np.repeat((bounds[:-1] + bounds[1:] - len(cells)) / 2, np.diff(bounds))
