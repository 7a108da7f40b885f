"""Whose each event is: from its ID, course, cohort and piece of work to a row of the roster."""

from collections import Counter

import polars as pl

from edutree.checks.findings import Finding
from edutree.errors import InputError
from edutree.records.roster import Roster
from edutree.records.schedule import Schedule
from edutree.records.sources import as_text
from edutree.wording import counted, listed

# A run that begins this many days after another is the next year's, and takes its place.
_NEXT_YEAR = 300


class Matcher:
    """Matches one table's events, a batch at a time, and keeps count of what did not match.

    `columns` maps "id", and any of "course", "cohort" and "item", to the table's own columns.
    """

    def __init__(
        self, table: str, columns: dict[str, str], roster: Roster, schedule: Schedule | None
    ) -> None:
        self._table, self._columns = table, columns
        self._roster, self._schedule = roster, schedule
        self._keys = [role for role in columns if role != "item"]
        self._students = roster.keys.with_columns(
            start=pl.Series(roster.start, nan_to_null=True).cast(pl.Int32)
        )
        self._counts: Counter[str] = Counter()
        self._unknown_ids: set[str] = set()
        self._unscheduled: set[str] = set()

    def match(self, events: pl.DataFrame, *, dated: bool) -> pl.DataFrame:
        """`events`, whose keys are named by role, with their student's `row` and `start` instead.

        `day` is a date if they are `dated`. An event that names no course counts for each course
        that its student is on.
        """
        roles = list(self._columns)
        # Text is dear, so only each distinct key is turned into text and looked up.
        distinct = events.group_by(roles).len("events").with_row_index("key")
        texts = distinct.with_columns(
            as_text(distinct["id"]).alias("id as written"),
            *(self._roster.key_text(role, distinct[role]) for role in self._keys),
            *([as_text(distinct["item"])] if "item" in roles else []),
        )
        owners = self._owners(texts, dated=dated)
        self._count_unmatched(texts.join(owners, on="key", how="anti"))
        self._counts["events"] += len(events)
        carried = [pl.col("item").alias("item name")] if "item" in roles else []
        owners = owners.select("key", "row", "start", "^(from|until)$", *carried)
        lookup = distinct.join(owners, on="key").drop("key", "events")
        matched = events.join(lookup, on=roles, nulls_equal=True)
        if "from" in matched.columns:
            day = pl.col("day")
            outside = (day < pl.col("from")) | (day >= pl.col("until"))
            matched = matched.filter(~outside.fill_null(False)).drop("from", "until")
        return matched.drop(roles).rename({"item name": "item"}, strict=False)

    def _owners(self, texts: pl.DataFrame, *, dated: bool) -> pl.DataFrame:
        """The rows that each key may belong to and, if dates decide, `from` and `until` when."""
        owners = texts.join(self._students, on=self._keys, nulls_equal=True)
        if self._schedule is not None:
            work = self._schedule.work.select("row", "item", scheduled=True)
            owners = owners.join(work, on=["row", "item"], how="left")
            scheduled = pl.col("scheduled").fill_null(False)
            # Work that is in the schedule, but not in this student's, was done for another class.
            unknown_item = ~pl.col("item").is_in(work["item"].unique().implode()).fill_null(False)
            alone = pl.len().over("key") == 1
            named = len(self._keys) == self._roster.keys.width - 1
            owners = owners.filter(scheduled | (alone & (unknown_item | named)))
            extra = owners.filter(~scheduled)
            self._counts["unscheduled"] += int(extra["events"].sum())
            self._unscheduled.update(extra["item"].drop_nulls())
        shared = owners.filter(pl.col("key").is_duplicated())
        if len(shared):
            self._check_shared(shared, dated=dated)
            self._counts["shared"] += int(shared.unique("key")["events"].sum())
        return _with_periods(owners) if len(shared) and dated else owners

    def _check_shared(self, shared: pl.DataFrame, *, dated: bool) -> None:
        """Refuse events that belong to one of a student's rows, if nothing says to which."""
        unclear = [] if dated else ["cohort"]
        # A piece of work is done for one course, while a visit to the library counts for all.
        unclear += ["course"] if "item" in self._columns else []
        for role in (role for role in unclear if role in self._roster.names):
            several = shared.filter(pl.col(role).n_unique().over("key") > 1)
            if len(several):
                name, student = self._roster.names[role], several["id as written"][0]
                raise InputError(
                    f"Joining {self._table} would multiply its rows: student {student!r} "
                    f"is in more than one {role}, and the table does not say which an event is "
                    f"for. Add the column {name!r} to it"
                    + (", or to a 'schedule'." if "item" in self._columns else ".")
                )

    def _count_unmatched(self, texts: pl.DataFrame) -> None:
        unknown = texts.join(self._students, on="id", how="anti")
        self._counts["unknown"] += int(unknown["events"].sum())
        self._counts["other class"] += int(texts["events"].sum()) - int(unknown["events"].sum())
        self._unknown_ids.update(unknown["id as written"].fill_null(""))

    @property
    def n_unmatched(self) -> int:
        return self._counts["unknown"] + self._counts["other class"]

    def findings(self) -> list[Finding]:
        """What did not match. It is an error if nothing did."""
        counts, table, roster = self._counts, self._table, self._roster.name
        if counts["events"] and self.n_unmatched == counts["events"]:
            raise InputError(
                f"No event of {table} belongs to a student of {roster}, by "
                f"{listed(self._columns.values())}. "
                + (
                    f"Its IDs are like {min(self._unknown_ids)!r}, and the students' are like "
                    f"{str(self._roster.table[self._roster.names['id']].iloc[0])!r}."
                    if counts["unknown"] == counts["events"]
                    else "Write the courses, cohorts and pieces of work alike in every table."
                )
            )
        events = {name: counted(count, "event") for name, count in counts.items()}
        schedule = self._schedule.name if self._schedule else ""
        lacking = [
            self._roster.names[r] for r in self._roster.keys.columns[1:] if r not in self._keys
        ]
        texts = {
            "unknown": (
                f"Left out {events.get('unknown')} of {table} for "
                f"{counted(len(self._unknown_ids), 'unknown student')}, not in {roster}."
            ),
            "other class": (
                f"Left out {events.get('other class')} of {table} that fit no course and cohort "
                f"that the student has in {roster}."
            ),
            "unscheduled": (
                f"{table} has {events.get('unscheduled')} for work that is not in {schedule}, and "
                f"so has no deadline or weight: {listed(sorted(self._unscheduled)) or 'unnamed'}."
            ),
            "shared": (
                f"{table} has no column {listed(lacking)}, so {events.get('shared')} of students "
                "with several rows count for each course that had begun. Add it if each event "
                "belongs to one course."
            ),
        }
        return [
            Finding("unmatched" if name in ("unknown", "other class") else name, text, warning=True)
            for name, text in texts.items()
            if counts[name]
        ]

    @property
    def unknown_ids(self) -> list[str]:
        """The IDs that the roster lacks. They stay out of the findings, which go into reports."""
        return sorted(self._unknown_ids)


def _with_periods(owners: pl.DataFrame) -> pl.DataFrame:
    """A run has a student's events from its start, and the first run has the earlier ones too."""
    start = pl.col("start")
    pairs = owners.join(owners.select("key", other=start), on="key")
    later = pairs.filter(pl.col("other") >= start + _NEXT_YEAR)
    ends = later.group_by("key", "row").agg(until=pl.min("other"))
    owners = owners.with_columns(pl.when(start > start.min().over("key")).then(start).alias("from"))
    return owners.join(ends, on=["key", "row"], how="left")
