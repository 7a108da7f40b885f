"""A table of students to predict for, and results labelled with their IDs."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.codebook import Codebook
from edutree.checks.findings import Finding
from edutree.checks.id_kinds import holds_names
from edutree.checks.identifiers import name_columns, refuse_cut_ids
from edutree.checks.table import named_frame
from edutree.evaluation.predictions import Predictions
from edutree.prediction.categories import match_categories
from edutree.prediction.fitted import FittedStudy
from edutree.prediction.groups import group_columns
from edutree.prediction.keys import count_repeats, telling_apart
from edutree.prediction.summaries import Floats, read_values, values_frame
from edutree.runtime import thread_count
from edutree.wording import as_list, find_column, matched_note, matching_columns, name_key

# A small table proves little, so a column with this share of the importance counts regardless.
_MAJOR = 0.1
_LOGISTIC_DEVIATION = np.pi / np.sqrt(3)


@dataclass(frozen=True)
class Classmates:
    """How to read a table whose predictors are relative to each student's classmates.

    Classmates agree in `columns`, such as the course and the cohort. `own_figures` names, for a
    predictor, the column with the student's own figure, which a reason quotes in its place.
    The predictors of one of the `topics` tell much the same, and give one reason, which quotes
    one with an own figure; the easiest to read come first. Those that are `unchecked` may differ
    from past students' and mean the same. `counts` have no unit that could have changed.
    Where rows stand at different days, `studies` has each day's rows and study.
    """

    columns: Sequence[str] = ()
    own_figures: Mapping[str, str] = field(default_factory=dict)
    topics: Sequence[Sequence[str]] = ()
    unchecked: Collection[str] = ()
    studies: Sequence[tuple[NDArray[np.intp], FittedStudy]] = ()
    counts: Collection[str] = ()


@dataclass(frozen=True)
class NewStudents:
    """The `table` as given, the cleaned predictors `X`, and their `values` from `read_values`.

    `renamed` has the study's name for each column that came under another.
    """

    study: FittedStudy
    table: pd.DataFrame
    X: pd.DataFrame
    values: Floats
    renamed: dict[str, str]
    findings: list[Finding]
    classmates: Classmates
    codebook: Codebook
    n_jobs: int | None

    @classmethod
    def of(
        cls,
        data: Any,
        study: FittedStudy,
        classmates: Classmates | None = None,
        n_jobs: int | None = None,
        labels: Any = None,
    ) -> Self:
        """Find the study's columns in `data`. Without `n_jobs`, the model's own setting holds.

        `labels` is a codebook to add to the study's.
        """
        n_jobs = (
            getattr(study.estimator, "n_jobs", None) if n_jobs is None else thread_count(n_jobs)
        )
        table, findings = named_frame(data), []
        columns = [summary.column for summary in study.columns]
        wanted = [
            *(column.name for column in columns),
            *as_list(study.id_column),
            *study.past.groups,
            *study.past.keys,
        ]
        if matches := matching_columns(list(dict.fromkeys(wanted)), table.columns):
            table = table.rename(columns=matches)
            findings.append(Finding("column_name", matched_note(matches), tuple(matches.values())))
        if study.id_column in table.columns:
            refuse_cut_ids(table[study.id_column])
        cleaned, changes = study.cleaning.apply(table)
        values = read_values(columns, cleaned)
        X = cleaned[[column.name for column in columns]].copy(deep=False)
        _ignore_dates([f.columns[0] for f in changes if f.kind == "season"], study, X, values)
        findings += [*changes, *match_categories(columns, X, values, study.past.groups)]
        # Reasons name a piece of work as this term's gradebook does.
        this_term = {old: new for new, old in matches.items() if name_key(new) != name_key(old)}
        codebook = Codebook(this_term) | study.codebook
        if labels is not None:
            codebook |= Codebook.of(labels).for_columns(table.columns)
        classmates = classmates or Classmates()
        return cls(study, table, X, values, matches, findings, classmates, codebook, n_jobs)

    @property
    def id_column(self) -> str | None:
        return self.study.id_column

    @cached_property
    def class_columns(self) -> list[str]:
        """Those of `classmates`."""
        return [self.column(name, "classmates") for name in self.classmates.columns]

    @cached_property
    def own_figures(self) -> dict[str, str]:
        """Those of `classmates`."""
        pairs = self.classmates.own_figures.items()
        return {predictor: self.column(name, "classmates") for predictor, name in pairs}

    @cached_property
    def groups(self) -> list[str]:
        """The columns that say which course, class or school a student is in."""
        return list(dict.fromkeys([*self.class_columns, *group_columns(self.table)]))

    @cached_property
    def past_groups(self) -> dict[str, NDArray[np.intp]]:
        """For each group column that the study knows, each row's place among its groups."""
        known = self.study.past.groups
        return {c: groups.places(self.table[c]) for c, groups in known.items() if c in self.table}

    @cached_property
    def relied_on(self) -> set[str]:
        """The predictors that helped on held-out students, with their twins; or else all."""
        summaries = self.study.columns
        names = {s.name for s in summaries if s.proven or s.importance > _MAJOR}
        # Twins stand in for each other, so that each seems to help less than the fact does.
        for twins in self.study.past.twins:
            if (
                names & set(twins)
                or sum(s.importance for s in summaries if s.name in twins) > _MAJOR
            ):
                names |= set(twins)
        # The figures of a topic stand in for each other too, and are what staff can act on.
        return (names or {summary.name for summary in summaries}).union(*self.classmates.topics)

    @cached_property
    def log_odds_unit(self) -> float:
        """The change in a predicted score that adds one to the log-odds of passing any mark."""
        error = max(self.study.scores.at["rmse", "value"], np.finfo(np.float32).eps)
        return float(error / _LOGISTIC_DEVIATION)

    @cached_property
    def keys(self) -> list[str]:
        """The columns that tell rows apart: the ID and, where that is not enough, the course."""
        if self.id_column not in self.table.columns:
            return []
        known = [name for name in self.study.past.keys if name in self.table.columns]
        keys = [str(self.id_column), *self.class_columns, *known]
        return telling_apart([self.table], keys, self.groups)

    @cached_property
    def predictions(self) -> Predictions:
        own = Predictions.of(self._estimator, self.X, self.study.target)
        return self.study.uncertainty.adjusted(own, self.values)

    def predictions_for(self, values: Floats, rows: NDArray[np.intp]) -> Predictions:
        """What the model would say of students with other `values`.

        Those cannot hold free text, so each student has that of one of the table's `rows`, or for
        -1 none.
        """
        X = values_frame([summary.column for summary in self.study.columns], values)
        for name in X.columns.intersection(self.study.cleaning.free_text):
            X[name] = self.X[name].array.take(rows, allow_fill=True)
        own = Predictions.of(self._estimator, X, self.study.target)
        return self.study.uncertainty.adjusted(own, values)

    def column(self, name: str, parameter: str) -> str:
        """The column that the user gave as `parameter`, by either of its names."""
        return find_column(self.renamed.get(name, name), self.table.columns, parameter)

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
        """The `results` for `rows`, after their IDs, their names and the columns to `include`."""
        labels = self.labels()
        included = [self.column(name, "include") for name in include]
        names = [*self._name_columns, *self.keys[1:], *included]
        copied = {str(labels.name): labels} | {name: self.table[name] for name in names}
        front = {
            f"{name} (given)" if name in results else name: cells.iloc[rows].array
            for name, cells in copied.items()
        }
        frame = pd.DataFrame(front | results, index=self.table.index[rows])
        frame.attrs["findings"] = [*self.findings, *findings, *self._label_findings(included)]
        return frame

    @cached_property
    def _name_columns(self) -> list[str]:
        """Also those that the past table lacked, as it may well have been made anonymous."""
        known = name_columns(self.study.uses)
        others = [name for name in self.table.columns if name not in self.study.uses]
        return [
            name
            for name in self.table.columns
            if name in known or (name in others and holds_names(self.table[name]))
        ]

    @cached_property
    def _estimator(self) -> Any:
        estimator = self.study.estimator
        if getattr(estimator, "n_jobs", self.n_jobs) != self.n_jobs:
            estimator = copy.copy(estimator)
            estimator.n_jobs = self.n_jobs
        return estimator

    def _label_findings(self, included: list[str]) -> list[Finding]:
        if self.id_column is None:
            return []
        if not self.keys:
            text = (
                f"The table has no ID column {self.id_column!r}, so its rows are numbered from 1."
            )
            return [Finding("no_id", text, (self.id_column,))]
        if not included and count_repeats([self.table], self.keys):
            text = (
                f"{self.id_column!r} repeats, and each row is judged on its own. To tell a "
                "student's rows apart, name a column such as the term in `include=`."
            )
            return [Finding("repeated_id", text, (self.id_column,))]
        return []


def _ignore_dates(names: list[str], study: FittedStudy, X: pd.DataFrame, values: Floats) -> None:
    """Give everyone the typical date. Another term's would all seem to be months late or early."""
    for summary, days in zip(study.columns, values, strict=True):
        if summary.name in names:
            days[~np.isnan(days)] = summary.typical
            X[summary.name] = values_frame([summary.column], days[None])[summary.name].array
