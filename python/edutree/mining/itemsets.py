"""Frequent itemsets as a frame."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.mining.baskets import read_baskets
from edutree.primitives.itemsets import MAX_ITEMSETS, count_itemsets

try:
    from pandas.api.internals import create_dataframe_from_blocks
except ImportError:  # It is new in pandas 3.
    create_dataframe_from_blocks = None

_COLUMNS = pd.Index(["itemset", "count", "support"])


def apriori(
    transactions: Any,
    min_support: float = 0.1,
    *,
    max_len: int | None = None,
    max_itemsets: int = MAX_ITEMSETS,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Every set of items that is in enough baskets, shortest first.

    Parameters
    ----------
    transactions
        Lists of items; a frame or array of booleans, or of 0 and 1; a sparse matrix, whose items
        are its column numbers; or any other frame, whose items are `column=value`. A missing value
        is never an item. A frame of 0 and 1 with a stray other value is refused.
    min_support
        A float is a share of the baskets and an int a count. Both are inclusive.
    max_len
        The most items in a set.
    max_itemsets
        Past this many the search ends with an `InputError`.

    Returns
    -------
    A frame of `itemset` (an Arrow list column), `count` and `support`.

    Examples
    --------
    >>> apriori([["maths", "art"], ["maths"], ["art", "maths"]], 2).itemset.tolist()
    [['maths'], ['art'], ['art', 'maths']]
    """
    check_support(min_support)
    baskets = read_baskets(transactions)
    min_count = least_count(min_support, baskets.n_baskets)
    found = count_itemsets(baskets, min_count, max_len, max_itemsets=max_itemsets, n_jobs=n_jobs)
    labels = None if found.labels is None else _to_arrow(found.labels)
    itemsets = list_column(found.items, found.offsets, labels)
    return frame_of(_COLUMNS, [itemsets, found.counts, found.supports])


def check_support(min_support: Any) -> None:
    """Refuse a support that is neither a share nor a count."""
    is_number = isinstance(min_support, Real) and not isinstance(min_support, bool)
    if not (
        is_number and min_support > 0 and (isinstance(min_support, Integral) or min_support <= 1)
    ):
        raise InputError(
            f"min_support={min_support!r} is not allowed; give a share in (0, 1] as a float, "
            "or a whole count of at least 1 as an int."
        )


def least_count(min_support: float, n_baskets: int) -> int:
    """The fewest baskets that reach `min_support`."""
    if isinstance(min_support, Integral):
        return int(min_support)
    # The product can round up past a whole number (0.07 * 100), while the quotient cannot.
    count = math.ceil(float(min_support) * n_baskets)
    return max(1, count - 1 if count and (count - 1) / n_baskets >= min_support else count)


def list_column(
    items: NDArray[np.int32], offsets: NDArray[np.int32], labels: "pa.Array | None"
) -> "pd.arrays.ArrowExtensionArray":
    """Lists that share the arrays' memory. Each label is stored once, however often it is used."""
    values = pa.array(items)
    if labels is not None:
        values = pa.DictionaryArray.from_arrays(values, labels, safe=False)
    return pd.arrays.ArrowExtensionArray(pa.ListArray.from_arrays(pa.array(offsets), values))


def frame_of(names: pd.Index, columns: Sequence[Any]) -> pd.DataFrame:
    """A frame that shares the columns' memory."""
    if create_dataframe_from_blocks is None:
        return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
    # The constructor takes longer than a small search.
    blocks = [
        (column[np.newaxis] if isinstance(column, np.ndarray) else column, np.array([place]))
        for place, column in enumerate(columns)
    ]
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(len(columns[0])), names.view())


def _to_arrow(labels: Sequence[Any]) -> pa.Array:
    """An Arrow column has one type, so items of several types, or of none it knows, become text."""
    try:
        array = pa.array(labels)
        if not pa.types.is_nested(array.type) and not pa.types.is_null(array.type):
            return array
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    texts = pd.Index(list(map(str, labels)), dtype=object)
    if texts.has_duplicates:
        raise InputError(
            f"The item {texts[texts.duplicated()][0]} appears both as text and as another type; "
            "write it the same way everywhere."
        )
    return pa.array(texts.tolist(), pa.string())
