"""A completely random tree, and scanning, as a textbook gives them."""

import random
from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple


class Tree(NamedTuple):
    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    shares: list[list[float]]


def completely_random_tree(
    X: Any,
    y: Any,
    *,
    shared_bins: bool = False,
    draws: Any = None,
    random_state: int | None = None,
) -> Tree:
    """Grow a tree until its leaves are pure, for class codes `y` from 0."""
    uniform = chain([] if draws is None else draws, iter(random.Random(random_state).random, None))
    classes, columns = range(max(y) + 1), range(len(X[0]))
    if shared_bins:
        levels = [sorted({value for row in X for value in row})] * len(columns)
    else:
        levels = [sorted({row[column] for row in X}) for column in columns]
    tree = Tree([], [], [], [], [[float(a == b) for a in classes] for b in classes])

    def add_split(column: int, threshold: float, child: int) -> int:
        for values, value in zip(tree, (column, threshold, child, child), strict=False):
            values.append(value)  # type: ignore[attr-defined]
        return len(tree.feature) - 1

    def grow(rows: list[int]) -> int:
        labels = [y[row] for row in rows]
        if len(set(labels)) == 1:
            return ~int(labels[0])
        varying = [c for c in columns if len({X[row][c] for row in rows}) > 1]
        if not varying:
            tree.shares.append([labels.count(label) / len(labels) for label in classes])
            return ~(len(tree.shares) - 1)
        column = varying[int(next(uniform) * len(varying))]
        low, high = min(X[row][column] for row in rows), max(X[row][column] for row in rows)
        above = bisect_right(levels[column], low + next(uniform) * (high - low))
        above = min(above, levels[column].index(high))
        threshold = (levels[column][above - 1] + levels[column][above]) / 2
        split = add_split(column, threshold, 0)
        tree.left[split] = grow([row for row in rows if X[row][column] <= threshold])
        tree.right[split] = grow([row for row in rows if X[row][column] > threshold])
        return split

    root = grow(list(range(len(X))))
    if root < 0:
        add_split(0, sum(levels[0][:2]) / 2 if len(levels[0]) > 1 else float("inf"), root)
    return tree


def scan_rows(
    X: Any, forest: Sequence[Any], window: int, stride: int = 1, *, n_jobs: int | None = None
) -> list[list[float]]:
    """For each row, the forest's mean class shares for each slice of `window` columns, joined."""

    def leaf(tree: Tree, values: Sequence[float]) -> list[float]:
        node = 0
        while node >= 0:
            goes_left = values[tree.feature[node]] <= tree.threshold[node]
            node = tree.left[node] if goes_left else tree.right[node]
        return tree.shares[~node]

    def vector(values: Sequence[float]) -> list[float]:
        leaves = [leaf(tree, values) for tree in forest]
        return [sum(shares) / len(forest) for shares in zip(*leaves, strict=True)]

    starts = range(0, len(X[0]) - window + 1, stride)
    return [[share for s in starts for share in vector(row[s : s + window])] for row in X]
