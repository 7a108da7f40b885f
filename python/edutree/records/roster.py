"""The students: a row for each student on each run of a course."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.spellings import usual_spellings
from edutree.errors import InputError
from edutree.records.sources import Source, as_polars, as_text, find_described
from edutree.records.times import day_since_epoch, needs_start, read_times
from edutree.tables import Kind
from edutree.wording import column_like, counted, listed

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


class Roster:
    """The joined table of students. Every other table refers to a student by its row here.

    `names` maps the roles that were given ("id", "course", "cohort", "joined", "left", "start")
    to columns of `table`. `joined`, `left` and `start` hold days, and NaN where there is none.
    `classes` and `cohorts` number the groups of classmates and the cohorts.
    """

    def __init__(
        self,
        students: Any,
        join: Sequence[Any],
        roles: Mapping[str, str | None],
        start: Any,
        categorical: Sequence[str],
    ) -> None:
        types: dict[str, Kind] = dict.fromkeys(categorical, "category")
        types[str(roles["id"])] = "text"
        sources = [Source(students, "the table of students", types)]
        sources += [Source(table, f"joined table {n}", types) for n, table in enumerate(join, 1)]
        self.name = sources[0].name
        self.findings = [finding for source in sources for finding in source.findings]
        self.table = sources[0].to_pandas()
        self.files = [(self.name, list(self.table.columns))]
        """Each table's name, and the columns that it added."""
        for source in sources[1:]:
            self._join(source)
        where = self.name + (" with what is joined to it" if join else "")
        self.names = {
            role: find_described(name, list(self.table.columns), where, f"{role!r} in [students]")
            for role, name in roles.items()
            if name is not None
        }
        given_for = "'categorical' in [students]"
        self.categorical = [
            find_described(n, list(self.table), where, given_for) for n in categorical
        ]
        self._merge_spellings()
        self._drop_unusable_rows()
        self._plain_ids = False
        self.keys = self._keys()
        """The text by which other tables are matched, under each role's name, and the `row`."""
        self.start = self._start(start, where)
        self.joined, self.left = self._days("joined"), self._days("left")
        runs = self.keys.drop("id").with_columns(start=pl.Series(self.start, dtype=pl.Float64))
        self.classes = _numbered(runs.drop("row"))
        self.cohorts = _numbered(runs.select(pl.col("^cohort$"), pl.col("row") * 0))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def key_columns(self) -> list[str]:
        """The ID, and the course and cohort where there are such."""
        return [self.names[role] for role in ("id", "course", "cohort") if role in self.names]

    def enrolled(self, day: int | Floats) -> Mask:
        """Who had joined, and had not left, by the end of the day."""
        return ~(self.joined > day) & ~(self.left <= day)

    def key_text(self, role: str, cells: pl.Series) -> pl.Series:
        """A column of another table as it would be written in `keys`."""
        text = as_text(cells).alias(role)
        return _plain(text) if role != "id" or self._plain_ids else text

    def class_names(self, rows: Rows) -> list[str]:
        """The course and cohort of these rows, each pair once, if the roster has either."""
        if not self.key_columns[1:]:
            return []
        runs = self.table[self.key_columns[1:]].iloc[rows].drop_duplicates()
        return sorted(" ".join(map(str, run)) for run in runs.itertuples(index=False))

    def _join(self, source: Source) -> None:
        own = list(self.table.columns)
        shared = {name: found for name in own if (found := source.has(name))}
        if not shared:
            raise InputError(
                f"{source.name} shares no column with {self.name}, so it cannot be joined. Give "
                "the ID the same name in both."
            )
        table = source.to_pandas()
        kept = ~table.duplicated()
        table = table[kept].reset_index(drop=True)
        ours = pl.DataFrame([as_text(as_polars(self.table[name])) for name in shared])
        theirs = pl.DataFrame({n: as_text(as_polars(table[found])) for n, found in shared.items()})
        if not any(_plain_text_merges(side) for side in (ours, theirs)):
            ours, theirs = (pl.DataFrame(list(map(_plain, side))) for side in (ours, theirs))
        repeated = theirs.filter(theirs.is_duplicated()).join(ours, on=list(shared), how="semi")
        if len(repeated):
            raise InputError(
                f"Joining {source.name} on {listed(shared)} would multiply the students' rows: it "
                f"has several for {listed(repeated.row(0))}. If it has a row for each student on "
                "each course, make it the 'file' of [students]; if it has a row for each event, "
                "give it an [events.NAME] section."
            )
        places = ours.join(
            theirs.with_row_index("\0place"), on=list(shared), how="left", maintain_order="left"
        )["\0place"]
        if places.null_count() == len(places):
            raise InputError(
                f"No row of {source.name} matches one of {self.name} on the columns that they "
                f"share, {listed(shared)}. Rename any of these that means something else."
            )
        added = table.drop(columns=list(shared.values()))
        positions = places.cast(pl.Int64).fill_null(-1).to_numpy()
        self.table = self.table.join(added.reindex(positions).reset_index(drop=True))
        self.files.append((source.name, list(added.columns)))
        text = f"Joined {source.name} on {listed(shared)}, for {counted(added.shape[1], 'column')}."
        self.findings.append(Finding("joined", text, tuple(added.columns)))
        if not kept.all():
            text = f"Left out {counted(int((~kept).sum()), 'exact repeat')} in {source.name}."
            self.findings.append(Finding("repeated_rows", text))
        if places.null_count():
            text = (
                f"{source.name} has no match on {listed(shared)} for "
                f"{counted(places.null_count(), 'row')} of {self.name}, and adds nothing there."
            )
            self.findings.append(Finding("unmatched", text, warning=True))
        if unused := len(table) - places.drop_nulls().n_unique():
            text = (
                f"Left out {counted(unused, 'row')} of {source.name} with no match in {self.name}."
            )
            self.findings.append(Finding("unmatched", text, warning=True))

    def _merge_spellings(self) -> None:
        """A slip of the keyboard would put a student in a class of one."""
        for name in self.key_columns[1:]:
            cells = self.table[name]
            if (spelt := usual_spellings(cells)) is not cells:
                self.table = self.table.assign(**{name: spelt})
                text = f"In {name!r}, values that are spelt nearly alike count as one."
                self.findings.append(Finding("spelling", text, (name,)))

    def _drop_unusable_rows(self) -> None:
        nameless = as_text(as_polars(self.table[self.names["id"]])).is_null().to_numpy()
        repeats = self.table.duplicated().to_numpy() & ~nameless
        if nameless.all():
            raise InputError(f"{self.name} has no students: {self.names['id']!r} is empty.")
        if nameless.any():
            text = f"Left out {counted(int(nameless.sum()), 'row')} of {self.name} with no ID."
            self.findings.append(Finding("no_id", text, warning=True))
        if repeats.any():
            text = f"Left out {counted(int(repeats.sum()), 'exact repeat')} in {self.name}."
            self.findings.append(Finding("repeated_rows", text))
        self.table = self.table[~nameless & ~repeats].reset_index(drop=True)

    def _keys(self) -> pl.DataFrame:
        roles = [role for role in ("id", "course", "cohort") if role in self.names]
        cells = {role: as_polars(self.table[self.names[role]]) for role in roles}
        self._plain_ids = not _plain_text_merges(as_text(cells["id"]).to_frame())
        keys = pl.DataFrame([self.key_text(role, cells[role]) for role in roles])
        if (repeated := keys.is_duplicated()).any():
            example = self.table[self.key_columns].iloc[int(repeated.arg_max() or 0)]
            lacking = [role for role in ("course", "cohort") if role not in roles]
            remedy = f"Add {listed(lacking)} to [students], or keep" if lacking else "Keep"
            raise InputError(
                f"{self.name} has several rows for {listed(example)} in "
                f"{listed(self.key_columns)}. {remedy} one row for each student on each run of a "
                "course."
            )
        return keys.with_row_index("row")

    def _start(self, start: Any, where: str) -> Floats:
        if start is None:
            return np.full(len(self), np.nan)
        columns = list(self.table.columns)
        is_column = isinstance(start, str) and column_like(start, columns)
        if not is_column and (day := day_since_epoch(start)) is not None:
            return np.full(len(self), float(day))
        given_for = "'start' in [students], which is a column or a date such as 2024-09-02"
        name = self.names["start"] = find_described(str(start), columns, where, given_for)
        times = read_times(as_polars(self.table[name]), self.name)
        if not times.are_dates:
            raise InputError(f"{name!r}, given for 'start', should hold dates like 2024-09-02.")
        if empty := times.days.null_count():
            raise InputError(
                f"{name!r}, given for 'start', is empty in {counted(empty, 'row')} of {self.name}. "
                "Fill in the day on which each course began."
            )
        return times.days.cast(pl.Float64).to_numpy()

    @property
    def has_start(self) -> bool:
        return not np.isnan(self.start[0])

    def _days(self, role: str) -> Floats:
        if role not in self.names:
            return np.full(len(self), np.nan)
        times = read_times(as_polars(self.table[self.names[role]]), self.name)
        if times.are_dates and not self.has_start:
            raise needs_start(self.names[role], self.name)
        days: Floats = times.days.cast(pl.Float64).to_numpy()
        return days - self.start if times.are_dates else days

    def given_columns(self, rows: Rows, leave_out: Sequence[str]) -> pd.DataFrame:
        """The keys and the other columns of some rows, never with the leaving date."""
        hidden = {self.names.get("left"), self.names.get("start"), *leave_out, *self.key_columns}
        columns = [*self.key_columns, *(name for name in self.table if name not in hidden)]
        frame = self.table[columns].take(rows).reset_index(drop=True)
        if self.names.get("joined") in frame:
            # A date would mean something else next year.
            frame[self.names["joined"]] = self.joined[rows]
        return frame


def _plain(text: pl.Series) -> pl.Series:
    """Without what typists and spreadsheets vary: capitals, a last full stop, leading zeros."""
    text = text.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    return text.str.replace(r"^0+(\d+)$", "${1}")


def _plain_text_merges(keys: pl.DataFrame) -> bool:
    """Whether some keys differ only in capitals or leading zeros, so that those must count."""
    return any(_plain(text).n_unique() < text.n_unique() for text in keys)


def _numbered(keys: pl.DataFrame) -> Rows:
    """A number from 0 for each distinct row."""
    return keys.select(pl.struct(pl.all()).rank("dense") - 1).to_series().to_numpy().astype(np.intp)
