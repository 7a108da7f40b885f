"""How a model did on students that it had not seen. Only totals are kept, never a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.preparation import Prepared
from edutree.checks.privacy import are_enough
from edutree.evaluation import metrics
from edutree.evaluation.predictions import Predictions
from edutree.prediction.outcomes import Outcome
from edutree.prediction.ranking import Top, ranked
from edutree.prediction.uncertainty import Uncertainty
from edutree.splits import Split
from edutree.study import curves
from edutree.study.audit import audit_groups, group_figures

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


@dataclass(frozen=True)
class HeldOut:
    """The held-out rows of a prepared table."""

    data: Prepared
    rows: NDArray[np.intp]

    @classmethod
    def of(cls, data: Prepared, splits: Sequence[Split]) -> Self:
        return cls(data, np.concatenate([rows for _, rows in splits]))

    @property
    def truth(self) -> NDArray[Any]:
        return self.data.truth[self.rows]

    @property
    def groups(self) -> NDArray[np.intp] | None:
        return None if self.data.groups is None else self.data.groups[self.rows]

    @property
    def students(self) -> NDArray[np.intp]:
        """A number for each row, which one student's rows share."""
        return self.rows if self.data.groups is None else self.data.groups[self.rows]

    def scores(self, predictions: Predictions, tolerance: float | None) -> pd.DataFrame:
        target = self.data.target
        if target.task == "numbers":
            return metrics.number_scores(
                self.truth, predictions.predicted, tolerance=tolerance, groups=self.groups
            )
        return metrics.class_scores(
            self.truth,
            predictions.predicted,
            range(len(target.classes)),
            predictions.probabilities,
            ordered=target.ordered,
            groups=self.groups,
        )

    def tables(
        self,
        predictions: Predictions,
        uncertainty: Uncertainty,
        outcomes: Sequence[Outcome],
        top: Top,
    ) -> dict[str, pd.DataFrame]:
        """The frames of `Assessment.tables`."""
        truth = self.truth
        common = [o for o in outcomes if are_enough(self.students[o.happened(truth)])]
        reach = {o.label: curves.reach(o.happened(truth), o.urgency(predictions)) for o in common}
        audit = {o.label: self._audit(predictions, uncertainty, o, top) for o in common}
        tables = {"reach": _stacked(reach, "outcome"), "audit": _stacked(audit, "outcome")}
        if self.data.target.task == "classes":
            tables |= self._class_tables(predictions) | {
                "review": self._review(predictions, uncertainty)
            }
        else:
            tables["calibration"] = curves.calibration(truth, predictions.predicted, 20)
        return {name: table for name, table in tables.items() if len(table)}

    def _class_tables(self, predictions: Predictions) -> dict[str, pd.DataFrame]:
        truth, (predicted, chances) = self.truth, (predictions.predicted, predictions.probabilities)
        names = np.array([str(label) for label in self.data.target.classes], dtype=object)
        codes = range(len(names))
        counts = np.bincount(truth, minlength=len(names))
        shown = np.array([are_enough(self.students[truth == code]) for code in codes])
        per_class = metrics.per_class_scores(truth, predicted, codes, chances, groups=self.groups)
        confusion = metrics.confusion(truth, predicted, codes).set_axis(names, axis=1)
        # The curves of two classes mirror each other, so the rarer one is enough.
        by_size = np.argsort(-counts, kind="stable")
        drawn = by_size[1:] if len(names) == 2 else np.sort(by_size[:_MOST_CURVES])
        sides = {
            names[c]: (truth == c, chances[:, c])
            for c in drawn
            if shown[c] and counts[c] < len(truth)
        }
        return {
            "classes": per_class.set_axis(names)[shown],
            "confusion": confusion.set_axis(names)[shown],
            "roc": _stacked({name: curves.roc(*side) for name, side in sides.items()}, "class"),
            "calibration": _stacked(
                {name: curves.calibration(*side, 10) for name, side in sides.items()}, "class"
            ),
        }

    def _review(self, predictions: Predictions, uncertainty: Uncertainty) -> pd.DataFrame:
        close = uncertainty.plausible(predictions).sum(axis=1) > 1
        right = predictions.predicted == self.truth
        rows = {
            name: (cases.mean(), right[cases].mean())
            for name, cases in {"clear": ~close, "review": close}.items()
            if are_enough(self.students[cases])
        }
        return pd.DataFrame.from_dict(rows, orient="index", columns=["share", "accuracy"])

    def _audit(
        self, predictions: Predictions, uncertainty: Uncertainty, outcome: Outcome, top: Top
    ) -> pd.DataFrame:
        truth, students = self.truth, self.students
        flagged = np.zeros(len(truth), dtype=bool)
        flagged[ranked(outcome.urgency(predictions), top)[0]] = True
        happened, chance = outcome.happened(truth), outcome.chance(predictions, uncertainty)
        errors = predictions.predicted - truth if self.data.target.task == "numbers" else None
        return pd.DataFrame(
            {"column": column, "group": group}
            | group_figures(
                happened[rows],
                flagged[rows],
                chance[rows],
                None if errors is None else errors[rows],
                students[rows],
            )
            for column in self.data.audit
            for group, rows in audit_groups(
                self.data.table[column].iloc[self.rows], students
            ).items()
        )


def _stacked(parts: Mapping[str, pd.DataFrame], key: str) -> pd.DataFrame:
    frames = [part.assign(**{key: name}) for name, part in parts.items() if len(part)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
