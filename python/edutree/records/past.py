"""The finished students on chosen days, as tables that `fit` can learn from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.roles import NONE
from edutree.encoding import category_text
from edutree.errors import InputError
from edutree.records.outcomes import Progress, outcome_columns
from edutree.records.records import Records
from edutree.records.snapshot import DAY, Kinds, Shown, Snapshot
from edutree.records.timeline import Timeline
from edutree.wording import as_list, column_like, counted, find_column, listed

_COLUMN_ROLES = ("columns", "drop", "keep", "audit")


@dataclass(frozen=True)
class PastTable:
    """One day's `frame`, and the keywords with which `fit` should take it."""

    day: int
    frame: pd.DataFrame
    keywords: dict[str, Any]


class Past:
    """`tables` has one for each day. `keywords` are the user's, as for `fit`."""

    def __init__(
        self,
        records: Records,
        target: str,
        days: Any,
        figures: Shown,
        keywords: Mapping[str, Any],
    ) -> None:
        self._roster = roster = records.roster
        self._figures, self._keywords = figures, dict(keywords)
        self.target = find_column(target, roster.table.columns, "target")
        self.per: str | None = keywords.get("per") or roster.names.get("course")
        if not (days := as_list(days)):
            raise InputError(
                "Records need `day=`: the days from the start of a course on which you will want "
                "a list, such as `day=[28, 56, 84]`."
            )
        if keywords.get("id") not in (None, roster.names["id"]):
            raise InputError("The records name their ID column in [students]; leave out `id=`.")
        wanted = [*as_list(keywords.get("keep")), *as_list(keywords.get("columns"))]
        kept = [column_like(name, roster.table.columns) or name for name in wanted]
        self._hidden, hidden_findings = outcome_columns(roster, self.target, records.outcomes, kept)
        self._progress = progress = Progress.of(roster, self.target)
        if not progress.past.any():
            raise InputError(
                f"No class has finished: {self.target!r} is empty for most students of each. Add "
                "the records of earlier cohorts, with their outcomes."
            )
        # A model file names its kinds of event, and may name nothing that few students have.
        timeline = Timeline(roster, records.logs, ~progress.running, SMALLEST_GROUP)
        self._snapshots = list(timeline.on_days(days))
        last = self._snapshots[-1]
        self.findings = [
            *self._present_findings(),
            *hidden_findings,
            *self._snapshots[0].findings,
            *timeline.span.lacking_tables(last.rows, last.days),
        ]

    @property
    def days(self) -> list[int]:
        return [int(snapshot.days[0]) for snapshot in self._snapshots]

    @property
    def kinds(self) -> Kinds:
        """The kinds of event that are counted on any day."""
        each = [snapshot.kinds for snapshot in self._snapshots]
        return {table: sorted({k for kinds in each for k in kinds[table]}) for table in each[0]}

    def tables(self) -> Iterator[PastTable]:
        """Each day's table, earliest first."""
        for day, snapshot in zip(self.days, self._snapshots, strict=True):
            yield self._table(day, snapshot)

    def _table(self, day: int, snapshot: Snapshot) -> PastTable:
        frame = snapshot.frame(self._figures, self._hidden).drop(columns=DAY)
        names, given = self._roster.names, self._keywords
        roles = {role: self._in_frame(given.get(role), frame) for role in _COLUMN_ROLES}
        named = {given.get("baseline"), *chain.from_iterable(roles.values())}
        figures = [name for name in snapshot.columns(self._figures) if name not in named]
        # Such as the work missed before any is due. They are not the user's, and need no note.
        empty = [name for name in figures if frame[name].nunique(dropna=False) == 1]
        if not roles["columns"]:
            # Figures cannot leak and are no codes, so the checks have nothing to say of them.
            roles["keep"] += [name for name in figures if name not in empty]
        codes = [*as_list(given.get("categorical")), *self._roster.categorical]
        roles["categorical"] = self._in_frame([*codes, *as_list(names.get("course"))], frame)
        keywords = given | roles | {"id": names["id"], "per": self.per}
        return PastTable(day, frame.drop(columns=empty), keywords | self._cohort(snapshot, frame))

    def _in_frame(self, given: Any, frame: pd.DataFrame) -> list[str]:
        """The columns meant. A figure's plain name stands for its percentile too.

        What is in no table of this day is passed over: a kind of event that only came later, or a
        column that is left out already. A name that means nothing stays, for `fit` to refuse.
        """
        figures = [figure for snapshot in self._snapshots for figure in snapshot.figures]
        meanings = {name: [name] for name in [*self._roster.table, *(f.predictor for f in figures)]}
        meanings |= {figure.name: [figure.name, figure.predictor] for figure in figures}
        found = []
        for name in as_list(given):
            known = name if name in meanings else column_like(name, meanings)
            found += [name] if known is None else [c for c in meanings[known] if c in frame]
        return found

    def _cohort(self, snapshot: Snapshot, frame: pd.DataFrame) -> dict[str, Any]:
        """Test on the latest finished cohort, if there is an earlier one to learn from."""
        roster, name = self._roster, self._roster.names.get("cohort")
        if name is None or self._keywords.get("cohort") not in (None, name):
            return {}
        has_outcome = self._progress.has_outcome[snapshot.rows]
        cohorts = frame[name][has_outcome]
        if cohorts.nunique() < 2:
            return {"cohort": NONE}
        starts = pd.Series(roster.start[snapshot.rows])[has_outcome].groupby(cohorts).min()
        if self._keywords.get("latest") is None and (starts == starts.max()).sum() == 1:
            return {"cohort": name, "latest": category_text(starts.idxmax())}
        return {"cohort": name}

    def _present_findings(self) -> list[Finding]:
        progress, roster = self._progress, self._roster
        if not (rows := np.flatnonzero(progress.running)).size:
            return []
        classes = listed(roster.class_names(rows), quoted=False)
        text = (
            f"Not learnt from or tested on: {counted(len(rows), 'student')} of the present "
            + (f"classes ({classes})" if classes else "cohort")
            + f", where {self.target!r} is not yet known."
        )
        return [Finding("present", text, (self.target,))]
