"""LightGBM and XGBoost models as trees of edutree's own engine."""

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
    """A booster's trees, end to end. A negative child `c` is the tree's leaf `~c`.

    A value up to the threshold goes left.
    """

    leaf_counts: NDArray[Any]
    outputs: NDArray[Any]
    features: NDArray[Any]
    thresholds: NDArray[Any]
    missing_left: NDArray[Any]
    children: NDArray[Any]
    values: NDArray[Any]
    n_features: int
    n_outputs: int

    def first(self, rounds: int) -> Trees:
        """The trees of the first rounds, in the engine. The features must be bins."""
        leaf_counts = self.leaf_counts[: rounds * self.n_outputs]
        splits = slice((leaf_counts - 1).sum())
        thresholds, children = np.floor(self.thresholds[splits]), self.children[splits]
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
                "missing_left": np.insert(self.missing_left[splits] ^ below, stumps, False),
                "children": np.insert(children, stumps, -1, axis=0).astype(np.int32).ravel(),
                "values": self.values[: leaf_counts.sum()].astype(np.float32),
            }
        )


def from_lightgbm(text: str, n_features: int, n_outputs: int) -> BoostedTrees:
    """The trees in the text of `Booster.model_to_string`."""

    def field(name: str, dtype: Any) -> NDArray[Any]:
        return np.fromstring(" ".join(re.findall(f"\n{name}=(.+)", text)), dtype, sep=" ")

    decisions, thresholds = field("decision_type", np.int64), field("threshold", np.float64)
    # Where training saw no missing value, LightGBM reads one as zero.
    missing_left = np.where(
        decisions & _LIGHTGBM_NAN_IS_MISSING,
        decisions & _LIGHTGBM_DEFAULT_LEFT > 0,
        thresholds >= 0,
    )
    leaf_counts = field("num_leaves", np.int64)
    return BoostedTrees(
        leaf_counts,
        outputs=np.arange(len(leaf_counts)) % n_outputs,
        features=field("split_feature", np.int64),
        thresholds=thresholds,
        missing_left=missing_left,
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

    conditions = field("split_conditions", np.float32)
    children = [field(f"{side}_children", np.int64) for side in ("left", "right")]
    return from_nodes(
        np.array(re.findall(r'"num_nodes":"(\d+)"', text), dtype=np.int64),
        outputs=field("tree_info", np.int64),
        features=field("split_indices", np.int64),
        # XGBoost sends a value that equals the condition to the right.
        thresholds=np.nextafter(conditions, np.float32(-np.inf)),
        missing_left=field("default_left", np.int64) > 0,
        children=np.column_stack(children),
        values=conditions,
        shape=(n_features, n_outputs),
    )


def from_nodes(
    sizes: NDArray[Any],
    *,
    outputs: NDArray[Any],
    features: NDArray[Any],
    thresholds: NDArray[Any],
    missing_left: NDArray[Any],
    children: NDArray[Any],
    values: NDArray[Any],
    shape: tuple[int, int],
) -> BoostedTrees:
    """Trees of `sizes` nodes, whose splits and leaves are numbered together and not apart."""
    roots = np.repeat(np.cumsum(sizes) - sizes, sizes)
    is_split = children[:, 0] >= 0
    splits_before: NDArray[np.int64] = np.cumsum(is_split) - is_split
    split_number = splits_before - splits_before[roots]
    numbers = np.where(is_split, split_number, ~(np.arange(len(roots)) - roots - split_number))
    return BoostedTrees(
        (sizes + 1) // 2,
        outputs=outputs,
        features=features[is_split],
        thresholds=thresholds[is_split],
        missing_left=missing_left[is_split],
        children=numbers[(children + roots[:, None])[is_split]],
        values=values[~is_split],
        n_features=shape[0],
        n_outputs=shape[1],
    )
