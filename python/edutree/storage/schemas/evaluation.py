"""The stored form of the baselines, and of other libraries' models."""

from typing import Any, Literal

import numpy as np

from edutree.storage.field_types import Matrix, Vector
from edutree.storage.kinds import Kind, TableEstimator
from edutree.storage.schemas.encoding import Scaler, Supervised
from edutree.storage.schemas.forest import Bins, Trees


class Polynomial(Kind, at="edutree.evaluation.plain_models:Polynomial"):
    weights: Matrix[np.float64]
    squares: Matrix[np.float64]


class TreeSum(Kind, at="edutree.evaluation.plain_models:TreeSum"):
    sources: Vector[np.integer[Any]]
    bins: Bins
    trees: Trees


class PlainModel(Kind, at="edutree.evaluation.plain_models:PlainModel"):
    scores: Polynomial | TreeSum
    bias: Vector[np.float64]
    meaning: Literal["number", "probabilities", "log-odds"]
    levels: Vector[np.float64] | None


class Imputer(Kind, at="edutree.evaluation.library_models:Imputer"):
    scaler: Scaler
    medians: Vector[np.float64]
    incomplete: Vector[np.integer[Any]]


class LibraryModel(Supervised):
    imputer_: Imputer | None
    model_: PlainModel


class LibraryClassifier(LibraryModel, at="edutree.evaluation.library_models:LibraryClassifier"): ...


class LibraryRegressor(LibraryModel, at="edutree.evaluation.library_models:LibraryRegressor"): ...


class MostCommonClassifier(TableEstimator, at="edutree.evaluation.baselines:MostCommonClassifier"):
    classes_: Vector[Any]
    shares_: Vector[np.float64]


class MeanRegressor(TableEstimator, at="edutree.evaluation.baselines:MeanRegressor"):
    score_: float


class MostCommonRegressor(MeanRegressor, at="edutree.evaluation.baselines:MostCommonRegressor"): ...


class LastExamRegressor(TableEstimator, at="edutree.evaluation.baselines:LastExamRegressor"):
    mean_: float
    choice_: int
