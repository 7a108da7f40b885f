"""The days that the records cover, and which courses were running on a date."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from edutree.checks.findings import Finding
from edutree.errors import InputError
from edutree.records.event_log import EventLog
from edutree.records.figures import SMALLEST_CLASS
from edutree.records.roster import Floats, Mask, Roster, Rows
from edutree.records.times import date_text, day_since_epoch
from edutree.wording import counted, listed

# Weeks may pass between pieces of work, or in a holiday. After longer, the records have ended.
_LONGEST_SILENCE = 42
# A list is made weekly, so records that end earlier than this may be an old export.
_STALE_AFTER = 7


class Span:
    """From the `first` day with an event to the `last`, for the roster's rows in `among`."""

    def __init__(self, roster: Roster, logs: Sequence[EventLog], among: Mask) -> None:
        self._roster, self._logs, self._among = roster, logs, among
        self.first = int(min(0, *(log.first_day[among].min() for log in logs)))
        self.last = int(max(0, *(log.last_day[among].max() for log in logs)))

    def checked(self, day: Any) -> int:
        """`day`, if it is one of which the records can speak."""
        if isinstance(day, bool) or not isinstance(day, Integral):
            raise InputError(
                f"{day!r} is not a day. For `day=` give a whole number of days from the start of "
                "a course; a date goes in `date=`."
            )
        if not self.first <= int(day) <= self.last + _LONGEST_SILENCE:
            raise InputError(
                f"Day {day} is outside the records, which run from day {self.first} to day "
                f"{self.last}. Choose a day among those, or export newer records."
            )
        return int(day)

    def running_on(self, date: Any) -> tuple[dict[int, Rows], list[Finding]]:
        """Who was enrolled on a date in a course that was running, by their course's day."""
        roster = self._roster
        if (today := day_since_epoch(date)) is None:
            raise InputError(f"{date!r} is not a date; write `date=` like 2024-10-28.")
        if not roster.has_start:
            raise InputError(
                "`date=` needs to know when each course began. Add 'start' to [students], or give "
                "`day=`."
            )
        days = today - roster.start
        # A course has ended when no course that began with it has had an event for a long time.
        together = np.unique(roster.start, return_inverse=True)[1]
        last = np.maximum(_most(np.max([log.last_day for log in self._logs], axis=0), together), 0)
        running = (days >= 0) & (days <= last + _LONGEST_SILENCE)
        rows = np.flatnonzero(self._among & running & roster.enrolled(days))
        if not len(rows):
            start = roster.start[self._among]
            raise InputError(
                f"{date_text(today)} is outside the records: no student was on a running course. "
                f"The courses began from {date_text(start.min())} to "
                f"{date_text(start.max())}, and the last event was on "
                f"{date_text((start + last[self._among]).max())}."
            )
        findings = []
        if others := int((self._among & ~running).sum()):
            text = (
                f"Left out {counted(others, 'student')} whose course had ended or not begun on "
                f"{date_text(today)}."
            )
            findings.append(Finding("not_running", text))
        return {int(day): rows[days[rows] == day] for day in np.unique(days[rows])}, findings

    def stale_tables(self, rows: Rows, days: Rows) -> list[Finding]:
        """Warn of each table that seems to have been exported well before these students' day."""
        remedy = "Check the day, and that the export is up to date."
        return self._silent_tables(rows, days, _STALE_AFTER, remedy)

    def lacking_tables(self, rows: Rows, days: Rows) -> list[Finding]:
        """Warn of each table that has nothing for some past classes, or nothing near the day."""
        remedy = "Check that it covers them, and that their course was still running."
        return self._silent_tables(rows, days, _LONGEST_SILENCE, remedy)

    def _silent_tables(self, rows: Rows, days: Rows, allowed: int, remedy: str) -> list[Finding]:
        classes = self._roster.classes[rows]
        # A small class may well be silent for a while, so small classes are judged together.
        is_large = np.bincount(classes)[classes] >= SMALLEST_CLASS
        groups = np.where(is_large, classes + 1, 0)
        findings = []
        for log in self._logs:
            silence = -_most(log.last_day[rows] - days, groups)
            # Between deadlines, silence is to be expected.
            silent = silence > allowed + self._since_deadline(log, rows, days, groups)
            if silent.any():
                shortest = silence[silent].min()
                since = f"in the {shortest:.0f} days before day {days[silent].max()}"
                names = listed(self._roster.class_names(rows[silent & is_large]), 4, quoted=False)
                text = (
                    f"{log.table} has no event {since if np.isfinite(shortest) else 'at all'} for "
                    f"{names or counted(int(silent.sum()), 'student')}. {remedy}"
                )
                findings.append(Finding("stale", text, warning=True))
        return findings

    def _since_deadline(self, log: EventLog, rows: Rows, days: Rows, groups: Rows) -> Floats:
        """The days since each group's last deadline. A table without deadlines is always due."""
        if log.schedule is None or not log.settings.due:
            return np.zeros(len(rows))
        today, last_due = np.full(len(self._roster), -np.inf), np.full(len(self._roster), -np.inf)
        today[rows] = days
        owners, due = (log.schedule.work[name].to_numpy() for name in ("row", "due"))
        has_passed = due <= today[owners]
        np.maximum.at(last_due, owners[has_passed], due[has_passed])
        return -_most(last_due[rows] - days, groups)


def _most(values: Floats, groups: Rows) -> Floats:
    """For each row, the largest value in its group."""
    most = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(most, groups, values)
    return most[groups]
