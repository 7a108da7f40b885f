"""The students whose outcome is not yet known, as a table that a fitted model can judge."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import pandas as pd

from edutree.checks.findings import Finding
from edutree.errors import InputError
from edutree.prediction.list_notes import DAY_NOTE
from edutree.prediction.new_students import Classmates
from edutree.records.coursework import WORK_DUE
from edutree.records.outcomes import Progress
from edutree.records.records import Records
from edutree.records.roster import Mask, Roster
from edutree.records.snapshot import DAY, Kinds
from edutree.records.timeline import Timeline
from edutree.records.times import day_since_epoch
from edutree.wording import as_list, column_like, counted, listed, matching_columns


class Present:
    """`table` has their own figures and percentiles on a day or date, and `days` each one's day.

    `kinds` has an entry for each table of events that the model learnt from.
    """

    def __init__(
        self, records: Records, target: str, kinds: Kinds, day: int | None, date: Any
    ) -> None:
        if not isinstance(records, Records):
            raise InputError(
                "This model was fitted on records, so it needs the present ones, as "
                "`edutree.Records`, and not a single table."
            )
        if lacking := kinds.keys() - {log.name for log in records.logs}:
            raise InputError(
                f"The model learnt from [events.{min(lacking)}], which these records lack. Add "
                "that section, or fit the model again without it."
            )
        self._roster = roster = records.roster
        target = column_like(target, roster.table.columns) or target
        progress = Progress.of(roster, target)
        if not progress.present.any():
            raise InputError(
                f"There are no present students: everyone in {roster.name} has a value in "
                f"{target!r}. Add this year's students, and leave that column empty for them."
            )
        logs = [log for log in records.logs if log.name in kinds]
        timeline = Timeline(roster, logs, progress.with_classmates)
        snapshot = timeline.on(day, date, kinds)
        waiting = progress.present[snapshot.rows]
        if not waiting.any():
            raise InputError(f"Everyone who was enrolled then has a value in {target!r} by now.")
        frame = snapshot.frame("both", [target, *records.outcomes])
        self.table: pd.DataFrame = frame[waiting].reset_index(drop=True)
        self.days: pd.Series = self.table[DAY]
        self._figures = snapshot.figures
        days = listed(sorted(self.days.unique()), quoted=False)
        when = f"day {days}" if date is None else f"{date} (day {days})"
        self.findings = [
            Finding("day", DAY_NOTE.format(when)),
            *snapshot.findings,
            *timeline.span.stale_tables(snapshot.rows, snapshot.days),
        ]
        if known := int((~waiting).sum()):
            text = (
                f"Left out {counted(known, 'student')} who had not left by then, but whose "
                f"{target!r} is known by now."
            )
            self.findings.append(Finding("already_known", text, (target,)))
        if unused := [log.table for log in records.logs if log.name not in kinds]:
            text = f"The model was fitted without {listed(unused, quoted=False)}, and ignores that."
            self.findings.append(Finding("unused_table", text))

    def require(self, predictors: Collection[str]) -> None:
        """Refuse records that do not give all of a model's predictors."""
        columns = self.table.columns
        given = {*columns, *matching_columns(predictors, columns).values()}
        if lacking := [name for name in predictors if name not in given]:
            raise InputError(
                f"The records do not give {listed(lacking, 4)}, which the model needs. Describe "
                f"them as when it was fitted, with the same columns in {self._roster.name} and "
                "the same keys for each table of events."
            )

    def classmates(self, on_fitted_days: bool) -> Classmates:
        """How the models should read `table`."""
        own: dict[str, str] = {}
        topics: dict[str, list[str]] = defaultdict(list)
        unchecked: set[str] = set()
        for figure in self._figures:
            names = dict.fromkeys([figure.predictor, figure.name], figure.name)
            own |= names if figure.quoted else {}
            topics[figure.topic] += names
            # Percentiles only move with their ties, and counts grow from one day to the next.
            if not on_fitted_days or figure.name.endswith(f": {WORK_DUE}"):
                unchecked.update(names)
            elif figure.ranked:
                unchecked.add(figure.predictor)
        counts = {figure.name for figure in self._figures if figure.counted}
        columns = self._roster.key_columns[1:]
        return Classmates(columns, own, list(topics.values()), unchecked, counts=counts)

    def including_day(self, include: Any) -> list[str]:
        """The columns to copy to a result: the user's, after the day if that differs by row."""
        return [DAY] * (self.days.nunique() > 1) + as_list(include)


def enrolled_on(roster: Roster, when: str) -> Mask | None:
    """Who was enrolled at a time as `Present` words it, or None if the roster cannot tell."""
    if "left" not in roster.names:
        return None
    if day := re.fullmatch(r"day (-?\d+)", when):
        return roster.enrolled(int(day[1]))
    date = day_since_epoch(when.partition(" (day ")[0])
    return roster.enrolled(date - roster.start) if date is not None and roster.has_start else None
