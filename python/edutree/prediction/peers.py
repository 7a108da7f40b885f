"""Whom each listed student is compared with: classmates, or else past students."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.spellings import usual_spellings
from edutree.prediction.histograms import UNKNOWN, Counts, Histogram
from edutree.prediction.new_students import NewStudents
from edutree.prediction.summaries import ColumnSummary, Floats, summarise_values

Rows = NDArray[np.intp]

# Enough made-up values to read a median and a whole percentage from.
_SAMPLE = (np.arange(200) + 0.5) / 200


@dataclass(frozen=True, eq=False)
class Peers:
    """Either `classmates` in the new table, most urgent first, or past students.

    Those are the past students of one `past_group`, a column and a place in it, or all of them.
    """

    students: NewStudents
    classmates: Rows | None = None
    past_group: tuple[str, int] | None = None
    _summaries: dict[int, ColumnSummary] = field(default_factory=dict)

    @property
    def are_a_group(self) -> bool:
        return self.classmates is not None or self.past_group is not None

    def background(self, size: int) -> Floats:
        """Rows that each stand for an equal share of them."""
        middles = (np.arange(size) + 0.5) / size
        if self.classmates is not None:
            spread = (middles * len(self.classmates)).astype(np.intp)
            return self.students.values[:, self.classmates[spread]].T
        # A study keeps no row, so the columns' quantiles are paired at random, and twins' together.
        study, rng = self.students.study, np.random.default_rng(0)
        shares = {name: rng.permutation(middles) for name in sorted(s.name for s in study.columns)}
        for twins in study.past.twins:
            first = shares[next(iter(twins))]
            shares |= {name: first if sign > 0 else 1 - first for name, sign in twins.items()}
        return np.column_stack([self._past_values(s, shares[s.name]) for s in study.columns])

    def summary(self, place: int) -> ColumnSummary:
        """What the study's column at `place` is like among them."""
        overall = self.students.study.columns[place]
        if self.are_a_group and place not in self._summaries:
            if self.classmates is None:
                values = self._past_values(overall, _SAMPLE)
            else:
                values = self.students.values[place, self.classmates]
            self._summaries[place] = summarise_values(overall.column, values)
        return self._summaries.get(place, overall)

    def _past_values(self, summary: ColumnSummary, shares: Floats) -> Floats:
        histogram = self.students.study.past.histogram(summary)
        return histogram.values_at(shares, self._past_counts(histogram))

    def _past_counts(self, histogram: Histogram) -> Counts:
        column, place = self.past_group or ("", UNKNOWN)
        if column in histogram.by_group and histogram.by_group[column][place].any():
            return np.asarray(histogram.by_group[column][place])
        return histogram.counts


def peers_of(students: NewStudents, rows: Rows, order: Rows, per: str | None) -> list[Peers]:
    """For each of `rows`, the narrowest group with enough students. `order` is by urgency."""
    found: dict[int, Peers] = {}
    for columns in _groupings(students, per):
        waiting = [row for row in rows.tolist() if row not in found]
        if not waiting:
            break
        codes = group_codes(students.table, columns)
        members = pd.Series(order).groupby(codes[order]).indices
        peers = {
            code: Peers(students, classmates=order[members[code]])
            for code in np.unique(codes[waiting])
            if code != UNKNOWN and len(members[code]) >= SMALLEST_GROUP
        }
        found |= {row: peers[codes[row]] for row in waiting if codes[row] in peers}
    for column, places in students.past_groups.items():
        waiting = [row for row in rows.tolist() if row not in found and places[row] != UNKNOWN]
        peers = {at: Peers(students, past_group=(column, at)) for at in set(places[waiting])}
        found |= {row: peers[places[row]] for row in waiting}
    everyone = Peers(students)
    return [found.get(row, everyone) for row in rows.tolist()]


def group_codes(table: pd.DataFrame, columns: list[str]) -> Rows:
    """A number that the rows of one group share, and `UNKNOWN` for a row that is in none."""
    labels = pd.DataFrame({name: usual_spellings(table[name]).array for name in columns})
    codes = labels.groupby(columns, sort=False, observed=True).ngroup()
    return np.asarray(codes.fillna(UNKNOWN), dtype=np.intp)


def _groupings(students: NewStudents, per: str | None) -> Iterator[list[str]]:
    """A tutor's students may be on several courses, and then the course comes first."""
    course = students.class_columns or students.groups[:1]
    if per is not None and not students.class_columns:
        yield list(dict.fromkeys([*course, per]))
    if course:
        yield course
    yield from ([name] for name in (per, *students.groups[len(course) :]) if name is not None)
