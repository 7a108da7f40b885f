"""The stored form of `edutree.cascade` and `edutree.scanning`."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from edutree.storage.field_types import Matrix, Vector
from edutree.storage.kinds import ABSENT, Estimator, Fields, Kind
from edutree.storage.migration import Record, from_version_1
from edutree.storage.schemas.encoding import Scaler, Supervised
from edutree.storage.schemas.forest import Bins, Trees

Shape: TypeAlias = tuple[int, int]


class Scan(Kind, at="edutree.scanning.scan:Scan"):
    scaler: Scaler
    bins: Bins
    forests: list[tuple[tuple[Shape, Shape, int, int], Trees]]
    width: int


class MultiGrainedScanner(Supervised, at="edutree:MultiGrainedScanner"):
    windows_: list[tuple[Shape, int, int]]
    scan_: Scan | None


@from_version_1("MultiGrainedScanner", unfitted_too=True)
def _rename_task(scanner: Record) -> None:
    parameters, tasks = (
        scanner["parameters"],
        {"classes": "classification", "numbers": "regression"},
    )
    parameters["task"] = tasks.get(parameters["task"], parameters["task"])


class Standardiser(Kind, at="edutree.cascade.standardiser:Standardiser"):
    scaler: Scaler
    marked: Vector[np.int64]
    piecewise: tuple[Vector[np.int64], Vector[np.float32], Vector[np.float32]] | None


@from_version_1("Scan", "Standardiser")
def _gather_scaler(record: Record) -> None:
    record.rename(low="mean")
    record["scaler"] = Record("Scaler", centre=record.pop("mean"), factor=record.pop("scale"))


@from_version_1("Standardiser")
def _rename_ramps(standardiser: Record) -> None:
    standardiser.rename(ramps="piecewise")


class Predictor(Kind):
    """A fitted member."""


class ForestPredictor(Predictor, at="edutree.cascade.predictors:ForestPredictor"):
    trees: Trees


class Pairs(Kind, at="edutree.cascade.pairs:Pairs"):
    definitions: Matrix[np.uint32]
    bins: Bins


class BoosterPredictor(Predictor, at="edutree.cascade.predictors:BoosterPredictor"):
    trees: Trees
    bias: Vector[np.floating[Any]]
    n_outputs: int
    n_boosters: int
    pairs: Pairs | None = None


class DensePredictor(Predictor, at="edutree.cascade.predictors:DensePredictor"):
    """The file has no column of zeros where the engine rounds up the number of outputs."""

    standardiser: Standardiser
    networks: list[list[Matrix[np.float32]]]
    n_outputs: int

    @classmethod
    def to_fields(cls, instance: Any) -> Fields:
        fields = super().to_fields(instance)
        _remove_padding(fields)
        return fields

    @classmethod
    def from_fields(cls, fields: Fields) -> Any:
        from edutree.cascade.predictors import padded

        networks = [[*hidden, padded(last)] for *hidden, last in fields["networks"]]
        return super().from_fields(fields | {"networks": networks})


@from_version_1("BoosterPredictor", "DensePredictor", "EstimatorPredictor")
def _count_outputs(predictor: Record) -> None:
    predictor["n_outputs"] = max(predictor.pop("n_classes"), 1)


@from_version_1("DensePredictor")
def _remove_padding(dense: Fields) -> None:
    n_outputs = dense["n_outputs"]
    dense["networks"] = [[*hidden, last[:, :n_outputs]] for *hidden, last in dense["networks"]]


class EstimatorPredictor(Predictor, at="edutree.cascade.predictors:EstimatorPredictor"):
    standardiser: Standardiser
    estimators: list[Estimator]
    n_outputs: int


class LogScale(Kind, at="edutree.cascade.kernel:LogScale"):
    logged: Vector[np.int64]
    floors: Vector[np.float32]
    standardiser: Standardiser


class KernelPredictor(Predictor, at="edutree.cascade.kernel:KernelPredictor"):
    scale: LogScale
    relevance: Vector[np.float64]
    centres: Matrix[np.float64]
    weights: Vector[np.float64]
    intercept: float


class Blend(Kind, at="edutree.cascade.blend:Blend"):
    weights: Vector[np.float64]
    power: float
    shifts: Vector[np.float64] | None = None


class PriorCorrection(Kind, at="edutree.cascade.blend:PriorCorrection"):
    power: float
    shifts: Vector[np.float64]


@from_version_1("Unbalancing")
def _rename_unbalancing(correction: Record) -> None:
    correction.kind = "PriorCorrection"


class Layer(Kind, at="edutree.cascade.stack:Layer"):
    bins: Bins | None
    predictors: list[Predictor]
    blend: Blend
    share: float


class Effects(Kind, at="edutree.cascade.effects:Effects"):
    widths: tuple[int, ...]
    tables: list[Matrix[np.float32]]


class Stack(Kind, at="edutree.cascade.stack:Stack"):
    medians: Vector[np.float32]
    scan: Scan | None
    bins: Bins
    layers: list[Layer]
    log_odds: bool
    effects: Effects | None = None


@from_version_1("Stack")
def _rename_usual(stack: Record) -> None:
    stack.rename(usual="medians")


# The out-of-fold predictions are about single students, so they stay out of the file.
class Cascade(Supervised, unsaved=["oof_predictions_"]):
    stack_: Stack
    prior_correction_: PriorCorrection | None = ABSENT
    n_layers_: int
    validation_score_: float
    history_: pd.DataFrame
    background_: Matrix[np.float32] = ABSENT
    feature_importances_: Vector[np.float64]


class CascadeClassifier(Cascade, at="edutree:CascadeClassifier"): ...


class CascadeRegressor(Cascade, at="edutree:CascadeRegressor"): ...


class DeepForestClassifier(Cascade, at="edutree:DeepForestClassifier"): ...


class LightXDFClassifier(Cascade, at="edutree:LightXDFClassifier"): ...


class AdaMDFClassifier(Cascade, at="edutree:AdaMDFClassifier"): ...


class ADASYN(Estimator, at="edutree:ADASYN"): ...


_CASCADES = (
    "CascadeClassifier",
    "CascadeRegressor",
    "DeepForestClassifier",
    "LightXDFClassifier",
    "AdaMDFClassifier",
)


@from_version_1(*_CASCADES)
def _rename_correction(cascade: Record) -> None:
    cascade.rename(unbalancing_="prior_correction_")
    if cascade.kind == "CascadeRegressor":
        cascade.drop("prior_correction_")


@from_version_1(*_CASCADES)
def _advise_on_later_layers(cascade: Record) -> None:
    if cascade["n_layers_"] > 1:
        cascade.reason_to_refit = (
            "Where training rows were alike, the cascade's later layers could learn from a row's "
            "own label, which makes its validation score too high and its probabilities too sure."
        )
