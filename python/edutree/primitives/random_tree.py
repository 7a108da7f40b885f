"""Growing one completely random tree, and scanning rows through a list of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.primitives.bins import MISSING_BIN, Bins
from edutree.primitives.trees import EncodedTarget, Growth, Sliding, Trees, grow_forest
from edutree.runtime import check_whole, draw_seed, thread_count


class Tree(NamedTuple):
    """Splits in depth-first order. A row goes left if its value is at most the threshold.

    A child is the number of a later split or, if negative, stands for the class shares in row
    `~child` of `shares`. That starts with one pure row for each class. A tree with no split has one
    whose children are the same.
    """

    feature: NDArray[Any]
    threshold: NDArray[Any]
    left: NDArray[Any]
    right: NDArray[Any]
    shares: NDArray[Any]


def completely_random_tree(
    X: Any,
    y: Any,
    *,
    shared_bins: bool = False,
    draws: Any = None,
    random_state: int | None = None,
) -> Tree:
    """Grow a tree until its leaves are pure, for class codes `y` from 0.

    Each split uses two uniform numbers, from `draws` while they last: one picks a column that
    varies, one a point in its range. The threshold is then put halfway between the nearest two
    values of that column or, with `shared_bins`, of all columns, as scanning needs. Past 255 such
    values they are binned, and the tree differs from its twin's.
    """
    matrix, codes = _numbers(X), np.asarray(y)
    if codes.shape != (len(matrix),) or codes.dtype.kind not in "biu" or codes.min() < 0:
        raise InputError(f"y must be {len(matrix)} whole class codes from 0, one for each row.")
    classes = check_whole("the number of classes", int(codes.max()) + 1, 1, 1000)
    given = None if draws is None else np.ascontiguousarray(draws, dtype=np.float64).ravel()
    growth = Growth(1, True, 1, draw_seed(random_state), draws=given)
    threads = thread_count(None)
    bins, centres = Bins.learn(matrix, threads, shared=shared_bins)
    grown = grow_forest(
        bins.apply(matrix, threads), centres, EncodedTarget(codes, classes), growth, 1
    )
    state = grown.trees.__getstate__()
    features = state["features"].astype(np.intp)
    thresholds = bins.edges[np.minimum(features, len(bins.edges) - 1), state["thresholds"]]
    shares = np.vstack([np.eye(classes), state["values"].reshape(-1, classes)])
    left, right = state["children"].reshape(-1, 2).T
    return Tree(features, thresholds, left, right, shares)


def scan_rows(
    X: Any, forest: Sequence[Any], window: int, stride: int = 1, *, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """For each row, the forest's mean class shares for each slice of `window` columns, joined."""
    matrix, threads = _numbers(X), thread_count(n_jobs)
    window = check_whole("window", window, 1, matrix.shape[1])
    sliding = Sliding((1, matrix.shape[1]), (1, window), check_whole("stride", stride, 1, 2**31))
    try:
        trees, edges = _pack([Tree(*map(np.asarray, tree)) for tree in forest], window)
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"forest is not a list of trees for this window: {error}") from error
    return trees.predict(Bins(edges).apply(matrix, threads), threads, sliding)


def _pack(forest: list[Tree], window: int) -> tuple[Trees, NDArray[np.float32]]:
    """The trees on bins whose edges are their own thresholds, and those edges."""
    feature, threshold, left, right, _ = map(np.concatenate, zip(*forest, strict=True))
    levels, places = np.unique(threshold.astype(np.float32), return_inverse=True)
    if np.isfinite(levels).sum() >= MISSING_BIN:
        raise ValueError(
            f"they have {len(levels)} different thresholds, and at most {MISSING_BIN - 1} fit; "
            "grow them on the same slices with shared_bins=True."
        )
    classes = forest[0].shares.shape[1]
    state = {
        "n_features": window,
        "n_outputs": classes,
        "shares": True,
        "split_counts": np.array([len(tree.feature) for tree in forest], np.uint32),
        "leaf_counts": np.array([len(tree.shares[classes:]) for tree in forest], np.uint32),
        "outputs": np.zeros(len(forest), np.uint32),
        "features": feature.astype(np.uint32),
        "thresholds": places.astype(np.uint8),
        "gaps_left": np.zeros(len(feature), bool),
        "children": np.column_stack([left, right]).astype(np.int32).ravel(),
        "values": np.concatenate(
            [tree.shares[classes:] for tree in forest], None, dtype=np.float32
        ),
    }
    edges = np.pad(levels, (0, MISSING_BIN - len(levels)), constant_values=np.inf)
    return Trees.from_state(state), edges[None]


def _numbers(X: Any) -> NDArray[np.float32]:
    try:
        with np.errstate(over="ignore"):
            matrix = np.require(X, np.float32, ["C", "A", "E"])
    except (TypeError, ValueError) as error:
        raise InputError(f"X is not a table of numbers ({error}); encode it first.") from error
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise InputError(
            f"X has shape {matrix.shape}, or holds a gap or infinity; give rows and columns of "
            "finite numbers. The forest estimators take gaps."
        )
    return matrix
