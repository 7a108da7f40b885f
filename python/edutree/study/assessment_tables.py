"""The tables of an `Assessment`, from held-out predictions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import are_enough
from edutree.evaluation.metrics import auc_of_students, mean_error
from edutree.evaluation.step import HeldOut
from edutree.prediction.uncertainty import ClassUncertainty, Uncertainty
from edutree.study import curves
from edutree.study.audit import audit_groups, group_figures
from edutree.study.list_scores import Cases, list_scores, reach
from edutree.study.plan import Plan

_MOST_CURVES = 8


def assessment_tables(
    plan: Plan, held_out: HeldOut, uncertainty: Uncertainty
) -> dict[str, pd.DataFrame]:
    """The frames of `Assessment.tables`, from predictions that `uncertainty` has adjusted."""
    tables = _list_tables(plan, held_out, uncertainty)
    if isinstance(uncertainty, ClassUncertainty):
        sets = uncertainty.usual_sets(held_out.predictions)
        tables |= _class_tables(held_out) | {"review": _review(held_out, sets.sum(axis=1) > 1)}
    else:
        truth, predicted = held_out.truth, held_out.predictions.predicted
        tables["calibration"] = curves.calibration(truth, predicted, 20, held_out.n_students)
        low, high = uncertainty.interval(held_out.predictions, (-np.inf, np.inf))
        errors = {
            "mean_error": mean_error(predicted - truth, held_out.students),
            "auc": auc_of_students(truth > truth.mean(), predicted, held_out.students),
            "margin": np.quantile((high - low) / 2, [0.5, 0.05, 0.95], method="nearest"),
        }
        tables["errors"] = pd.DataFrame(errors, ["value", "low", "high"]).T
    return tables


def _list_tables(
    plan: Plan, held_out: HeldOut, uncertainty: Uncertainty
) -> dict[str, pd.DataFrame]:
    top, per = plan.settings.top, plan.settings.per
    groups = None if per is None else plan.data.table[per].iloc[held_out.rows]
    every = {outcome.label: Cases.of(held_out, outcome, uncertainty) for outcome in plan.outcomes}
    common = {name: c for name, c in every.items() if are_enough(c.students[c.happened])}
    by_outcome = {
        "reach": {name: reach(cases) for name, cases in common.items()},
        "lists": {name: list_scores(cases, top, groups) for name, cases in common.items()},
        "audit": {name: _audit(plan, held_out, cases) for name, cases in common.items()},
    }
    return {name: _stacked(parts, "outcome") for name, parts in by_outcome.items()}


def _class_tables(held_out: HeldOut) -> dict[str, pd.DataFrame]:
    truth, chances = held_out.truth, held_out.predictions.probabilities
    names = np.array([str(label) for label in held_out.data.target.classes], dtype=object)
    counts = np.bincount(truth, minlength=len(names))
    shown = np.array([are_enough(held_out.students[truth == code]) for code in range(len(names))])
    # The curves of two classes mirror each other, so the rarer one is enough.
    by_size = np.argsort(-counts, kind="stable")
    drawn = by_size[1:] if len(names) == 2 else np.sort(by_size[:_MOST_CURVES])
    sides = {
        names[c]: (truth == c, chances[:, c]) for c in drawn if shown[c] and counts[c] < len(truth)
    }
    confusions = {
        "confusion": held_out.confusion(),
        "confusion_students": held_out.confusion_students(),
    }
    return {
        "classes": held_out.per_class().set_axis(names)[shown],
        **{
            name: counts.set_axis(names).set_axis(names, axis=1)[shown]
            for name, counts in confusions.items()
        },
        "roc": _stacked({name: curves.roc(*side) for name, side in sides.items()}, "class"),
        "calibration": _stacked(
            {n: curves.calibration(*side, 10, held_out.n_students) for n, side in sides.items()},
            "class",
        ),
    }


def _review(held_out: HeldOut, close: NDArray[np.bool_]) -> pd.DataFrame:
    right = held_out.predictions.predicted == held_out.truth
    rows = {
        name: (cases.mean(), right[cases].mean())
        for name, cases in {"clear": ~close, "review": close}.items()
        if are_enough(held_out.students[cases])
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["share", "accuracy"])


def _audit(plan: Plan, held_out: HeldOut, cases: Cases) -> pd.DataFrame:
    data, listed = plan.data, cases.listed(plan.settings.top)
    errors = held_out.predictions.predicted - held_out.truth if data.target.scale else None
    return pd.DataFrame(
        {"column": column, "group": group}
        | group_figures(cases.take(rows), listed[rows], None if errors is None else errors[rows])
        for column in data.audit
        for group, rows in audit_groups(
            data.table[column].iloc[held_out.rows], cases.students
        ).items()
    )


def _stacked(parts: Mapping[str, pd.DataFrame], key: str) -> pd.DataFrame:
    frames = [part.assign(**{key: name}) for name, part in parts.items() if len(part)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
