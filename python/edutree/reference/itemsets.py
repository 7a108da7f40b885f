"""Counting frequent itemsets (Agrawal and Srikant, 1994)."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby
from math import comb
from typing import Any

Itemset = tuple[Any, ...]


def count_itemsets(
    transactions: Iterable[Iterable[Any]], min_count: int, max_len: int | None = None
) -> dict[frozenset[Any], int]:
    """Every set of at most `max_len` items that is in at least `min_count` baskets, by Apriori."""
    baskets = [set(basket) for basket in transactions]
    counts: Counter[Itemset] = Counter((item,) for basket in baskets for item in basket)
    found, size = {}, 1
    while level := sorted(itemset for itemset, count in counts.items() if count >= min_count):
        found.update({frozenset(itemset): counts[itemset] for itemset in level})
        if size == max_len:
            break
        size += 1
        counts = _count_step(baskets, set(_prune_step(_join_step(level), set(level))), size)
    return found


def _join_step(level: list[Itemset]) -> Iterator[Itemset]:
    for _, family in groupby(level, key=lambda itemset: itemset[:-1]):
        yield from (first + second[-1:] for first, second in combinations(family, 2))


def _prune_step(candidates: Iterable[Itemset], level: set[Itemset]) -> Iterator[Itemset]:
    return (c for c in candidates if level.issuperset(combinations(c, len(c) - 1)))


def _count_step(baskets: list[set[Any]], candidates: set[Itemset], size: int) -> Counter[Itemset]:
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
