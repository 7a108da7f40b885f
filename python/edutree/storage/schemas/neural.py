"""The stored form of `edutree.neural`."""

from typing import Any

import numpy as np
import pandas as pd

from edutree.storage.field_types import Array, Matrix, Vector
from edutree.storage.kinds import ABSENT, Kind, TableEstimator
from edutree.storage.migration import Record, from_version_1
from edutree.storage.schemas.encoding import Scaler, Schema


class MFNNFeatures(Kind, at="edutree.neural.features:Features"):
    table: Schema
    exams: list[list[str]]
    score_scaler: Scaler
    scores_ever_missing: Matrix[np.bool_]
    background: Schema
    number_scaler: Scaler
    numbers_ever_missing: Vector[np.bool_]
    number_range: Matrix[np.float64]


class MFNNRegressor(TableEstimator, at="edutree:MFNNRegressor"):
    features_: MFNNFeatures
    weights_: dict[str, Array[np.floating[Any]]]
    linear_: Matrix[np.float64] | None
    network_share_: Vector[np.floating[Any]]
    target_scaler_: Scaler
    target_range_: Matrix[np.float64]
    flat_target_: bool
    best_epoch_: int
    n_iter_: int
    loss_curve_: pd.DataFrame
    background_: Matrix[np.float64] = ABSENT


@from_version_1("MFNNFeatures")
def _split_scales(features: Record) -> None:
    for name in ("score", "number"):
        scale = features.pop(f"{name}_scale")
        features[f"{name}_scaler"] = _as_scaler(scale)
        features[f"{name}s_ever_missing"] = scale["had_gaps"]


@from_version_1("MFNNRegressor")
def _replace_target_scale(mfnn: Record) -> None:
    mfnn["target_scaler_"] = _as_scaler(mfnn.pop("target_scale_"))


def _as_scaler(scale: Record) -> Record:
    return Record("Scaler", centre=scale["mean"], factor=1 / scale["spread"])
