"""A fitted model with all that is needed to use it on new students."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.preparation import Names
from edutree.checks.spellings import usual_spellings
from edutree.checks.target import Target
from edutree.errors import InputError
from edutree.evaluation.predictions import Predictions
from edutree.prediction.drift import TOO_LITTLE_DATA, check_new
from edutree.prediction.new_students import NewStudents
from edutree.prediction.outcomes import read_outcome
from edutree.prediction.ranking import Top, ranked
from edutree.prediction.reasons import N_REASONS, reasons
from edutree.prediction.summaries import ColumnSummary
from edutree.prediction.uncertainty import Uncertainty
from edutree.study.assessment import NO_BETTER, Assessment
from edutree.wording import as_list, counted, find_column, listed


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
    uses: dict[str, str]
    """What became of each column of the training table."""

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

    def check(self, data: Any) -> list[Finding]:
        """How a new table differs from the one that the model learnt from."""
        students = NewStudents.of(data, self.columns, self.id_column)
        return [*students.findings, *self._check_new(students)[0]]

    def predict(self, data: Any, *, include: Names = None, keep: Names = None) -> pd.DataFrame:
        """A row for each student, under the same index: the ID, `prediction` and how sure that is.

        Classes have `p_<class>`, the `plausible` classes, and `review`, which is true where there
        are several. Numbers have an interval from `low` to `high`. `caution` says why not to trust
        a row. `include` names columns to copy. `attrs["findings"]` holds the result of `check`.
        A column whose scale has changed is an `InputError`, unless `keep` names it.
        """
        students = NewStudents.of(data, self.columns, self.id_column)
        findings, cautions = self._cautions(students, keep)
        predictions = Predictions.of(self.estimator, students.X, self.target)
        results = self._predictions(predictions) | {"caution": cautions}
        return students.labelled(results, slice(None), self.id_column, include, findings)

    def flag(
        self,
        data: Any,
        outcome: Any,
        *,
        top: Top = "10%",
        per: str | None = None,
        include: Names = None,
        keep: Names = None,
    ) -> pd.DataFrame:
        """The students likeliest to have `outcome`: ID, `rank`, `probability` and their reasons.

        `outcome` is a class, several classes, or for a number words such as "below 60". `top` is a
        share or a number of students, taken from each group of the column `per` if that is given.
        `caution`, `include`, `keep` and `attrs` are as in `predict`.
        """
        wanted = read_outcome(outcome, self.target)
        students = NewStudents.of(data, self.columns, self.id_column)
        table = students.table
        per = None if per is None else find_column(per, table.columns, "per")
        groups = None if per is None else usual_spellings(table[per])
        findings, cautions = self._cautions(students, keep)
        predictions = Predictions.of(self.estimator, students.X, self.target)
        rows, ranks = ranked(wanted.urgency(predictions), top, groups)

        def evidence(X: pd.DataFrame) -> Any:
            return wanted.evidence(wanted.urgency(Predictions.of(self.estimator, X, self.target)))

        texts = reasons(self.columns, students.values[:, rows], students.X.iloc[rows], evidence)
        results = {
            "rank": ranks,
            "probability": wanted.chance(predictions, self.uncertainty)[rows],
            **{f"reason_{n + 1}": [text[n] for text in texts] for n in range(N_REASONS)},
            "caution": cautions[rows],
        }
        findings += self._passed_over(
            students, np.setdiff1d(np.flatnonzero(cautions == TOO_LITTLE_DATA), rows)
        )
        copied = [*([] if per is None else [per]), *as_list(include)]
        contacts = students.labelled(results, rows, self.id_column, copied, findings)
        contacts.attrs["outcome"] = wanted.label
        return contacts

    def _check_new(self, students: NewStudents) -> tuple[list[Finding], NDArray[np.object_]]:
        n_jobs = getattr(self.estimator, "n_jobs", None)
        return check_new(self.columns, students.values, students.X, n_jobs)

    def _cautions(
        self, students: NewStudents, keep: Names
    ) -> tuple[list[Finding], NDArray[np.object_]]:
        """`check_new`, but a changed scale stops the work: every prediction would be wrong."""
        kept = {find_column(name, students.table.columns, "keep") for name in as_list(keep)}
        findings, cautions = self._check_new(students)
        if rescaled := [f for f in findings if f.kind == "scale" and f.columns[0] not in kept]:
            names = [finding.columns[0] for finding in rescaled]
            others = f" The same goes for {listed(names[1:])}." if names[1:] else ""
            raise InputError(
                f"{rescaled[0]}{others} If the scale is the same, name the column in `keep=`."
            )
        if not self.assessment.beats_guessing:
            findings.insert(0, Finding("weak_model", NO_BETTER, warning=True))
        return findings, cautions

    def _predictions(self, predictions: Predictions) -> dict[str, Any]:
        if self.target.scale:
            low, high = self.uncertainty.interval(predictions, self.target.scale)
            return {"prediction": predictions.predicted, "low": low, "high": high}
        classes = self.target.classes
        sets = self.uncertainty.plausible(predictions)
        # Few sets occur, so each is put in words once.
        keys = np.packbits(sets, axis=1)
        _, first, which = np.unique(
            keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        words = [" or ".join(str(classes[n]) for n in np.flatnonzero(sets[row])) for row in first]
        return {
            "prediction": pd.Index(classes).take(predictions.predicted).array,
            **{f"p_{c}": p for c, p in zip(classes, predictions.probabilities.T, strict=True)},
            "review": sets.sum(axis=1) > 1,
            "plausible": pd.Index(words).take(which).array,
        }

    def _passed_over(self, students: NewStudents, rows: NDArray[np.intp]) -> list[Finding]:
        """Name those whom the list may have missed only for lack of data."""
        if not len(rows):
            return []
        labels = students.labels(self.id_column)
        text = (
            f"Not on the list, but with {TOO_LITTLE_DATA}: {counted(len(rows), 'student')} "
            f"({labels.name} {listed(labels.iloc[rows], 20, quoted=False)}). Ask after them too."
        )
        return [Finding("passed_over", text, warning=True)]

    def __repr__(self) -> str:
        name = "rmse" if self.target.scale else "accuracy"
        return (
            f"<Study of {self.target.name!r}: {self.model_name} on "
            f"{counted(len(self.columns), 'column')}, held-out {name} "
            f"{self.scores.at[name, 'value']:.3f}>"
        )
