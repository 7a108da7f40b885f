"""A fitted ID3 tree as arrays, and its nodes as conditions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from edutree.mining.coding import Coding
from edutree.mining.conditions import Condition

LEAF = -1
# For each column tested so far, the codes that passed and those as a condition.
_Path: TypeAlias = dict[int, tuple[set[int], Condition]]


class Visit(NamedTuple):
    """A node on a walk. `conditions` lead to it, one a column; `last` is its own branch's."""

    node: int
    depth: int
    conditions: tuple[Condition, ...]
    last: Condition | None


@dataclass(frozen=True)
class ID3Tree:
    """Node 0 is the root. The edges of node `i` are `edge_starts[i]:edge_starts[i + 1]`.

    A node tests `columns[i]`, unless that is `LEAF`. For a category an edge's key is the code. For
    ranges it is 0 for codes up to `cuts[i]`, 1 for those above and 2 for a missing value.
    """

    columns: NDArray[np.int32]
    cuts: NDArray[np.int32]
    edge_starts: NDArray[np.uint32]
    edge_keys: NDArray[np.uint16]
    edge_children: NDArray[np.uint32]
    n_rows: NDArray[np.uint32]
    class_weights: NDArray[np.float64]

    def shares(self) -> NDArray[np.float64]:
        """Each node's class distribution."""
        return np.asarray(self.class_weights / self.class_weights.sum(axis=1, keepdims=True))

    def importances(self, n_columns: int) -> NDArray[np.float64]:
        """Each column's share of the entropy that the splits remove."""
        entropies = -xlogy(self.class_weights, self.shares()).sum(axis=1)
        parents = np.zeros(len(self.columns), dtype=np.intp)
        parents[self.edge_children] = np.repeat(np.arange(len(parents)), np.diff(self.edge_starts))
        gains = entropies - np.bincount(parents[1:], entropies[1:], len(parents))
        splits = self.columns != LEAF
        totals = np.bincount(self.columns[splits], gains[splits].clip(0), n_columns)
        return np.asarray(totals / (totals.sum() or 1.0), dtype=np.float64)

    def children(self, node: int) -> list[int]:
        return sorted(set(self.edge_children[self._edges(node)].tolist()))

    def destinations(self, node: int, n_codes: int) -> NDArray[np.intp]:
        """For each code of the column that `node` tests, its child, or `node` if it has none."""
        nodes = np.full(n_codes, node)
        for child, codes in self._branches(node, n_codes).items():
            nodes[list(codes)] = child
        return nodes

    def walk(self, coding: Coding, opened: set[int] | None = None) -> Iterator[Visit]:
        """Each node before its children. If `opened` is given, only below those nodes."""
        sizes = coding.sizes
        stack: list[tuple[int, int, _Path, Condition | None]] = [(0, 0, {}, None)]
        while stack:
            node, depth, path, last = stack.pop()
            yield Visit(node, depth, tuple(condition for _, condition in path.values()), last)
            column = int(self.columns[node])
            if column == LEAF or (opened is not None and node not in opened):
                continue
            for child, codes in sorted(self._branches(node, sizes[column]).items(), reverse=True):
                codes = codes & path[column][0] if column in path else codes
                condition = coding.condition(column, codes)
                stack.append((child, depth + 1, path | {column: (codes, condition)}, condition))

    def largest_splits(self, max_nodes: int) -> set[int]:
        """The root and the splits of most rows, as many as show at most `max_nodes` nodes."""
        opened, shown = {0}, {0, *self.children(0)}
        # A parent has more rows than its children, so it comes first.
        for node in np.argsort(-self.n_rows.astype(np.int64), kind="stable").tolist():
            if node in shown and len(more := shown | set(self.children(node))) <= max_nodes:
                opened.add(node)
                shown = more
        return opened

    def _branches(self, node: int, n_codes: int) -> dict[int, set[int]]:
        """The codes that lead to each child."""
        cut, edges = int(self.cuts[node]), self._edges(node)
        sides = range(cut + 1), range(cut + 1, n_codes - 1), [n_codes - 1]
        branches: dict[int, set[int]] = defaultdict(set)
        keys, children = self.edge_keys[edges].tolist(), self.edge_children[edges].tolist()
        for key, child in zip(keys, children, strict=True):
            branches[child].update([key] if cut < 0 else sides[key])
        return branches

    def _edges(self, node: int) -> slice:
        return slice(self.edge_starts[node], self.edge_starts[node + 1])
