"""Counting frequent itemsets (Agrawal and Srikant, 1994)."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby
from math import comb
from typing import Any

from edutree.errors import InputError
from edutree.reference.inputs import as_values, is_missing

Itemset = tuple[int, ...]


def count_itemsets(
    transactions: Any,
    min_count: int,
    max_len: int | None = None,
    *,
    max_itemsets: int = 10_000_000,
    n_jobs: int | None = None,
) -> dict[frozenset[Any], int]:
    """Every set of at most `max_len` items that is in at least `min_count` baskets, by Apriori."""
    # Items of different types cannot be sorted, so the search works on their numbers.
    numbers: dict[Any, int] = {}
    baskets = [
        {numbers.setdefault(item, len(numbers)) for item in basket}
        for basket in _baskets(transactions)
    ]
    items = list(numbers)
    counts: Counter[Itemset] = Counter((item,) for basket in baskets for item in basket)
    found, size = {}, 1
    while level := sorted(itemset for itemset, count in counts.items() if count >= min_count):
        found.update({frozenset(items[n] for n in itemset): counts[itemset] for itemset in level})
        if len(found) > max_itemsets:
            raise InputError(f"There are more than `max_itemsets={max_itemsets}` itemsets.")
        if size == max_len:
            break
        size += 1
        counts = _count_step(baskets, set(_prune_step(_join_step(level), set(level))), size)
    return found


def _baskets(transactions: Any) -> list[list[Any]]:
    """Each basket's items. Those of a one-hot matrix are its column numbers."""
    if hasattr(transactions, "toarray"):
        transactions = transactions.toarray()
    rows = as_values(transactions)
    if getattr(getattr(transactions, "dtype", None), "kind", "O") in "biuf":
        return [[column for column, value in enumerate(row) if value == 1] for row in rows]
    baskets = ([] if row is None else as_values(row) for row in rows)
    return [[item for item in basket if not is_missing(item) and item != ""] for basket in baskets]


def _join_step(level: list[Itemset]) -> Iterator[Itemset]:
    for _, family in groupby(level, key=lambda itemset: itemset[:-1]):
        yield from (first + second[-1:] for first, second in combinations(family, 2))


def _prune_step(candidates: Iterable[Itemset], level: set[Itemset]) -> Iterator[Itemset]:
    return (c for c in candidates if level.issuperset(combinations(c, len(c) - 1)))


def _count_step(baskets: list[set[int]], candidates: set[Itemset], size: int) -> Counter[Itemset]:
    counts: Counter[Itemset] = Counter()
    in_use = {item for candidate in candidates for item in candidate}
    for basket in baskets:
        items = basket & in_use
        # Whichever is shorter: the basket's subsets, or the candidates.
        if comb(len(items), size) < len(candidates):
            counts.update(candidates.intersection(combinations(sorted(items), size)))
        else:
            counts.update(filter(items.issuperset, candidates))
    return counts
