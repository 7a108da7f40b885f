"""Growing single trees on the values themselves, and passing rows or their slices through them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.errors import InputError
from edutree.primitives.bins import MAX_BINS, MISSING_BIN
from edutree.primitives.trees import MAX_CLASSES, Sliding, Trees
from edutree.runtime import RandomState, check_whole, draw_seed, thread_count

_MAX_COUNT = 2**31


class Tree(NamedTuple):
    """Splits in depth-first order. A row goes left if its value is at most the threshold.

    A child is the number of a later split or, if negative, stands for the class shares in row
    `~child` of `shares`. That starts with one pure row for each class. A tree with no split has one
    whose children are the same. `missing_left` says where NaN goes: the way that the split learnt,
    or else with most of its training rows.
    """

    feature: NDArray[np.int64]
    threshold: NDArray[np.float64]
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    shares: NDArray[np.float64]
    missing_left: NDArray[np.bool_]


class _Training(NamedTuple):
    values: NDArray[np.float64]
    codes: NDArray[np.uint32]
    n_classes: int
    draws: NDArray[np.float64]
    seed: int


def completely_random_tree(
    X: Any,
    y: Any,
    *,
    n_classes: int | None = None,
    shared_bins: bool = False,
    draws: Any = None,
    random_state: RandomState = None,
) -> Tree:
    """Grow a tree until its leaves are pure, for class codes `y` from 0.

    Each split uses uniform numbers, from `draws` while they last: one picks a column that varies,
    one the side for its missing values if the node has any, and one a point in its range. The
    threshold is then put halfway between the nearest two values of that column or, with
    `shared_bins`, of all columns, which suits scanning. Give `n_classes` if `y` may lack the last.
    """
    training = _training(X, y, n_classes, draws, random_state)
    return Tree(*_core.completely_random_tree(training, bool(shared_bins)))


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
    """Grow a tree whose splits lower the Gini impurity most, for class codes `y` from 0.

    Each split tries `max_features` of the columns that vary, each picked by one uniform number,
    from `draws` while they last. A threshold lies halfway between two values of its node, and
    missing values are tried on both sides. Of equally good splits, the first is taken.
    """
    training = _training(X, y, n_classes, draws, random_state)
    features, depth = (
        _MAX_COUNT if limit is None else check_whole(name, limit, 1, _MAX_COUNT)
        for name, limit in [("max_features", max_features), ("max_depth", max_depth)]
    )
    min_leaf = check_whole("min_samples_leaf", min_samples_leaf, 1, _MAX_COUNT)
    return Tree(*_core.gini_tree(training, features, depth, min_leaf))


def predict_tree(X: Any, tree: Any, *, n_jobs: int | None = None) -> NDArray[np.float64]:
    """For each row, the class shares of the leaf that it reaches."""
    matrix, trees = _matrix(X), _as_trees([tree])
    shares = _core.predict_exact_trees(matrix, trees, matrix.shape[1], 1, thread_count(n_jobs))
    return shares.reshape(len(matrix), -1)


def scan_rows(
    X: Any, forest: Sequence[Any], window: int, stride: int = 1, *, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """For each row, the forest's mean class shares for each slice of `window` columns, joined.

    With a `window` as wide as `X`, that is the forest's prediction.
    """
    matrix, trees, threads = _matrix(X), _as_trees(forest), thread_count(n_jobs)
    window = check_whole("window", window, 1, matrix.shape[1])
    stride = check_whole("stride", stride, 1, _MAX_COUNT)
    if window < matrix.shape[1]:
        binned = _scan_on_bins(matrix, trees, window, stride, threads)
        if binned is not None:
            return binned
    shares = _core.predict_exact_trees(matrix, trees, window, stride, threads)
    return shares.reshape(len(matrix), -1)


def _scan_on_bins(
    matrix: NDArray[np.float64], trees: list[Tree], window: int, stride: int, threads: int
) -> NDArray[np.float64] | None:
    """The scan by the forests' faster engine, unless the trees do not fit its bins and leaves."""
    classes = trees[0].shares.shape[1]
    thresholds = np.concatenate([tree.threshold for tree in trees])
    levels, places = np.unique(thresholds, return_inverse=True)
    if len(levels) >= MAX_BINS or max(tree.feature.max(initial=0) for tree in trees) >= window:
        return None
    if not all(np.array_equal(tree.shares[:classes], np.eye(classes)) for tree in trees):
        return None
    children = [np.column_stack([tree.left, tree.right]).ravel() for tree in trees]
    state = {
        "n_features": window,
        "n_outputs": classes,
        "shares": True,
        "split_counts": np.array([len(tree.feature) for tree in trees], np.uint32),
        "leaf_counts": np.array([len(tree.shares) - classes for tree in trees], np.uint32),
        "outputs": np.zeros(len(trees), np.uint32),
        "features": np.concatenate([tree.feature for tree in trees]).astype(np.uint32),
        "thresholds": places.astype(np.uint8),
        "missing_left": np.concatenate([tree.missing_left for tree in trees]),
        "children": np.concatenate(children).astype(np.int32),
        "values": np.concatenate([tree.shares[classes:] for tree in trees], None, dtype=np.float32),
    }
    sliding = Sliding((1, matrix.shape[1]), (1, window), stride)
    bins = np.where(np.isnan(matrix), MISSING_BIN, levels.searchsorted(matrix)).astype(np.uint8)
    return Trees.from_state(state).predict(bins, threads, sliding)


def _as_trees(forest: Sequence[Any]) -> list[Tree]:
    """Trees of arrays, from these or from a twin's trees of lists."""
    types = (np.int64, np.float64, np.int64, np.int64, np.float64, np.bool_)
    try:
        trees = [
            Tree(
                *(np.ascontiguousarray(part, kind) for part, kind in zip(tree, types, strict=True))
            )
            for tree in forest
        ]
    except (TypeError, ValueError) as error:
        raise InputError(
            f"This is not a tree, or a list of trees, as grown here: {error}"
        ) from None
    for tree in trees:
        by_split = {part.shape for part in tree if part is not tree.shares}
        if by_split != {(len(tree.feature),)} or tree.shares.ndim != 2:
            raise InputError("A tree's arrays do not fit together; give it as it was grown.")
    if len({tree.shares.shape[1] for tree in trees}) != 1:
        raise InputError(
            "A forest is a list of trees with the same classes; grow each with one `n_classes=`."
        )
    return trees


def _training(
    X: Any, y: Any, n_classes: int | None, draws: Any, random_state: RandomState
) -> _Training:
    matrix, codes = _matrix(X), np.asarray(y)
    if codes.shape != (len(matrix),) or codes.dtype.kind not in "biu" or codes.min() < 0:
        raise InputError(f"y must be {len(matrix)} whole class codes from 0, one for each row.")
    needed = check_whole("the number of classes", int(codes.max()) + 1, 1, MAX_CLASSES)
    if n_classes is not None:
        needed = check_whole("n_classes", n_classes, needed, MAX_CLASSES)
    given = np.ascontiguousarray([] if draws is None else draws, dtype=np.float64).ravel()
    return _Training(matrix, codes.astype(np.uint32), needed, given, draw_seed(random_state))


def _matrix(X: Any) -> NDArray[np.float64]:
    try:
        matrix = np.require(X, np.float64, ["C", "A", "E"])
    except (TypeError, ValueError) as error:
        raise InputError(f"X is not a table of numbers ({error}); encode it first.") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"X has shape {matrix.shape}; give a table with rows and columns.")
    return matrix
