"""The stored form of `edutree.forest`, and of bins and trees wherever they occur."""

import numpy as np

from edutree.storage.field_types import Matrix, Vector
from edutree.storage.kinds import ABSENT, Kind
from edutree.storage.migration import Record, from_version_1
from edutree.storage.schemas.encoding import Supervised


class Bins(Kind, at="edutree.primitives.bins:Bins"):
    counts: Vector[np.uint8]
    edges: Vector[np.float32]


class Trees(Kind, at="edutree.primitives.trees:Trees"):
    n_features: int
    n_outputs: int
    shares: bool
    split_counts: Vector[np.uint32]
    leaf_counts: Vector[np.uint32]
    outputs: Vector[np.uint32]
    features: Vector[np.uint32]
    thresholds: Vector[np.uint8]
    missing_left: Vector[np.bool_]
    children: Vector[np.int32]
    values: Vector[np.float32]
    covers: Vector[np.float32] = ABSENT


@from_version_1("Trees")
def _rename_gaps(trees: Record) -> None:
    trees.rename(gaps_left="missing_left")


class Forest(Supervised):
    bins_: Bins
    trees_: Trees
    feature_importances_: Vector[np.float64]
    seed_: int = ABSENT
    rows_checksum_: int | None = ABSENT
    oob_score_: float = ABSENT
    oob_decision_function_: Matrix[np.float64] = ABSENT
    oob_prediction_: Vector[np.float64] = ABSENT


class RandomForestClassifier(Forest, at="edutree:RandomForestClassifier"): ...


class RandomForestRegressor(Forest, at="edutree:RandomForestRegressor"): ...


class CompletelyRandomForestClassifier(Forest, at="edutree:CompletelyRandomForestClassifier"): ...


class CompletelyRandomForestRegressor(Forest, at="edutree:CompletelyRandomForestRegressor"): ...
