"""The stored form of a `Study`."""

import warnings
from contextlib import suppress
from typing import Any

import pandas as pd

from edutree.errors import InputError
from edutree.storage.kinds import Estimator, Kind
from edutree.storage.migration import Record, from_version_1
from edutree.storage.schemas.checks import Cleaning, Codebook, Finding
from edutree.storage.schemas.encoding import Column
from edutree.storage.schemas.forest import RandomForestRegressor
from edutree.storage.schemas.prediction import PastStudents
from edutree.storage.trial import missing_rows


class Target(Kind, at="edutree.evaluation.target:Target"):
    name: str
    classes: tuple[Any, ...]
    ordered: bool
    bands: dict[Any, float] | None
    scale: tuple[float, float] | None
    whole: bool


class ColumnSummary(Kind, at="edutree.prediction.summaries:ColumnSummary"):
    column: Column
    missing: float
    quantiles: tuple[float, ...]
    usual: float
    usual_share: float
    importance: float
    proven: bool
    duration: bool = False


@from_version_1("ColumnSummary")
def _rename_gaps(summary: Record) -> None:
    summary.rename(gaps="missing")


class Calibration(Kind, at="edutree.evaluation.calibration:Calibration"):
    floor: float
    power: float
    shifts: tuple[float, ...]
    keeps_labels: bool


class ClassUncertainty(Kind, at="edutree.prediction.uncertainty:ClassUncertainty"):
    level: float
    margins: tuple[float, ...]
    least_total: float = 0.0
    calibration: Calibration | None = None
    unseen: "dict[int, ClassUncertainty]" = {}  # noqa: RUF012


class ScoreUncertainty(Kind, at="edutree.prediction.uncertainty:ScoreUncertainty"):
    level: float
    knots: tuple[float, ...]
    shifts: tuple[float, ...]
    spreads: tuple[float, ...]
    margins: tuple[float, ...]
    errors: tuple[float, ...]
    spread_model: RandomForestRegressor | None = None
    unseen: dict[int, float] = {}  # noqa: RUF012


@from_version_1("Uncertainty")
def _one_margin_for_all(record: Record) -> None:
    record["margins"] = (record.pop("margin"),)
    if record["errors"]:
        record.kind = "ScoreUncertainty"
        record.update(knots=(0.0,), shifts=(0.0,), spreads=(1.0,))
    else:
        record.kind = "ClassUncertainty"
        record.drop("errors")


class Assessment(Kind, at="edutree.study.assessment:Assessment"):
    n_rows: int
    n_held_out: int
    n_students: int
    latest_cohort: str | None
    tolerance: float | None
    top: str
    scores: dict[str, pd.DataFrame]
    tables: dict[str, pd.DataFrame]


@from_version_1("Assessment")
def _each_row_is_a_student(assessment: Record) -> None:
    assessment["n_students"], tables = assessment["n_held_out"], assessment["tables"]
    if "confusion" in tables:
        tables["confusion_students"] = tables["confusion"]


class Study(Kind, at="edutree:Study"):
    estimator: Estimator
    model_name: str
    target: Target
    id_column: str | None
    columns: tuple[ColumnSummary, ...]
    past: PastStudents
    uncertainty: ClassUncertainty | ScoreUncertainty
    assessment: Assessment
    findings: tuple[Finding, ...]
    uses: dict[str, str]
    cleaning: Cleaning
    codebook: Codebook

    @classmethod
    def verify(cls, instance: Any) -> None:
        if instance.estimator.n_features_in_ != len(instance.predictors):
            raise ValueError("its estimator was fitted on other columns")
        # A sound study may refuse made-up students, or warn of them.
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            instance.predict(missing_rows(instance.predictors), keep=instance.predictors)


@from_version_1("Target")
def _task_follows_from_classes(target: Record) -> None:
    target.drop("task")


@from_version_1("Study")
def _remember_nothing_more(study: Record) -> None:
    study["past"] = Record("PastStudents")
    study["cleaning"] = Record(
        "Cleaning", date_formats={}, missing_codes={}, seasons={}, pseudonyms={}, free_text=()
    )
    study["codebook"] = Record("Codebook", names={}, values={})


@from_version_1("Study")
def _advise_on_newer_checks(study: Record) -> None:
    study.reason_to_refit = (
        "A new fit leaves out protected columns and those that give the outcome away, keeps rare "
        "text out of the model file, and states scores and intervals that hold for more tables."
    )
