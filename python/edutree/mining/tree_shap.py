"""Exact path-dependent TreeSHAP (Lundberg and others, 2020) for a tree with many-way splits.

A leaf's part in a prediction is a product with a factor for each column on its path: whether the
row passes that column's tests if the column is known, and the share of training rows that did if it
is not. The Shapley values of a product are integrals of polynomials, exact by quadrature.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edutree.mining.tree import LEAF, ID3Tree

# A leaf's work arrays then stay in the cache.
_ROWS_AT_ONCE = 4096


class _Factor(NamedTuple):
    share: float
    passes: NDArray[np.bool_]


def tree_shap(tree: ID3Tree, codes: NDArray[np.uint16], n_codes: list[int]) -> NDArray[np.float64]:
    """Rows by columns by classes, for `codes` that have a row for each column."""
    parts = np.split(codes, range(_ROWS_AT_ONCE, codes.shape[1], _ROWS_AT_ONCE), axis=1)
    return np.concatenate([_walk(tree, part, n_codes).transpose(2, 0, 1) for part in parts])


def _walk(tree: ID3Tree, codes: NDArray[np.uint16], n_codes: list[int]) -> NDArray[np.float64]:
    outputs, weights = tree.shares(), tree.class_weights.sum(axis=1)
    values = np.zeros((len(codes), outputs.shape[1], codes.shape[1]))
    untested = _Factor(1.0, np.ones(codes.shape[1], dtype=bool))
    stack: list[tuple[int, dict[int, _Factor]]] = [(0, {})]
    while stack:
        node, path = stack.pop()
        column = int(tree.columns[node])
        if column == LEAF:
            _add_leaf(values, path, outputs[node])
            continue
        share, passes = path.get(column, untested)
        reached = tree.destinations(node, n_codes[column])[codes[column]]
        for child in tree.children(node):
            factor = _Factor(share * weights[child] / weights[node], passes & (reached == child))
            stack.append((child, path | {column: factor}))
        # A row whose value has no branch stops here: at a leaf that no training row reached.
        if (stops := passes & (reached == node)).any():
            _add_leaf(values, path | {column: _Factor(0.0, stops)}, outputs[node])
    return values


def _add_leaf(
    values: NDArray[np.float64], path: dict[int, _Factor], output: NDArray[np.float64]
) -> None:
    if not path:
        return
    shares = np.array([factor.share for factor in path.values()])[:, None]
    gains = np.array([factor.passes for factor in path.values()]) - shares
    integrals = np.zeros(gains.shape)
    for point, weight in _quadrature(len(path)):
        # Where a factor is 0, so is its gain; the floor only keeps 0 / 0 out.
        factors = np.maximum(shares + point * gains, 1e-100)
        integrals += weight * factors.prod(axis=0) / factors
    for column, effect in zip(path, gains * integrals, strict=True):
        for code in np.flatnonzero(output):
            values[column, code] += output[code] * effect


@cache
def _quadrature(n_factors: int) -> list[tuple[float, float]]:
    """Gauss-Legendre points and weights on [0, 1], exact for a product of one factor fewer."""
    points, weights = np.polynomial.legendre.leggauss((n_factors + 1) // 2)
    return list(zip((points + 1) / 2, weights / 2, strict=True))
