"""From held-out predictions to a study's `Uncertainty`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from edutree.encoding import Column
from edutree.evaluation.calibration import Calibration, calibrated, find_calibration
from edutree.evaluation.step import HeldOut, HitRule
from edutree.prediction.summaries import Floats, read_values
from edutree.prediction.uncertainty import ClassUncertainty, ScoreUncertainty, Uncertainty
from edutree.study.conformal import class_uncertainty, score_uncertainty, unseen_spread
from edutree.study.settings import Settings
from edutree.study.unseen import Unseen


def calibrate(
    tests: Mapping[str, HeldOut],
    unseen: Mapping[str, Unseen],
    columns: Sequence[Column],
    settings: Settings,
) -> tuple[Uncertainty, dict[str, HeldOut]]:
    """The uncertainty, and the tests with the predictions that a study would have given.

    `columns` are those of the final model.
    """
    places = {column.name: place for place, column in enumerate(columns)}
    by_place = {places[name]: part for name, part in unseen.items()}
    if tests["model"].data.target.classes:
        return _for_classification(tests, by_place, settings.confidence)
    uncertainty, held_out = _for_regression(tests["model"], by_place, columns, settings)
    return uncertainty, {**tests, "model": held_out}


def unseen_scores(unseen: Mapping[str, Unseen], hit_rule: HitRule) -> pd.DataFrame:
    """For each column, the accuracy or RMSE where its category is `known`, and where `unknown`.

    `rise` is as in `Unseen`.
    """
    rows = {
        name: [
            side.scores(hit_rule, intervals=False)["value"].iloc[0]
            for side in (part.known, part.unknown)
        ]
        + [part.rise]
        for name, part in unseen.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["known", "unknown", "rise"])


def _for_classification(
    tests: Mapping[str, HeldOut], unseen: Mapping[int, Unseen], level: float
) -> tuple[ClassUncertainty, dict[str, HeldOut]]:
    # The final model learns from the latest cohort too, so it needs no correction for that
    # cohort's difference, but only for the faults that show on a random split.
    usual = _correction(tests.get("random_split", tests["model"]))
    corrections = {"model": usual, "random_split": usual}
    if "all_columns" in tests:
        corrections["all_columns"] = _correction(tests["all_columns"])
    rules = {
        place: class_uncertainty(part.unknown, level, _correction(part.unknown))
        for place, part in unseen.items()
    }
    return replace(class_uncertainty(tests["model"], level, usual), unseen=rules), {
        name: replace(test, predictions=calibrated(test.predictions, corrections.get(name)))
        for name, test in tests.items()
    }


def _for_regression(
    held_out: HeldOut, unseen: Mapping[int, Unseen], columns: Sequence[Column], settings: Settings
) -> tuple[ScoreUncertainty, HeldOut]:
    def values(part: HeldOut) -> Floats:
        rows = part.data.features(part.rows, [column.name for column in columns])
        return read_values(columns, pd.DataFrame(rows))

    usual, predictions = score_uncertainty(held_out, values(held_out), settings)
    further = {}
    for place, part in unseen.items():
        adjusted = usual.adjusted(part.unknown.predictions, values(part.unknown))
        unknown = replace(part.unknown, predictions=adjusted)
        further[place] = unseen_spread(usual, unknown, len(columns[place].categories))
    return replace(usual, unseen=further), replace(held_out, predictions=predictions)


def _correction(held_out: HeldOut) -> Calibration | None:
    return find_calibration(held_out.truth, held_out.predictions, held_out.n_students)
