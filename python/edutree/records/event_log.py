"""One table of events, matched to the roster and filed under the day on which each became known."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from edutree.checks.findings import Finding
from edutree.errors import InputError
from edutree.records.description import Events
from edutree.records.matching import Matcher
from edutree.records.roster import Roster
from edutree.records.schedule import key_columns, read_schedule
from edutree.records.sources import EventSource, as_amounts, as_text
from edutree.records.times import needs_start, read_times
from edutree.tables import Kind
from edutree.wording import as_list, counted

# Every student has a running count for every kind.
_MOST_KINDS = 1000
# Rarer kinds would add many columns that are nearly all zero.
MOST_KINDS_SHOWN = 20


class Diary:
    """Frames filed by day. They can only be read a day at a time, oldest first."""

    def __init__(self) -> None:
        self._days: defaultdict[int, list[pl.DataFrame]] = defaultdict(list)

    def file(self, frame: pl.DataFrame) -> None:
        """File each row under its `day`."""
        for (day,), rows in frame.partition_by("day", as_dict=True, include_key=False).items():
            self._days[day].append(rows)

    def between(self, after: float, until: int) -> Iterator[tuple[int, pl.DataFrame]]:
        """Each day in that span on which something was filed, with its rows."""
        for day in sorted(day for day in self._days if after < day <= until):
            yield day, pl.concat(self._days[day])


class EventLog:
    """`events` has each event's `row`, and its `kind`, `item` and `handed_in` day where they apply.

    `amounts` has the same with the values, as `value 0` and so on. A value may be known later
    than its event; where none is, the two diaries are one.
    """

    def __init__(self, name: str, settings: Events, roster: Roster) -> None:
        section = f"[events.{name}]"
        settings.check(section)
        self.name, self.settings, self._roster = name, settings, roster
        id_column = settings.id or roster.names["id"]
        types: dict[str, Kind] = {id_column: "text"}
        types |= {column: "category" for column in (settings.kind, settings.item) if column}
        types |= dict.fromkeys(as_list(settings.values), "number")
        wanted = [*types, *roster.key_columns, settings.time, *as_list(settings.known)]
        source = EventSource(settings.table, f"the table of {section}", types, wanted)
        self.table = source.name
        given = {"time": settings.time, "kind": settings.kind, "known": settings.known}
        self._columns = {key: source.find(n, key, section) for key, n in given.items() if n}
        # Figures keep the names in the description, however an export spells its columns.
        self._values = {source.find(v, "values", section): v for v in as_list(settings.values)}
        self.values = list(self._values.values())
        self._keys = {"id": source.find(id_column, "id", section)}
        self._keys |= key_columns(source, roster, id_column)
        if settings.item:
            self._keys["item"] = source.find(settings.item, "item", section)
        self.schedule = (
            None if settings.schedule is None else read_schedule(settings, section, roster)
        )

        self.kinds: dict[str, int] = {}
        self.events = Diary()
        self._is_delayed = bool(settings.delay or settings.known)
        self.amounts = Diary() if self._is_delayed and self.values else self.events
        self.first_day = np.full(len(roster), np.inf)
        self.last_day = np.full(len(roster), -np.inf)
        """For each student, the first and last days with an event."""
        self.n_rows = self._n_undated = self._n_never_known = 0
        matcher = Matcher(self.table, self._keys, roster, self.schedule)
        needed = [*self._keys.values(), *self._columns.values(), *self._values]
        for batch in source.batches(list(dict.fromkeys(needed))):
            self._file(batch, matcher)
        self.n_used = self.n_rows - self._n_undated - matcher.n_unmatched
        self.unknown_ids = matcher.unknown_ids
        self.findings = [
            *source.findings,
            *(self.schedule.findings if self.schedule else []),
            *self._own_findings(),
            *matcher.findings(),
        ]

    @property
    def value_columns(self) -> list[str]:
        return [f"value {number}" for number in range(len(self.values))]

    def _file(self, batch: pl.DataFrame, matcher: Matcher) -> None:
        times = {
            column: read_times(batch[self._columns[key]], self.table)
            for key, column in {"time": "day", "known": "known"}.items()
            if key in self._columns
        }
        for key, found in zip(("time", "known"), times.values(), strict=False):
            if found.are_dates and not self._roster.has_start:
                raise needs_start(self._columns[key], self.table)
        columns = {role: batch[name] for role, name in self._keys.items()}
        columns |= {column: found.days for column, found in times.items()}
        for column, name in zip(self.value_columns, self._values, strict=True):
            columns[column] = as_amounts(batch[name], self.table)
        if "kind" in self._columns:
            columns["kind"] = self._kind_codes(batch[self._columns["kind"]])
        events = pl.DataFrame(columns).drop_nulls("day")
        self.n_rows += len(batch)
        self._n_undated += len(batch) - len(events)
        dated = [column for column, found in times.items() if found.are_dates]
        events = matcher.match(events, dated="day" in dated)
        events = events.with_columns(pl.col(dated) - pl.col("start")).drop("start")
        spans = events.group_by("row").agg(first=pl.min("day"), last=pl.max("day"))
        rows = spans["row"].to_numpy()
        self.first_day[rows] = np.minimum(self.first_day[rows], spans["first"].to_numpy())
        self.last_day[rows] = np.maximum(self.last_day[rows], spans["last"].to_numpy())
        if "item" in events.columns:
            items = pl.col("item").cast(pl.Categorical)
            events = events.with_columns(items, handed_in=pl.col("day"))
        if not self._is_delayed:
            self.events.file(events)
            return
        if self.values:
            self.events.file(events.drop(*self.value_columns, "known", strict=False))
        if "known" in times:
            self._n_never_known += events["known"].null_count()
            known = events.drop_nulls("known").with_columns(day=pl.max_horizontal("day", "known"))
            self.amounts.file(known.drop("known"))
        else:
            self.amounts.file(events.with_columns(pl.col("day") + self.settings.delay))

    def _kind_codes(self, cells: pl.Series) -> pl.Series:
        distinct = cells.unique()
        texts = as_text(distinct).fill_null("no kind")
        codes = [self.kinds.setdefault(text, len(self.kinds)) for text in texts]
        if len(self.kinds) > _MOST_KINDS:
            raise InputError(
                f"{cells.name!r} in {self.table} has over {_MOST_KINDS:,} values, too many "
                "to count by. For 'kind', choose a broader column, such as the type of page."
            )
        return cells.replace_strict(distinct, codes, return_dtype=pl.UInt16)

    def _own_findings(self) -> list[Finding]:
        if self.n_rows and self._n_undated == self.n_rows:
            raise InputError(f"{self._columns['time']!r} in {self.table} is empty; fill it in.")
        findings = []
        if self._n_undated:
            text = (
                f"Left out {counted(self._n_undated, 'row')} of {self.table} with nothing in "
                f"{self._columns['time']!r}"
            )
            # A gradebook has such a row for each piece of work that was not handed in.
            expected = self.schedule is not None
            text += ": that work counts as not handed in." if expected else "."
            findings.append(Finding("no_time", text, warning=not expected))
        if self._n_never_known:
            text = (
                f"{self._columns['known']!r} is empty in {counted(self._n_never_known, 'row')} of "
                f"{self.table}, whose values count as not yet known."
            )
            findings.append(Finding("not_known", text))
        if len(self.kinds) > MOST_KINDS_SHOWN:
            text = (
                f"{self._columns['kind']!r} in {self.table} has {len(self.kinds):,} values. All "
                f"count in the totals, and the {MOST_KINDS_SHOWN} commonest get their own columns."
            )
            findings.append(Finding("many_kinds", text))
        return findings
