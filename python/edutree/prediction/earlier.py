"""An earlier list or table of predictions, with each student found again among the outcomes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.cohorts import holds_cohorts
from edutree.checks.findings import Finding
from edutree.checks.identifiers import refuse_cut_ids
from edutree.checks.names import courses_among, named_as_groups
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.table import named_frame
from edutree.encoding import category_text
from edutree.errors import InputError
from edutree.prediction.keys import NO_KEY, shared_keys, telling_apart
from edutree.prediction.layout import Kind, Layout
from edutree.prediction.list_notes import DAY_NOTE, stated_in
from edutree.prediction.summaries import Floats
from edutree.wording import column_like, counted, find_column, listed, matching_columns

# With more than this share of a result unmatched, its scores may mislead.
_MANY_UNMATCHED = 0.05


@dataclass(frozen=True)
class Earlier:
    """What `flag` or `predict` gave.

    `labels` are the user's own columns, and `ids` those of them that may be the ID, the likeliest
    first. `classes` has each class's column of probabilities. `outcome` and `when` are in words,
    where the result tells them.
    """

    name: str
    kind: Kind
    table: pd.DataFrame
    labels: list[str]
    ids: list[str]
    classes: dict[str, str]
    outcome: str | None
    when: str | None

    @classmethod
    def of(cls, name: str, data: Any) -> Self:
        table = named_frame(data).reset_index(drop=True)
        layout = Layout.of(table.columns, name)
        table = table.rename(columns=layout.renamed)
        # The ID was written first, but staff may have moved it or put a column before it.
        distinct = table[layout.labels].nunique().sort_values(ascending=False, kind="stable")
        if not distinct.any():
            raise InputError(
                f"{name} has no ID column, so its students cannot be found among the outcomes. "
                "Make it from a table with IDs, by a model that was fitted with `id=`."
            )
        ids = list(distinct.index[distinct > distinct.max() / 2])
        attrs = getattr(data, "attrs", {})
        outcome, when = attrs.get("outcome"), stated_in(attrs.get("findings", []), DAY_NOTE)
        return cls(name, layout.kind, table, layout.labels, ids, layout.classes, outcome, when)

    def numbers(self, column: str) -> Floats:
        """A column of results, which must be whole."""
        values = pd.to_numeric(self.table[column], errors="coerce").astype(float).to_numpy()
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            raise InputError(
                f"In {self.name}, {column!r} is not a number in data row {bad[0] + 1}; mend or "
                "remove that row."
            )
        return np.asarray(values)

    def probabilities(self, column: str) -> Floats:
        """As shares, also if staff have shown them as percentages."""
        values = self.numbers(column)
        return values / 100 if values.max(initial=0) > 1 else values


@dataclass(frozen=True)
class Match:
    """`rows` of an earlier result, and for each its row in the outcomes.

    `others` are the outcomes' rows of the same courses and cohorts who are not in the result.
    """

    rows: NDArray[np.intp]
    outcome_rows: NDArray[np.intp]
    others: NDArray[np.intp]
    findings: list[Finding]


def match_outcomes(
    earlier: Earlier, outcomes: pd.DataFrame, y: pd.Series, id_column: str | None
) -> Match:
    """`y` has the target for each row of `outcomes`, which may be missing."""
    outcomes, keys = _with_keys(earlier, outcomes.drop(columns=y.name), id_column)
    ours, theirs = _student_keys(earlier.table, outcomes, keys)
    in_cohort, findings = _own_cohort(outcomes.drop(columns=keys), ours, theirs)
    theirs = np.where(in_cohort, theirs, NO_KEY)
    known = y.notna().to_numpy() & (theirs != NO_KEY)
    wanted = np.isin(theirs, ours) & (theirs != NO_KEY)
    # A course that is not over yet is as much a second candidate as one with another result.
    differing = y[wanted].groupby(theirs[wanted]).nunique(dropna=False) > 1
    if differing.any():
        raise _ambiguous(earlier, outcomes[np.isin(theirs, differing.index[differing])], keys)
    first = np.flatnonzero(known & ~(pd.Series(theirs).duplicated().to_numpy() & wanted))
    found = pd.Series(first[wanted[first]], theirs[first[wanted[first]]]).reindex(ours).to_numpy()
    rows = np.flatnonzero(~np.isnan(found))
    if not len(rows) and wanted.any():
        raise InputError(
            f"No student of {earlier.name} has an outcome yet in {y.name!r}. Evaluate it once "
            "their results are known."
        )
    if not len(rows):
        raise InputError(
            f"No student of {earlier.name} has an outcome, going by {listed(keys)}: it has "
            f"{_example(earlier.table, keys)}, and the outcomes have {_example(outcomes, keys)}. "
            "Give the outcomes of the same students, and name their ID column in `id=`."
        )
    others = first[~wanted[first] & _same_intake(earlier, outcomes, keys)[first]]
    findings += _unmatched(earlier, len(rows))
    return Match(rows, found[rows].astype(np.intp), others, findings)


def _with_keys(
    earlier: Earlier, outcomes: pd.DataFrame, id_column: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """The outcomes under the result's names, and the columns that identify a row in both."""
    outcomes = outcomes.rename(columns=matching_columns(earlier.labels, outcomes.columns))
    if id_column is not None:
        own_id = column_like(id_column, earlier.labels) or earlier.ids[0]
        outcomes = outcomes.assign(**{own_id: outcomes[find_column(id_column, outcomes, "id")]})
    elif found := [name for name in earlier.ids if name in outcomes.columns]:
        own_id = found[0]
    else:
        raise InputError(
            f"The outcomes have no column {earlier.ids[0]!r}, the ID of {earlier.name}. Name "
            f"theirs in `id=`, from {listed(outcomes.columns, 40)}."
        )
    for table in (earlier.table, outcomes):
        refuse_cut_ids(table[own_id])
    shared = [name for name in earlier.labels if name in outcomes.columns and name != own_id]
    # A result is about one course. A tutor or a name may have changed since, and only breaks ties.
    keys = [own_id, *courses_among(shared)]
    cohorts = [name for name in shared if holds_cohorts(outcomes[name])]
    candidates = [*cohorts, *named_as_groups(shared), *shared]
    return outcomes, telling_apart([earlier.table, outcomes], keys, candidates)


def _student_keys(
    result: pd.DataFrame, outcomes: pd.DataFrame, keys: list[str]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """As `shared_keys`, but a tutor or class counts only for students who have several rows."""
    groups = set(named_as_groups(keys[1:])) - set(courses_among(keys))
    full = shared_keys(result, outcomes, keys)
    if not groups:
        return full
    plain = shared_keys(result, outcomes, [name for name in keys if name not in groups])
    tied = np.concatenate([side[pd.Index(side).duplicated() & (side != NO_KEY)] for side in plain])
    unused = np.concatenate(plain).max() + 1
    ours, theirs = (
        np.where(np.isin(short, tied), unused + long, short)
        for short, long in zip(plain, full, strict=True)
    )
    return ours, theirs


def _own_cohort(
    outcomes: pd.DataFrame, ours: NDArray[np.intp], theirs: NDArray[np.intp]
) -> tuple[NDArray[np.bool_], list[Finding]]:
    """Outcomes often cover many years. The result is about the one that has all its students."""
    inside, findings = np.ones(len(outcomes), dtype=bool), []
    for name, cells in outcomes.items():
        matched = inside & np.isin(theirs, ours) & (theirs != NO_KEY)
        n_students = len(np.unique(theirs[matched]))
        # A few students may all be in one cohort by chance.
        if n_students < SMALLEST_GROUP or not holds_cohorts(cells):
            continue
        counts = pd.Series(theirs[matched]).groupby(cells.to_numpy()[matched]).nunique()
        if len(whole := counts.index[counts == n_students]) == 1:
            inside &= cells.isin(whole).to_numpy()
            text = (
                f"Where all of a file's students have {name} = {category_text(whole[0])}, it is "
                "scored against those rows of the outcomes only."
            )
            findings.append(Finding("cohort", text, (str(name),)))
    return inside, findings


def _same_intake(earlier: Earlier, outcomes: pd.DataFrame, keys: list[str]) -> NDArray[np.bool_]:
    """The outcomes' rows that the result was drawn from, as far as its own columns show."""
    same = np.ones(len(outcomes), dtype=bool)
    for name in set(earlier.labels) - {keys[0]}:
        # A short list may lack a course by chance, but one with a single cohort was made for it.
        single = earlier.table[name].nunique() == 1 < len(earlier.table)
        if name in outcomes.columns and (single or (name in keys and not named_as_groups([name]))):
            same &= np.isin(*shared_keys(outcomes, earlier.table, [name]))
    return same


def _ambiguous(earlier: Earlier, rows: pd.DataFrame, keys: list[str]) -> InputError:
    varies = rows.groupby(keys, dropna=False, observed=True).nunique().gt(1).mean()
    telling = list(varies[varies > 0].sort_values(ascending=False, kind="stable").index[:3])
    remedy = "Leave one row for each."
    if telling:
        remedy = (
            f"Their rows differ in {listed(telling)}: keep only the rows that {earlier.name} was "
            "made for, or make it with the course and cohort in `include=`."
        )
    return InputError(
        f"Going by {listed(keys)}, the outcomes have more than one result for "
        f"{counted(len(rows.drop_duplicates(keys)), 'student')} of {earlier.name}, such as "
        f"{_example(rows, keys)}. {remedy}"
    )


def _unmatched(earlier: Earlier, n_matched: int) -> list[Finding]:
    if not (count := len(earlier.table) - n_matched):
        return []
    text = (
        f"{earlier.name}: left out {counted(count, 'row')} of {len(earlier.table):,} for lack of "
        "an outcome. If those are students who left, give them one."
    )
    return [Finding("no_outcome", text, warning=count > _MANY_UNMATCHED * len(earlier.table))]


def _example(table: pd.DataFrame, keys: list[str]) -> str:
    return repr(" ".join(map(category_text, table[keys].iloc[0]))) if len(table) else "no row"
