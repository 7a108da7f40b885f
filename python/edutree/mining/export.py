"""An ID3 tree as rules, as DOT and as a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.mining.coding import Coding
from edutree.mining.conditions import premise
from edutree.mining.tree import LEAF, ID3Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Graphviz reads backslash escapes and HTML entities inside quoted labels.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


@dataclass(frozen=True)
class View:
    """A tree with what names its parts. `shares` are each node's classes, free of class weights."""

    tree: ID3Tree
    coding: Coding
    classes: NDArray[Any]
    shares: NDArray[np.float64]

    def outcome(self, node: int) -> int:
        return int(self.tree.class_weights[node].argmax())


def rules(view: View) -> pd.DataFrame:
    """A row for each leaf."""
    leaves = [v for v in view.tree.walk(view.coding) if view.tree.columns[v.node] == LEAF]
    nodes = np.array([leaf.node for leaf in leaves])
    outcomes = view.tree.class_weights[nodes].argmax(axis=1)
    pairs = zip(leaves, view.classes[outcomes], strict=True)
    return pd.DataFrame(
        {
            "rule": [f"IF {premise(leaf.conditions)} THEN {label}" for leaf, label in pairs],
            "conditions": [leaf.conditions for leaf in leaves],
            "prediction": view.classes[outcomes],
            "count": view.tree.n_rows[nodes].astype(np.int64),
            "confidence": view.shares[nodes, outcomes],
            "node": nodes,
        }
    )


def text(view: View) -> str:
    """A line for each leaf."""
    rows = rules(view)[["rule", "count", "confidence"]].itertuples(index=False)
    return "\n".join(f"{_one_line(rule)}  ({n:,} rows, {share:.0%})" for rule, n, share in rows)


def dot(view: View) -> str:
    """The whole tree in the DOT language."""
    lines = ["digraph tree {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    ancestors: list[int] = []
    for node, depth, _, condition in view.tree.walk(view.coding):
        outcome = view.outcome(node)
        summary = f"{view.shares[node, outcome]:.0%} of {view.tree.n_rows[node]:,}"
        lines.append(f'  {node} [label="{_dot_text(view.classes[outcome])}\\n{summary}"];')
        if depth:
            lines.append(f'  {ancestors[depth - 1]} -> {node} [label="{_dot_text(condition)}"];')
        ancestors[depth:] = [node]
    return "\n".join([*lines, "}\n"])


def picture(view: View, max_nodes: int, first: Sequence[Any]) -> "Figure":
    """The splits of most rows, up to `max_nodes` nodes. The classes in `first` lead."""
    from edutree.plots.tree import Branch, tree_picture

    labels = view.classes.tolist()
    order = [labels.index(label) for label in dict.fromkeys([*first, *labels]) if label in labels]
    opened = view.tree.largest_splits(max_nodes)
    branches = []
    for node, depth, _, condition in view.tree.walk(view.coding, opened):
        is_leaf = view.tree.columns[node] == LEAF
        branches.append(
            Branch(
                depth=depth,
                text=str(condition or "All"),
                count=int(view.tree.n_rows[node]),
                shares=view.shares[node, order],
                outcome=order.index(view.outcome(node)) if is_leaf else None,
                folded=not is_leaf and node not in opened,
            )
        )
    return tree_picture(branches, view.classes[order].tolist())


def _one_line(value: object) -> str:
    return "".join(character if character.isprintable() else " " for character in str(value))


def _dot_text(value: object) -> str:
    return _one_line(value).translate(_DOT_ESCAPES)
