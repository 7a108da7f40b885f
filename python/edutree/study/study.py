"""A fitted model with all that is needed to use it on new students."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from edutree.checks.cleaning import Cleaning
from edutree.checks.codebook import Codebook
from edutree.checks.findings import Finding
from edutree.evaluation.target import Target
from edutree.notebook import summary_html
from edutree.prediction import cautions, contacts, results
from edutree.prediction.past import PastStudents
from edutree.prediction.summaries import ColumnSummary
from edutree.prediction.uncertainty import Uncertainty
from edutree.study.assessment import Assessment
from edutree.wording import counted


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """What `edutree fit` saves. It holds no training row and no student's ID.

    Make one with `edutree.jobs.fit`. `estimator` is fitted on all rows, `assessment` holds the
    held-out results, and `findings` what the checks said of the training table.
    """

    estimator: Any
    model_name: str
    target: Target
    id_column: str | None
    columns: tuple[ColumnSummary, ...]
    uncertainty: Uncertainty
    assessment: Assessment
    findings: tuple[Finding, ...]
    cleaning: Cleaning
    codebook: Codebook
    uses: dict[str, str]
    """What became of each column of the training table."""
    past: PastStudents = field(default_factory=PastStudents)

    @property
    def predictors(self) -> list[str]:
        """The columns that a new table must have."""
        return [summary.name for summary in self.columns]

    @property
    def column_types(self) -> dict[str, Any]:
        """The `types` with which `read_table` reads a new file as the first was read."""
        types: dict[str, Any] = {summary.name: summary.column.kind for summary in self.columns}
        return types | ({self.id_column: "text"} if self.id_column else {})

    @property
    def scores(self) -> pd.DataFrame:
        """The held-out scores: `value`, and the 95% interval from `low` to `high`."""
        return self.assessment.scores["model"]

    check = cautions.check
    predict = results.predict
    flag = contacts.flag

    def _repr_html_(self) -> str:
        assessment = self.assessment
        others = {name: scores["value"] for name, scores in assessment.scores.items()}
        importances = {summary.name: summary.importance for summary in self.columns}
        warnings = [finding.text for finding in self.findings if finding.warning]
        return summary_html(
            f"Study of {self.target.name}",
            {
                "Model": f"{self.model_name} on {counted(len(self.columns), 'column')}",
                "Predicts": self.target.describe(),
                "Tested on": counted(assessment.n_students, "student")
                + (f" of {assessment.latest_cohort}" if assessment.latest_cohort else ""),
                **({} if assessment.beats_guessing else {"Verdict": cautions.NO_BETTER}),
                **{f"Warning {n}": text for n, text in enumerate(warnings, 1)},
                "Held-out scores": self.scores.assign(**others).drop(columns="model"),
                "Importances": pd.Series(importances, name="share")
                .sort_values(ascending=False)
                .to_frame(),
            },
        )

    def __repr__(self) -> str:
        name = "rmse" if self.target.scale else "accuracy"
        return (
            f"<Study of {self.target.name!r}: {self.model_name} on "
            f"{counted(len(self.columns), 'column')}, held-out {name} "
            f"{self.scores.at[name, 'value']:.3f}>"
        )
