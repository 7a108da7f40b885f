"""`Records`: a roster and tables of events, which can be seen as they stood on any day."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from edutree.checks.findings import Finding, warn
from edutree.errors import InputError
from edutree.records.description import Events, read_description
from edutree.records.event_log import EventLog
from edutree.records.outcomes import Progress, outcome_columns
from edutree.records.roster import Roster
from edutree.records.snapshot import Shown, Snapshot
from edutree.records.sources import find_described
from edutree.records.timeline import Timeline
from edutree.wording import as_list, counted, find_column


class Records:
    """A school's raw tables: who its students are, and what happened to them when.

    Each table is a pandas or polars frame, or the path of a file. `Records.from_file` takes the
    same settings from a TOML file. `findings` says what was joined and what did not match.

    Parameters
    ----------
    students
        A row for each student on each run of a course.
    events
        Each table of events, under the name that its figures will carry.
    id, course, cohort
        The columns that identify a row. Classmates share the course and the cohort.
    join
        Tables of further columns, matched on the names that they share with `students`.
    joined, left
        The columns with the day or date on which a student joined, and left.
    start
        Day 0: a date, or a column of dates. It is needed where times are dates.
    outcomes
        Columns that are only known at the end. None of them is ever a predictor.
    categorical
        The roster's columns whose numbers are codes, not amounts.
    """

    def __init__(
        self,
        students: Any,
        events: Mapping[str, Events],
        *,
        id: str,
        course: str | None = None,
        cohort: str | None = None,
        join: Any = (),
        joined: str | None = None,
        left: str | None = None,
        start: Any = None,
        outcomes: str | Sequence[str] = (),
        categorical: str | Sequence[str] = (),
    ) -> None:
        if not isinstance(events, Mapping) or not all(
            isinstance(e, Events) for e in events.values()
        ):
            raise InputError(
                'Give the events by name, as in {"marks": edutree.Events(marks, time="date")}.'
            )
        if not events:
            raise InputError(
                "The records have no table of events. Add a section such as [events.marks], with "
                "'file' and 'time'."
            )
        roles = {"id": id, "course": course, "cohort": cohort, "joined": joined, "left": left}
        joins = join if isinstance(join, list | tuple) else [join]
        self.roster = Roster(students, joins, roles, start, as_list(categorical))
        columns = list(self.roster.table.columns)
        self.outcomes = [
            find_described(name, columns, self.roster.name, "'outcomes' in [students]")
            for name in as_list(outcomes)
        ]
        self.logs = [EventLog(str(name), table, self.roster) for name, table in events.items()]
        self._timeline = Timeline(self.roster, self.logs, np.ones(len(self.roster), dtype=bool))
        self.findings: list[Finding] = [
            *self.roster.findings,
            *(finding for log in self.logs for finding in log.findings),
        ]
        warn(self.findings)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], *, n_jobs: int | None = None) -> Self:
        """The records that a TOML file describes. Its paths start from its own folder."""
        return cls(**read_description(path, n_jobs))

    def snapshot(
        self,
        day: int | None = None,
        *,
        date: Any = None,
        target: str | None = None,
        figures: Shown = "both",
    ) -> pd.DataFrame:
        """A row for each student enrolled on a day, from what was known by its end.

        Parameters
        ----------
        day, date
            Days from the start of each course; or a date, for the courses that were running then.
        target
            The outcome to learn. It stays in the frame, and the other outcome columns go.
        figures
            "own" gives each student's own figures, "relative" their percentiles in the class, and
            "both" gives both. Models learn best from the relative ones alone.
        """
        return self._frame(self._timeline.on(day, date), target, figures)

    def snapshots(
        self, days: Iterable[int], *, target: str | None = None, figures: Shown = "both"
    ) -> Iterator[pd.DataFrame]:
        """The `snapshot` of each day, earliest first, in one pass over the events."""
        snapshots = self._timeline.on_days(days)
        return (self._frame(snapshot, target, figures) for snapshot in snapshots)

    def final_outcomes(self, target: str) -> pd.DataFrame:
        """The roster with the finished classes' outcomes, against which to `evaluate` lists.

        In a running class only those who left have an outcome, which would flatter any list.
        """
        target = find_column(target, self.roster.table.columns, "target")
        finished = ~Progress.of(self.roster, target).running
        if not finished.any():
            raise InputError(f"No class has finished: {target!r} is empty for most of each.")
        table = self.roster.table
        return table.assign(**{target: table[target].where(finished)})

    def _frame(self, snapshot: Snapshot, target: str | None, shown: Shown) -> pd.DataFrame:
        hidden, findings = self.outcomes, list(snapshot.findings)
        if target is not None:
            target = find_column(target, self.roster.table.columns, "target")
            hidden, remarks = outcome_columns(self.roster, target, self.outcomes)
            findings += remarks
        frame = snapshot.frame(shown, hidden)
        frame.attrs["findings"] = findings
        warn(findings)
        return frame

    def __repr__(self) -> str:
        tables = ", ".join(f"{log.n_used:,} {log.name}" for log in self.logs)
        return f"<Records of {counted(len(self.roster), 'student')}: {tables}>"
