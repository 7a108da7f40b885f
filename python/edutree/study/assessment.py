"""How a model did on students that it had not seen. Only totals are kept, never a row."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from edutree.checks.privacy import are_enough
from edutree.evaluation.step import HeldOut
from edutree.prediction.outcomes import Outcome
from edutree.prediction.ranking import ranked
from edutree.prediction.uncertainty import Uncertainty
from edutree.study import curves
from edutree.study.audit import audit_groups, group_figures
from edutree.study.plan import Plan

_MOST_CURVES = 8


@dataclass(frozen=True)
class Assessment:
    """The held-out results.

    `scores` has a frame of `value`, `low` and `high` for "model" and "baseline" and, where they
    apply, for "formula", "ridge", "last_exam", "all_columns" and "random_split".
    `tables` has "calibration", "reach" and "audit" and, for classes, "classes", "confusion",
    "roc" and "review"; one that would be empty is absent.
    """

    n_rows: int
    n_held_out: int
    latest_cohort: str | None
    tolerance: float | None
    top: str
    scores: dict[str, pd.DataFrame]
    tables: dict[str, pd.DataFrame]

    @property
    def beats_guessing(self) -> bool:
        """Whether the model is better than the baseline by more than chance."""
        model, plain = self.scores["model"], self.scores["baseline"]["value"]
        if "r2" in model.index:
            return bool(model.at["r2", "low"] > 0)
        ranks = model.at["auc", "low"] > 0.5 and model.at["log_loss", "value"] < plain["log_loss"]
        return bool(ranks or model.at["accuracy", "low"] > plain["accuracy"])


def assessment_tables(
    plan: Plan, held_out: HeldOut, uncertainty: Uncertainty
) -> dict[str, pd.DataFrame]:
    """The frames of `Assessment.tables`."""
    truth, predictions = held_out.truth, held_out.predictions
    common = [o for o in plan.outcomes if are_enough(held_out.students[o.happened(truth)])]
    reach = {o.label: curves.reach(o.happened(truth), o.urgency(predictions)) for o in common}
    audit = {o.label: _audit(plan, held_out, uncertainty, o) for o in common}
    tables = {"reach": _stacked(reach, "outcome"), "audit": _stacked(audit, "outcome")}
    if plan.data.target.classes:
        tables |= _class_tables(held_out) | {"review": _review(held_out, uncertainty)}
    else:
        tables["calibration"] = curves.calibration(truth, predictions.predicted, 20)
    return {name: table for name, table in tables.items() if len(table)}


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
    return {
        "classes": held_out.per_class().set_axis(names)[shown],
        "confusion": held_out.confusion().set_axis(names).set_axis(names, axis=1)[shown],
        "roc": _stacked({name: curves.roc(*side) for name, side in sides.items()}, "class"),
        "calibration": _stacked(
            {name: curves.calibration(*side, 10) for name, side in sides.items()}, "class"
        ),
    }


def _review(held_out: HeldOut, uncertainty: Uncertainty) -> pd.DataFrame:
    close = uncertainty.plausible(held_out.predictions).sum(axis=1) > 1
    right = held_out.predictions.predicted == held_out.truth
    rows = {
        name: (cases.mean(), right[cases].mean())
        for name, cases in {"clear": ~close, "review": close}.items()
        if are_enough(held_out.students[cases])
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["share", "accuracy"])


def _audit(
    plan: Plan, held_out: HeldOut, uncertainty: Uncertainty, outcome: Outcome
) -> pd.DataFrame:
    data, predictions = plan.data, held_out.predictions
    truth, students = held_out.truth, held_out.students
    flagged = np.zeros(len(truth), dtype=bool)
    flagged[ranked(outcome.urgency(predictions), plan.settings.top)[0]] = True
    happened, chance = outcome.happened(truth), outcome.chance(predictions, uncertainty)
    errors = predictions.predicted - truth if data.target.scale else None
    return pd.DataFrame(
        {"column": column, "group": group}
        | group_figures(
            happened[rows],
            flagged[rows],
            chance[rows],
            None if errors is None else errors[rows],
            students[rows],
        )
        for column in data.audit
        for group, rows in audit_groups(data.table[column].iloc[held_out.rows], students).items()
    )


def _stacked(parts: Mapping[str, pd.DataFrame], key: str) -> pd.DataFrame:
    frames = [part.assign(**{key: name}) for name, part in parts.items() if len(part)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
