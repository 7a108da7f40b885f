"""The stored form of `edutree.mining`."""

from typing import Any

import numpy as np
import pandas as pd

from edutree.storage.field_types import Matrix, Vector
from edutree.storage.kinds import Kind, TableEstimator
from edutree.storage.migration import Record, from_version_1
from edutree.storage.schemas.encoding import Scaler, Schema


class Coding(Kind, at="edutree.mining.coding:Coding"):
    schema: Schema
    cuts: tuple[Vector[np.float64], ...]
    scales: tuple[str, ...]


class ID3Tree(Kind, at="edutree.mining.tree:ID3Tree"):
    columns: Vector[np.int32]
    cuts: Vector[np.int32]
    edge_starts: Vector[np.uint32]
    edge_keys: Vector[np.uint16]
    edge_children: Vector[np.uint32]
    n_rows: Vector[np.uint32]
    class_weights: Matrix[np.float64]


class ID3Classifier(TableEstimator, at="edutree:ID3Classifier"):
    classes_: Vector[Any]
    class_factors_: Vector[np.float64]
    coding_: Coding
    tree_: ID3Tree


class Space(Kind, at="edutree.mining.space:Space"):
    schema: Schema
    means: Vector[np.float64]
    scaler: Scaler


@from_version_1("Space")
def _gather_scaler(space: Record) -> None:
    centre = space["means"] * space.pop("scaled")
    space["scaler"] = Record("Scaler", centre=centre, factor=1 / space.pop("units"))


class Fences(Kind, at="edutree.mining.outliers:Fences"):
    centres: Matrix[np.float64]
    radii: Vector[np.float64]


class ImprovedKMeans(TableEstimator, at="edutree:ImprovedKMeans"):
    space_: Space
    fences_: Fences
    silhouettes_: dict[int, float]
    cluster_centers_: Matrix[np.float64]
    n_clusters_: int
    inertia_: float
    n_iter_: int
    labels_: Vector[np.int64]
    outlier_scores_: Vector[np.float64]
    outlier_threshold_: float
    outliers_: Vector[np.bool_]


class AssociationReducer(TableEstimator, at="edutree:AssociationReducer"):
    schema_: Schema
    support_: Vector[np.bool_]
    dropped_: dict[str, list[str]]
    coverage_: dict[str, float]
    rules_: pd.DataFrame
