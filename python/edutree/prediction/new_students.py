"""A table of students to predict for, and results labelled with their IDs."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.preparation import as_categories, named_frame
from edutree.checks.spellings import known_categories
from edutree.encoding import UNSEEN, Column
from edutree.evaluation.predictions import Predictions
from edutree.prediction.fitted import Fitted
from edutree.prediction.groups import group_columns
from edutree.prediction.summaries import Floats, read_values, values_frame
from edutree.runtime import thread_count
from edutree.wording import as_list, find_column, listed, matched_note, matching_columns


@dataclass(frozen=True)
class Classmates:
    """How to read a table whose predictors are relative to each student's classmates.

    Classmates agree in `columns`, such as the course and the cohort. `own_figures` names, for a
    predictor, the column with the student's own figure, which a reason quotes in its place.
    """

    columns: Sequence[str] = ()
    own_figures: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class NewStudents:
    """The whole `table`, its predictors `X`, and their `values` as `read_values` gives them."""

    study: Fitted
    table: pd.DataFrame
    X: pd.DataFrame
    values: Floats
    findings: list[Finding]
    classmates: Classmates
    n_jobs: int | None

    @classmethod
    def of(
        cls,
        data: Any,
        study: Fitted,
        classmates: Classmates | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Find the study's columns in `data`. Without `n_jobs`, the model's own setting holds."""
        n_jobs = (
            getattr(study.estimator, "n_jobs", None) if n_jobs is None else thread_count(n_jobs)
        )
        table, findings = named_frame(data), []
        columns = [summary.column for summary in study.columns]
        wanted = [*(column.name for column in columns), *as_list(study.id_column)]
        if matches := matching_columns(wanted, table.columns):
            table = table.rename(columns=matches)
            findings.append(Finding("column_name", matched_note(matches), tuple(matches.values())))
        values = read_values(columns, table)
        X = table[[column.name for column in columns]].copy(deep=False)
        findings += _respell(columns, X, values)
        return cls(study, table, X, values, findings, classmates or Classmates(), n_jobs)

    @property
    def id_column(self) -> str | None:
        return self.study.id_column

    @cached_property
    def groups(self) -> list[str]:
        """The columns that say which course, class or school a student is in."""
        given = [find_column(c, self.table.columns, "classmates") for c in self.classmates.columns]
        return list(dict.fromkeys([*given, *group_columns(self.table)]))

    @cached_property
    def keys(self) -> list[str]:
        """The columns that tell rows apart: the ID and, where that is not enough, the course."""
        if self.id_column not in self.table.columns:
            return []
        keys = [str(self.id_column), *self.groups[: len(self.classmates.columns)]]
        for name in self.groups:
            if (repeats := self._repeats(keys)) and self._repeats([*keys, name]) < repeats:
                keys.append(name)
        return keys

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions.of(self._estimator, self.X, self.study.target)

    def predictions_for(self, values: Floats) -> Predictions:
        """What the model would say of students with other `values`."""
        X = values_frame([summary.column for summary in self.study.columns], values)
        return Predictions.of(self._estimator, X, self.study.target)

    def labels(self) -> pd.Series:
        """The IDs or, where the table has none, its row numbers from 1."""
        if self.keys:
            return self.table[self.keys[0]]
        return pd.Series(np.arange(1, len(self.table) + 1), self.table.index, name="row")

    def labelled(
        self,
        results: dict[str, Any],
        rows: NDArray[np.intp] | slice,
        include: Sequence[str],
        findings: list[Finding],
    ) -> pd.DataFrame:
        """The `results` for `rows`, after their IDs and the columns to `include`."""
        labels = self.labels()
        included = [find_column(name, self.table.columns, "include") for name in include]
        names = [*self.keys, *included]
        copied = {str(labels.name): labels} | {name: self.table[name] for name in names}
        front = {
            f"{name} (given)" if name in results else name: cells.iloc[rows].array
            for name, cells in copied.items()
        }
        frame = pd.DataFrame(front | results, index=self.table.index[rows])
        frame.attrs["findings"] = [*self.findings, *findings, *self._label_findings(included)]
        return frame

    @cached_property
    def _estimator(self) -> Any:
        estimator = self.study.estimator
        if getattr(estimator, "n_jobs", self.n_jobs) != self.n_jobs:
            estimator = copy.copy(estimator)
            estimator.n_jobs = self.n_jobs
        return estimator

    def _repeats(self, columns: list[str]) -> int:
        return int(
            self.table[list(dict.fromkeys(columns))].dropna(subset=columns[0]).duplicated().sum()
        )

    def _label_findings(self, included: list[str]) -> list[Finding]:
        if self.id_column is None:
            return []
        if not self.keys:
            text = (
                f"The table has no ID column {self.id_column!r}, so its rows are numbered from 1."
            )
            return [Finding("no_id", text, (self.id_column,))]
        if not included and self._repeats(self.keys):
            text = (
                f"{self.id_column!r} repeats, and each row is judged on its own. To tell a "
                "student's rows apart, name a column such as the term in `include=`."
            )
            return [Finding("repeated_id", text, (self.id_column,))]
        return []


def _respell(columns: Sequence[Column], X: pd.DataFrame, values: Floats) -> list[Finding]:
    """Turn new spellings of known categories into the known ones, in `X` and in `values`."""
    findings = []
    for column, codes in zip(columns, values, strict=True):
        if column.kind != "category" or not (codes == UNSEEN).any():
            continue
        cells = as_categories(X[column.name])
        if known := known_categories(cells.cat.categories, column.categories):
            X[column.name] = cells.astype(object).replace(known)
            codes[:] = read_values([column], X)[0]
            text = f"In {column.name!r}, {listed(known)} counted as {listed(known.values())}."
            findings.append(Finding("spelling", text, (column.name,)))
    return findings
