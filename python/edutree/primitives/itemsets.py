"""Counting frequent itemsets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.primitives.baskets import Baskets
from edutree.runtime import check_whole, thread_count

MAX_ITEMSETS = 10_000_000
_LARGEST = 2**31 - 1


@dataclass(frozen=True)
class Itemsets:
    """Itemset `i` is `items[offsets[i]:offsets[i + 1]]`, and is in `counts[i]` baskets.

    The shortest itemsets come first. `supports` holds the counts as shares of all baskets. `items`
    holds positions in `labels`, or without `labels` the items themselves.
    """

    items: NDArray[np.int32]
    offsets: NDArray[np.int32]
    counts: NDArray[np.int64]
    supports: NDArray[np.float64]
    labels: Sequence[Any] | None

    def __len__(self) -> int:
        return len(self.counts)

    def to_list(self) -> list[tuple[tuple[Any, ...], int]]:
        """Each itemset as a tuple, with its count."""
        items: NDArray[Any] = self.items
        if self.labels is not None:
            items = np.fromiter(self.labels, object, len(self.labels))[items]
        sizes = np.diff(self.offsets)
        itemsets: list[tuple[Any, ...]] = []
        for size in range(1, sizes.max(initial=0) + 1):
            start, end = self.offsets[sizes.searchsorted([size, size + 1])]
            itemsets += zip(*items[start:end].reshape(-1, size).T.tolist(), strict=True)
        return list(zip(itemsets, self.counts.tolist(), strict=True))

    def to_dict(self) -> dict[frozenset[Any], int]:
        """The count of each itemset, as `reference.count_itemsets` gives it."""
        return {frozenset(itemset): count for itemset, count in self.to_list()}


def count_itemsets(
    transactions: Any,
    min_count: int,
    max_len: int | None = None,
    *,
    max_itemsets: int = MAX_ITEMSETS,
    n_jobs: int | None = None,
) -> Itemsets:
    """Every set of at most `max_len` items that is in at least `min_count` baskets, by Apriori.

    `transactions` is lists of items, a sparse matrix or a one-hot array. Past `max_itemsets` the
    search ends with an `InputError`.
    """
    limits = (
        check_whole("min_count", min_count, 1),
        _LARGEST if max_len is None else check_whole("max_len", max_len, 1),
        check_whole("max_itemsets", max_itemsets, 1),
    )
    min_count, max_len, max_itemsets = (min(limit, _LARGEST) for limit in limits)
    baskets = Baskets.of(transactions)
    arrays = _core.mine_itemsets(
        baskets.layout, baskets.names, min_count, max_len, max_itemsets, thread_count(n_jobs)
    )
    return Itemsets(*arrays, baskets.labels)
