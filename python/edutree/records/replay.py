"""Going through the records day by day.

This is why nothing can leak: a day's figures are taken before any later event has been read.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

from edutree.records.activity import Activity, Amounts
from edutree.records.coursework import WEIGHT_MISSED, Coursework
from edutree.records.event_log import EventLog
from edutree.records.figures import HOW_MUCH, HOW_PROMPTLY, Figure
from edutree.records.roster import Roster, Rows


class Replay:
    """What one table of events had shown by the end of a day. The day only moves forward."""

    def __init__(self, log: EventLog, roster: Roster) -> None:
        self._log = log
        self._day = -math.inf
        self._activity = Activity(log, roster)
        self._amounts = [Amounts(log, number, len(roster)) for number in range(len(log.values))]
        self._coursework = Coursework(log, roster) if log.settings.item else None

    def advance(self, until: int) -> None:
        """Read the events and values that became known up to the end of that day."""
        for day, events in self._log.events.between(self._day, until):
            self._activity.add(day, events)
            if self._coursework:
                self._coursework.hand_in(events)
        for day, events in self._log.amounts.between(self._day, until) if self._amounts else []:
            for amounts in self._amounts:
                amounts.add(events)
            if self._coursework:
                self._coursework.mark(day, events)
        self._day = until

    def kinds(self, rows: Rows, fewest: int) -> list[str]:
        """The commonest kinds of event that at least `fewest` of these students have had."""
        return self._activity.commonest_kinds(rows, fewest)

    def figures(self, rows: Rows, kinds: Collection[str]) -> list[Figure]:
        """The figures of these students, with those by kind for `kinds`."""
        day, codes = int(self._day), {kind: self._log.kinds.get(kind, -1) for kind in kinds}
        topics: list[tuple[str, Iterable[Figure]]] = []
        if self._coursework:
            topics += self._coursework.figures(day, rows)
        topics.append((HOW_MUCH, self._activity.figures(day, rows)))
        topics.append((HOW_MUCH, self._activity.figures_by_kind(rows, codes)))
        for name, amounts in zip(self._log.values, self._amounts, strict=True):
            topics.append((name, [] if self._coursework else amounts.figures(rows)))
            topics.append((name, amounts.figures_by_kind(rows, codes)))
        table = self._log.name
        return [
            replace(
                figure,
                name=f"{table}: {figure.name}",
                topic=f"{table}: {topic if figure.quoted else HOW_MUCH}",
                counted=topic in (HOW_MUCH, HOW_PROMPTLY) and figure.name != WEIGHT_MISSED,
            )
            for topic, figures in topics
            for figure in figures
        ]
