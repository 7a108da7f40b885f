"""The stored form of `edutree.neural`."""

from typing import Any

import numpy as np
import pandas as pd

from edutree.storage.field_types import Array, Matrix, Vector
from edutree.storage.kinds import Kind, TableEstimator
from edutree.storage.schemas.encoding import Schema


class MFNNScale(Kind, at="edutree.neural.features:Scale"):
    mean: Array[np.float64]
    spread: Array[np.float64]
    had_gaps: Array[np.bool_]


class MFNNFeatures(Kind, at="edutree.neural.features:Features"):
    table: Schema
    exams: list[list[str]]
    score_scale: MFNNScale
    background: Schema
    number_scale: MFNNScale
    number_range: Matrix[np.float64]


class MFNNRegressor(TableEstimator, at="edutree:MFNNRegressor"):
    features_: MFNNFeatures
    weights_: dict[str, Array[np.floating[Any]]]
    linear_: Matrix[np.float64] | None
    network_share_: Vector[np.floating[Any]]
    target_scale_: MFNNScale
    target_range_: Matrix[np.float64]
    flat_target_: bool
    best_epoch_: int
    n_iter_: int
    loss_curve_: pd.DataFrame
