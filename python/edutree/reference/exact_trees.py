"""Single trees, their predictions, and scanning, as a textbook gives them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from math import inf, isnan
from typing import Any, NamedTuple

import numpy as np

from edutree.runtime import RandomState, draw_seed

Table = list[list[float]]


class Tree(NamedTuple):
    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    shares: list[list[float]]
    missing_left: list[bool]


class _Split(NamedTuple):
    """`missing_left` is None if the node has no missing value in this column."""

    column: int
    threshold: float
    missing_left: bool | None


def completely_random_tree(
    X: Any,
    y: Any,
    *,
    n_classes: int | None = None,
    shared_bins: bool = False,
    draws: Any = None,
    random_state: RandomState = None,
) -> Tree:
    """Grow a tree until its leaves are pure, for class codes `y` from 0."""
    table, uniform = _table(X), _uniform(draws, random_state)
    if shared_bins:
        levels = [_levels(chain.from_iterable(table))] * len(table[0])
    else:
        levels = [_levels(column) for column in zip(*table, strict=True)]

    def choose(rows: list[int], varying: list[int], depth: int) -> _Split:
        column = varying[int(next(uniform) * len(varying))]
        known = [table[row][column] for row in rows if not isnan(table[row][column])]
        low, high = min(known), max(known)
        if low == high:
            return _Split(column, inf, False)
        missing_left = next(uniform) >= 0.5 if len(known) < len(rows) else None
        above = bisect_right(levels[column], low + next(uniform) * (high - low))
        above = min(above, levels[column].index(high))
        return _Split(column, _between(*levels[column][above - 1 : above + 1]), missing_left)

    return _grow(table, _codes(y), n_classes, choose)


def gini_tree(
    X: Any,
    y: Any,
    *,
    n_classes: int | None = None,
    max_features: int | None = None,
    max_depth: int | None = None,
    min_samples_leaf: int = 1,
    draws: Any = None,
    random_state: RandomState = None,
) -> Tree:
    """Grow a tree whose splits lower the Gini impurity most, for class codes `y` from 0."""
    table, codes, uniform = _table(X), _codes(y), _uniform(draws, random_state)
    classes = range(max(codes) + 1)

    def splits(rows: list[int], column: int) -> Iterator[tuple[float, _Split]]:
        """Each allowed split, with the number of rows less their weighted Gini impurity."""
        cells = [(table[row][column], codes[row]) for row in rows]
        known = sorted(cell for cell in cells if not isnan(cell[0]))
        missing = [code for value, code in cells if isnan(value)]
        for missing_left in [False, True] if missing else [None]:
            left = [missing.count(code) if missing_left else 0 for code in classes]
            right = [[code for _, code in cells].count(code) - left[code] for code in classes]
            for (value, code), following in zip(known, [*known[1:], None], strict=True):
                left[code] += 1
                right[code] -= 1
                is_last_of_value = following is None or following[0] > value
                if is_last_of_value and min(sum(left), sum(right)) >= min_samples_leaf:
                    threshold = inf if following is None else _between(value, following[0])
                    yield _purity(left) + _purity(right), _Split(column, threshold, missing_left)

    def choose(rows: list[int], varying: list[int], depth: int) -> _Split | None:
        if depth == max_depth:
            return None
        if max_features is not None and max_features < len(varying):
            for taken in range(max_features):
                pick = taken + int(next(uniform) * (len(varying) - taken))
                varying[taken], varying[pick] = varying[pick], varying[taken]
        scored = (split for column in varying[:max_features] for split in splits(rows, column))
        return max(scored, key=lambda pair: pair[0], default=(0, None))[1]

    return _grow(table, codes, n_classes, choose)


def predict_tree(X: Any, tree: Any, *, n_jobs: int | None = None) -> Table:
    """For each row, the class shares of the leaf that it reaches."""
    tree = _as_lists(tree)
    return [list(_leaf(tree, row)) for row in _table(X)]


def scan_rows(
    X: Any, forest: Sequence[Any], window: int, stride: int = 1, *, n_jobs: int | None = None
) -> Table:
    """For each row, the forest's mean class shares for each slice of `window` columns, joined."""
    table, trees = _table(X), [_as_lists(tree) for tree in forest]

    def vector(values: list[float]) -> list[float]:
        leaves = [_leaf(tree, values) for tree in trees]
        return [sum(shares) / len(trees) for shares in zip(*leaves, strict=True)]

    starts = range(0, len(table[0]) - window + 1, stride)
    return [[share for s in starts for share in vector(row[s : s + window])] for row in table]


def _grow(
    table: Table,
    codes: list[int],
    n_classes: int | None,
    choose: Callable[[list[int], list[int], int], _Split | None],
) -> Tree:
    classes = range(n_classes or max(codes) + 1)
    tree = Tree([], [], [], [], [[float(a == b) for a in classes] for b in classes], [])

    def add_split(column: int, threshold: float, missing_left: bool, child: int = 0) -> int:
        tree.feature.append(column)
        tree.threshold.append(threshold)
        tree.missing_left.append(missing_left)
        tree.left.append(child)
        tree.right.append(child)
        return len(tree.feature) - 1

    # A stack, not recursion, as a tree may be deeper than Python's limit.
    root = [0]
    waiting = [(list(range(len(table))), 0, root, 0)]
    while waiting:
        rows, depth, children, parent = waiting.pop()
        labels = [codes[row] for row in rows]
        if len(set(labels)) == 1:
            children[parent] = ~labels[0]
            continue
        varying = [c for c in range(len(table[0])) if len({table[row][c] for row in rows}) > 1]
        split = choose(rows, varying, depth) if varying else None
        if split is None:
            tree.shares.append([labels.count(label) / len(labels) for label in classes])
            children[parent] = ~(len(tree.shares) - 1)
            continue
        column, threshold, missing_left = split
        sides: dict[bool, list[int]] = {True: [], False: []}
        for row in rows:
            value = table[row][column]
            sides[bool(missing_left) if isnan(value) else value <= threshold].append(row)
        if missing_left is None:
            missing_left = len(sides[True]) > len(sides[False])
        children[parent] = node = add_split(column, threshold, missing_left)
        waiting.append((sides[False], depth + 1, tree.right, node))
        waiting.append((sides[True], depth + 1, tree.left, node))
    if root[0] < 0:
        add_split(0, inf, True, root[0])
    return tree


def _leaf(tree: Tree, values: list[float]) -> list[float]:
    node = 0
    while node >= 0:
        value = values[tree.feature[node]]
        goes_left = tree.missing_left[node] if isnan(value) else value <= tree.threshold[node]
        node = tree.left[node] if goes_left else tree.right[node]
    return tree.shares[~node]


def _purity(counts: list[int]) -> float:
    return sum(count * count for count in counts) / sum(counts)


def _levels(values: Iterable[float]) -> list[float]:
    return sorted({value for value in values if not isnan(value)})


def _between(low: float, high: float) -> float:
    middle = (low + high) / 2
    return middle if middle < high else low


def _uniform(draws: Any, random_state: RandomState) -> Iterator[float]:
    """The given numbers, and then those of the generator SplitMix64."""

    def mixed(state: int) -> float:
        for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
            state %= 2**64
            state = (state ^ state >> shift) * factor % 2**64
        return ((state ^ state >> 31) >> 11) / 2**53

    step = 0x9E3779B97F4A7C15
    given = [] if draws is None else np.ravel(draws).tolist()
    return chain(given, map(mixed, count(draw_seed(random_state) + step, step)))


def _table(X: Any) -> Table:
    """Lists of floats. Every missing value is the same object, so a set holds it once."""
    matrix, missing = np.asarray(X, dtype=float), float("nan")
    table: Table = matrix.tolist()
    for row, column in np.argwhere(np.isnan(matrix)).tolist():
        table[row][column] = missing
    return table


def _codes(y: Any) -> list[int]:
    return list(map(int, np.asarray(y).tolist()))


def _as_lists(tree: Any) -> Tree:
    return Tree(*(part if isinstance(part, list) else part.tolist() for part in tree))
