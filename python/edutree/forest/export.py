"""A forest as a Treelite model, from which other libraries and runtimes take it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.primitives.bins import Bins
from edutree.primitives.trees import Trees


def to_treelite(trees: Trees, bins: Bins, in_units: Callable[[NDArray[Any]], NDArray[Any]]) -> Any:
    """The trees over the features that were binned. `in_units` converts the leaves' values."""
    try:
        from treelite import model_builder
    except ImportError as error:
        raise ImportError(
            "Exporting a forest needs Treelite: pip install 'edutree[treelite]'"
        ) from error

    state = trees.__getstate__()
    n_trees, width, classifies = len(trees), state["n_outputs"], state["shares"]
    builder = model_builder.ModelBuilder(
        threshold_type="float64",
        leaf_output_type="float64",
        metadata=model_builder.Metadata(
            num_feature=state["n_features"],
            task_type="kMultiClf" if classifies else "kRegressor",
            average_tree_output=True,
            num_target=1,
            num_class=[width],
            leaf_vector_shape=(1, width),
        ),
        # A class of -1 says that a leaf has a value for every class.
        tree_annotation=model_builder.TreeAnnotation(
            n_trees, [0] * n_trees, [-1 if classifies else 0] * n_trees
        ),
        postprocessor=model_builder.PostProcessorFunc(
            "identity_multiclass" if classifies else "identity"
        ),
        base_scores=[0.0] * width,
    )
    # A split of missing values from all others lies at infinity, which JSON cannot hold.
    edges = bins.edges[state["features"], state["thresholds"]].clip(max=np.finfo(np.float32).max)
    tests = list(
        zip(state["features"].tolist(), edges.tolist(), state["missing_left"].tolist(), strict=True)
    )
    children = state["children"].reshape(-1, 2).tolist()
    covers = state["covers"].reshape(-1, 2).tolist() if "covers" in state else None
    values = in_units(state["values"].astype(np.float64))
    stored = values.reshape(-1, width).tolist() if classifies else values.tolist()
    pure = np.eye(width).tolist() if classifies else []
    first_split = first_leaf = 0
    for n_splits, n_stored in zip(
        state["split_counts"].tolist(), state["leaf_counts"].tolist(), strict=True
    ):
        own = slice(first_split, first_split + n_splits)
        leaves = pure + stored[first_leaf : first_leaf + n_stored]
        _add_tree(builder, tests[own], children[own], covers and covers[own], leaves)
        first_split, first_leaf = own.stop, first_leaf + n_stored
    return builder.commit()


def to_scikit_learn(model: Any, parameters: dict[str, Any]) -> list[Any]:
    """The trees of a Treelite model as scikit-learn's, each with its share of `parameters`."""
    from treelite.sklearn import export_model

    estimators: list[Any] = export_model(model).estimators_
    for estimator in estimators:
        shared = parameters.keys() & estimator.get_params().keys() - {
            "random_state",
            "class_weight",
        }
        estimator.set_params(**{name: parameters[name] for name in shared})
        estimator.n_features_in_ = model.num_feature
        _describe_splits(estimator.tree_, estimator.criterion)
    return estimators


def _describe_splits(tree: Any, criterion: str) -> None:
    """Treelite holds only the leaves' values, but plots show each node's, and its impurity."""
    from scipy.stats import entropy

    values, weights = tree.value[:, 0], tree.weighted_n_node_samples
    children = np.column_stack([tree.children_left, tree.children_right])
    for split in np.flatnonzero(children[:, 0] >= 0)[::-1]:
        values[split] = weights[children[split]] @ values[children[split]] / weights[split]
    if criterion == "gini":
        tree.impurity[:] = 1 - (values**2).sum(axis=1)
    elif values.shape[1] > 1:
        tree.impurity[:] = entropy(values, base=2, axis=1)


def _add_tree(
    builder: Any,
    tests: list[tuple[int, float, bool]],
    children: list[list[int]],
    covers: list[list[float]] | None,
    leaves: list[Any],
) -> None:
    """Add the nodes depth first. The root's key is 0, and a child's is `2 * split + side + 1`."""
    is_lone_leaf = children[0][0] == children[0][1]
    waiting = [(0, children[0][0] if is_lone_leaf else 0, sum(covers[0]) if covers else 0.0)]
    builder.start_tree()
    while waiting:
        key, node, cover = waiting.pop()
        builder.start_node(key)
        if node < 0:
            builder.leaf(leaves[~node])
        else:
            feature, threshold, missing_left = tests[node]
            builder.numerical_test(
                feature,
                threshold,
                default_left=missing_left,
                opname="<=",
                left_child_key=2 * node + 1,
                right_child_key=2 * node + 2,
            )
            for side in (1, 0):
                below = covers[node][side] if covers else 0.0
                waiting.append((2 * node + side + 1, children[node][side], below))
        if covers:
            builder.data_count(max(1, round(cover)))
            builder.sum_hess(cover)
        builder.end_node()
    builder.end_tree()
