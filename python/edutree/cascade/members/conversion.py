"""LightGBM and XGBoost models, trained on bins, as trees of edutree's own engine."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.primitives.bins import MISSING_BIN
from edutree.primitives.trees import Trees

_LIGHTGBM_DEFAULT_LEFT = 2
_LIGHTGBM_NAN_IS_MISSING = 8


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A booster's trees, end to end. A negative child `c` is the tree's leaf `~c`."""

    leaf_counts: NDArray[Any]
    outputs: NDArray[Any]
    features: NDArray[Any]
    thresholds: NDArray[Any]
    gaps_left: NDArray[Any]
    children: NDArray[Any]
    values: NDArray[Any]
    n_features: int
    n_outputs: int

    def first(self, rounds: int) -> Trees:
        """The trees of the first rounds, in the engine."""
        leaf_counts = self.leaf_counts[: rounds * self.n_outputs]
        splits = slice((leaf_counts - 1).sum())
        thresholds, children = self.thresholds[splits], self.children[splits]
        # A threshold below every bin sends all values right: the same as all left, sides swapped.
        below = thresholds < 0
        children = np.where(below[:, None], children[:, ::-1], children)
        thresholds = np.where(below, MISSING_BIN - 1, np.minimum(thresholds, MISSING_BIN - 1))
        # The engine wants a root, so a tree that is one leaf gets a split with it on both sides.
        stumps = np.cumsum(leaf_counts - 1)[leaf_counts == 1]
        return Trees.from_state(
            {
                "n_features": self.n_features,
                "n_outputs": self.n_outputs,
                "shares": False,
                "split_counts": np.maximum(leaf_counts - 1, 1).astype(np.uint32),
                "leaf_counts": leaf_counts.astype(np.uint32),
                "outputs": self.outputs[: len(leaf_counts)].astype(np.uint32),
                "features": np.insert(self.features[splits], stumps, 0).astype(np.uint32),
                "thresholds": np.insert(thresholds, stumps, 0).astype(np.uint8),
                "gaps_left": np.insert(self.gaps_left[splits] ^ below, stumps, False),
                "children": np.insert(children, stumps, -1, axis=0).astype(np.int32).ravel(),
                "values": self.values[: leaf_counts.sum()].astype(np.float32),
            }
        )


def from_lightgbm(text: str, n_features: int, n_outputs: int) -> BoostedTrees:
    """The trees in the text of `Booster.model_to_string`."""

    def field(name: str, dtype: Any) -> NDArray[Any]:
        return np.fromstring(" ".join(re.findall(f"\n{name}=(.+)", text)), dtype, sep=" ")

    decisions = field("decision_type", np.int64)
    # Where training saw no gap, LightGBM reads one as zero, which is the lowest bin.
    gaps_left = (decisions & _LIGHTGBM_DEFAULT_LEFT > 0) | (
        decisions & _LIGHTGBM_NAN_IS_MISSING == 0
    )
    leaf_counts = field("num_leaves", np.int64)
    return BoostedTrees(
        leaf_counts,
        outputs=np.arange(len(leaf_counts)) % n_outputs,
        features=field("split_feature", np.int64),
        thresholds=np.floor(field("threshold", np.float64)),
        gaps_left=gaps_left,
        children=np.column_stack([field("left_child", np.int64), field("right_child", np.int64)]),
        values=field("leaf_value", np.float64),
        n_features=n_features,
        n_outputs=n_outputs,
    )


def from_xgboost(document: bytes | bytearray, n_features: int, n_outputs: int) -> BoostedTrees:
    """The trees in the JSON of `Booster.save_raw`, without the base score."""
    text = document.decode()

    def field(name: str, dtype: Any) -> NDArray[Any]:
        # Parsing the whole document would take a sixth as long as the training.
        return np.fromstring(",".join(re.findall(rf'"{name}":\[([^]]*)', text)), dtype, sep=",")

    # XGBoost numbers a tree's splits and leaves together; the engine numbers them apart.
    sizes = np.array(re.findall(r'"num_nodes":"(\d+)"', text), dtype=np.int64)
    roots = np.repeat(np.cumsum(sizes) - sizes, sizes)
    left, right = field("left_children", np.int64), field("right_children", np.int64)
    is_split = left >= 0
    splits_before: NDArray[np.int64] = np.cumsum(is_split) - is_split
    split_number = splits_before - splits_before[roots]
    numbers = np.where(is_split, split_number, ~(np.arange(len(left)) - roots - split_number))
    conditions = field("split_conditions", np.float64)
    return BoostedTrees(
        (sizes + 1) // 2,
        outputs=field("tree_info", np.int64),
        features=field("split_indices", np.int64)[is_split],
        thresholds=np.ceil(conditions[is_split]) - 1,
        gaps_left=field("default_left", np.int64)[is_split] > 0,
        children=numbers[np.column_stack([left + roots, right + roots])[is_split]],
        values=conditions[~is_split],
        n_features=n_features,
        n_outputs=n_outputs,
    )
