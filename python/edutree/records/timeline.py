"""Taking snapshots of some of the students, in one pass over the events."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from edutree.checks.findings import Finding
from edutree.errors import InputError
from edutree.records.event_log import EventLog
from edutree.records.figures import SMALLEST_CLASS, Figure
from edutree.records.replay import Replay
from edutree.records.roster import Mask, Roster, Rows
from edutree.records.snapshot import Kinds, Snapshot
from edutree.records.span import Span
from edutree.wording import counted


class Timeline:
    """The records of the roster's rows in `among`, who are compared with nobody else.

    A kind of event gets figures of its own once `fewest_for_kind` students have had it.
    """

    def __init__(
        self, roster: Roster, logs: Sequence[EventLog], among: Mask, fewest_for_kind: int = 1
    ) -> None:
        self._roster, self._logs, self._among = roster, logs, among
        self._fewest_for_kind = fewest_for_kind
        self.span = Span(roster, logs, among)

    def on_days(self, days: Iterable[int]) -> Iterator[Snapshot]:
        """Each day's snapshot, earliest first."""
        days = sorted({self.span.checked(day) for day in days})
        replays = self._replays()
        return (self._take(replays, {day: self._enrolled(day)}, None, []) for day in days)

    def on(self, day: int | None, date: Any, kinds: Kinds | None = None) -> Snapshot:
        """The snapshot of a day or a date. `kinds` names those to count in each table."""
        if (day is None) == (date is None):
            raise InputError(
                "Say when: give either `day=`, counted from the start of a course, or `date=`."
            )
        findings: list[Finding] = []
        if date is None:
            day = self.span.checked(day)
            rows_by_day = {day: self._enrolled(day)}
        else:
            rows_by_day, findings = self.span.running_on(date)
        if kinds is None and len(rows_by_day) > 1:
            kinds = self._kinds_of_all(rows_by_day)
        return self._take(self._replays(), rows_by_day, kinds, findings)

    def _replays(self) -> list[Replay]:
        return [Replay(log, self._roster) for log in self._logs]

    def _enrolled(self, day: int) -> Rows:
        rows = np.flatnonzero(self._among & self._roster.enrolled(day))
        if not len(rows):
            raise InputError(f"No student of {self._roster.name} was enrolled on day {day}.")
        return rows

    def _kinds_of_all(self, rows_by_day: Mapping[int, Rows]) -> Kinds:
        """The kinds to count, where courses that began on different dates share one snapshot."""
        kinds = {}
        for log in self._logs:
            replay, seen = Replay(log, self._roster), set()
            for day, rows in rows_by_day.items() if log.kinds else []:
                replay.advance(day)
                seen.update(replay.kinds(rows, self._fewest_for_kind))
            kinds[log.name] = sorted(seen)
        return kinds

    def _take(
        self,
        replays: Sequence[Replay],
        rows_by_day: Mapping[int, Rows],
        kinds: Kinds | None,
        findings: list[Finding],
    ) -> Snapshot:
        counted_kinds: Kinds = {}
        parts: list[list[Figure]] = []
        for day, rows in rows_by_day.items():
            parts.append([])
            for log, replay in zip(self._logs, replays, strict=True):
                replay.advance(day)
                counted_kinds[log.name] = (
                    replay.kinds(rows, self._fewest_for_kind)
                    if kinds is None
                    else kinds.get(log.name, [])
                )
                parts[-1] += replay.figures(rows, counted_kinds[log.name])
        rows = np.concatenate(list(rows_by_day.values()))
        days = np.repeat(list(rows_by_day), [len(part) for part in rows_by_day.values()])
        figures = [Figure.joined(same) for same in zip(*parts, strict=True)]
        snapshot = Snapshot(self._roster, rows, days, figures, counted_kinds, list(findings))
        if small := int(snapshot.classmates.in_small_class.sum()):
            text = (
                f"In classes of under {SMALLEST_CLASS}, {counted(small, 'student')} were compared "
                "with their whole cohort."
            )
            snapshot.findings.append(Finding("small_class", text))
        return snapshot
