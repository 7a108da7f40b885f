"""How a model did on students that it had not seen. Only totals are kept, never a row."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Assessment:
    """The held-out results.

    `scores` has a frame of `value`, `low` and `high` for "model" and "baseline" and, where they
    apply, for "formula", "ridge", "last_exam", "all_columns" and "random_split".
    `tables` has "calibration", "reach", "lists", "audit" and "unseen"; for regression "errors";
    and for classification "classes", "confusion", "confusion_students", "roc" and "review". One
    that would be empty is absent. The `n_held_out` rows are those of `n_students`.

    "errors" has the `value`, `low` and `high` of the "mean_error", of the "auc" for a score above
    the mean, and of the intervals' "margin": its median, and its 5th and 95th percentile.
    """

    n_rows: int
    n_held_out: int
    n_students: int
    latest_cohort: str | None
    tolerance: float | None
    top: str
    scores: dict[str, pd.DataFrame]
    tables: dict[str, pd.DataFrame]

    @property
    def beats_guessing(self) -> bool:
        """Whether the model predicts or ranks better than the baseline, by more than chance."""
        model, plain = self.scores["model"], self.scores["baseline"]["value"]
        if "r2" in model.index:
            ranks = "errors" in self.tables and self.tables["errors"].at["auc", "low"] > 0.5
            return bool(ranks or model.at["r2", "low"] > 0)
        return bool(model.at["auc", "low"] > 0.5 or model.at["accuracy", "low"] > plain["accuracy"])
