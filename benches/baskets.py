"""The public basket files and synthetic ones, in each form that the miners take."""

import gzip
from functools import cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from benches.datasets import data_file, table

_FILES = {
    "chess": "chess.dat",
    "mushroom": "mushroom.dat",
    "retail": "retail.dat.gz",
    "T10I4D100K": "T10I4D100K.dat.gz",
    "groceries": "groceries.csv",
}


@cache
def lists(name):
    """A list of items for each basket. A table's items are `column=value`."""
    if name == "zipf":
        rng = np.random.default_rng(0)
        items = rng.zipf(1.25, 4_000_000) % 40_000
        ends = np.cumsum(rng.geometric(1 / 10, 390_000))
        return [sorted(set(basket.tolist())) for basket in np.split(items, ends)[:-1]]
    if name not in _FILES:
        X = table(name)[0].apply(_in_quarters)
        return X.apply(lambda column: column.name + "=" + column.map(str)).to_numpy().tolist()
    path = data_file(f"itemsets/{_FILES[name]}")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        if path.suffix == ".csv":
            return [line.rstrip("\n").split(",") for line in lines]
        return [list(map(int, line.split())) for line in lines]


def _in_quarters(column):
    is_fine = column.dtype.kind in "if" and column.nunique() > 8
    return pd.qcut(column, 4, labels=False, duplicates="drop") if is_fine else column


@cache
def sparse(name):
    """The baskets as rows, and the item of each column."""
    baskets = lists(name)
    columns, items = pd.factorize(
        np.array([i for basket in baskets for i in basket], object), sort=True
    )
    offsets = np.cumsum([0, *map(len, baskets)])
    matrix = csr_matrix((np.ones(len(columns), bool), columns, offsets))
    matrix.sum_duplicates()
    return matrix, items.tolist()


def one_hot(name):
    matrix, items = sparse(name)
    return pd.DataFrame(matrix.toarray(order="F"), columns=list(map(str, items)), copy=False)
