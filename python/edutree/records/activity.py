"""Running figures that any table of events gives: how much, how lately, how regularly."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from edutree.records.event_log import MOST_KINDS_SHOWN, EventLog
from edutree.records.figures import Figure, rounded
from edutree.records.roster import Floats, Roster, Rows

_WEEK, _FORTNIGHT, _FOUR_WEEKS = 7, 14, 28


class Activity:
    """Counts of one table's events. Give `add` each day in turn."""

    def __init__(self, log: EventLog, roster: Roster) -> None:
        self._log = log
        self._count, self._active_days, self._active_weeks, self._longest_break = np.zeros(
            (4, len(roster))
        )
        self._last_day = np.full(len(roster), -np.inf)
        # Nobody was expected before the course began, or before they joined it.
        self._eve = np.fmax(roster.joined, 0) - 1
        self._recent: dict[int, tuple[Rows, Rows]] = {}
        self._by_kind = np.zeros((len(log.kinds), len(roster)), dtype=np.uint32)

    def add(self, day: int, events: pl.DataFrame) -> None:
        rows = events["row"].to_numpy().astype(np.intp)
        if self._log.kinds:
            cells = events["kind"].to_numpy().astype(np.intp) * len(self._count) + rows
            np.add.at(self._by_kind.reshape(-1), cells, np.uint32(1))
        counts = np.bincount(rows)
        rows = np.flatnonzero(counts)
        counts, last = counts[rows], self._last_day[rows]
        self._count[rows] += counts
        self._active_days[rows] += 1
        self._active_weeks[rows] += last < day - day % _WEEK
        pause = day - np.maximum(last, self._eve[rows]) - 1
        self._longest_break[rows] = np.maximum(self._longest_break[rows], pause)
        self._last_day[rows] = day
        self._recent = {past: v for past, v in self._recent.items() if past > day - _FOUR_WEEKS}
        self._recent[day] = rows, counts

    def figures(self, day: int, rows: Rows) -> Iterator[Figure]:
        week, fortnight, four_weeks = (n[rows] for n in self._in_windows(day))
        last = self._last_day[rows]
        quiet = np.maximum(day - np.maximum(last, self._eve[rows]), 0)
        yield Figure("number so far", self._count[rows])
        yield Figure(f"number in the last {_WEEK} days", week)
        yield Figure(f"number in the last {_FOUR_WEEKS} days", four_weeks)
        yield Figure("change from the fortnight before", fortnight - (four_weeks - fortnight))
        yield Figure("active days", self._active_days[rows])
        yield Figure("active weeks", self._active_weeks[rows])
        # A student with no event at all ranks as the longest away.
        since = day - last
        yield Figure("days since the last", np.where(np.isinf(since), np.nan, since), since)
        yield Figure("longest break in days", np.maximum(self._longest_break[rows], quiet))

    def commonest_kinds(self, rows: Rows, fewest: int) -> list[str]:
        """The kinds that most of these students have had so far, in order of their names."""
        counts = np.count_nonzero(self._by_kind.take(rows, axis=1), axis=1).tolist()
        pairs = zip(self._log.kinds, counts, strict=True)
        seen = sorted((-count, kind) for kind, count in pairs if count >= fewest)
        return sorted(kind for _, kind in seen[:MOST_KINDS_SHOWN])

    def figures_by_kind(self, rows: Rows, kinds: dict[str, int]) -> Iterator[Figure]:
        for kind, code in kinds.items():
            counts = self._by_kind[code, rows].astype(float) if code >= 0 else np.zeros(len(rows))
            yield Figure(f"number of '{kind}'", counts)

    def _in_windows(self, day: int) -> Iterator[Floats]:
        """Each student's events in the last week, fortnight and four weeks."""
        total, done = np.zeros(len(self._count)), 0
        for length in (_WEEK, _FORTNIGHT, _FOUR_WEEKS):
            for past in self._recent.keys() & range(day - length + 1, day - done + 1):
                rows, counts = self._recent[past]
                total[rows] += counts
            done = length
            yield total


class Amounts:
    """Totals, means and extremes of one column of values. Give `add` each day in turn."""

    def __init__(self, log: EventLog, number: int, n_students: int) -> None:
        self._name, self._column = log.values[number], log.value_columns[number]
        self._total, self._count = np.zeros((2, n_students))
        self._lowest, self._highest, self._last = (
            np.full(n_students, start) for start in (np.inf, -np.inf, np.nan)
        )
        self._total_by_kind, self._count_by_kind = np.zeros((2, len(log.kinds), n_students))

    def add(self, events: pl.DataFrame) -> None:
        events = events.drop_nulls(self._column)
        rows, values = events["row"].to_numpy().astype(np.intp), events[self._column].to_numpy()
        total, count = (np.bincount(rows, v, len(self._total)) for v in (values, None))
        self._total += total
        self._count += count
        np.minimum.at(self._lowest, rows, values)
        np.maximum.at(self._highest, rows, values)
        # The mean of the day, so that the order of a file's rows does not matter.
        np.divide(total, count, out=self._last, where=count > 0)
        if len(self._total_by_kind):
            cells = events["kind"].to_numpy().astype(np.intp) * len(self._total) + rows
            np.add.at(self._total_by_kind.reshape(-1), cells, values)
            np.add.at(self._count_by_kind.reshape(-1), cells, 1.0)

    def figures(self, rows: Rows) -> Iterator[Figure]:
        mean, last = _mean(self._total[rows], self._count[rows]), rounded(self._last[rows])
        yield Figure(f"mean {self._name}", mean)
        yield Figure(f"total {self._name}", rounded(self._total[rows]))
        for word, extreme in {"lowest": self._lowest, "highest": self._highest}.items():
            yield Figure(f"{word} {self._name}", np.where(np.isnan(mean), np.nan, extreme[rows]))
        yield Figure(f"last {self._name}", last)
        yield Figure(f"last {self._name} less the mean", rounded(last - mean))

    def figures_by_kind(self, rows: Rows, kinds: dict[str, int]) -> Iterator[Figure]:
        for kind, code in kinds.items():
            means = np.full(len(rows), np.nan)
            if code >= 0:
                means = _mean(self._total_by_kind[code, rows], self._count_by_kind[code, rows])
            yield Figure(f"mean {self._name} in '{kind}'", means)


def _mean(total: Floats, count: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return rounded(total / count)
