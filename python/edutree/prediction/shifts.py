"""Columns whose values have moved: in the whole table, within a group, or into a heap.

A column may move because the students are others, and then the model is right, or because it has
come to mean something else, as when an exam is easier. No check can tell which. So the model is
also asked about the values that students of the same rank had before, and a row gets a caution if
the two answers differ.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.prediction.histograms import UNKNOWN, Histogram
from edutree.prediction.new_students import NewStudents
from edutree.prediction.summaries import ColumnSummary, Floats
from edutree.runtime import map_long
from edutree.wording import counted, listed

Rows = NDArray[np.intp]

# The share of students that must have moved, beyond chance. One year's intake differs from the
# last by less: this is half a standard deviation.
_SHIFT = 0.2
# Chance alone passes this multiple of the Kolmogorov-Smirnov scale for one column in fifty.
_CHANCE = 1.5
# A heap has this many times the students that its values had, which is more than a shift of half
# a standard deviation brings to any tail; and it is this share of the table, or of the list.
_HEAP, _HEAP_OF_TABLE, _HEAP_OF_LIST = 5, 0.02, 0.2
# Two answers differ if a probability does by this much.
_LEAST_PROBABILITY = 0.05
_ADVICE = (
    "See that the column still means the same; if the students have changed, fit again when their "
    "outcomes are known."
)


@dataclass(frozen=True)
class _Shift:
    """`rows` would have had the values `before`. `group` is a column and a value, if within one."""

    kind: str
    change: str
    rows: Rows
    before: Floats
    group: tuple[str, str] | None = None


def find_shifts(
    students: NewStudents, skipped: set[str], on_list: Rows | None
) -> tuple[list[Finding], NDArray[np.object_]]:
    """The findings on all columns but the `skipped`, and a caution or "" for each row."""
    summaries, size = students.study.columns, len(students.table)
    cautions = np.full(size, "", dtype=object)
    if size < SMALLEST_GROUP:
        return [], cautions
    members = _members(students)

    def examine(summary: ColumnSummary, values: Floats) -> list[_Shift]:
        if summary.name in skipped or summary.name in students.study.cleaning.free_text:
            return []
        column = _Column(summary, students.study.past.histogram(summary), values, members)
        return column.shifts(summary.name in students.relied_on, on_list)

    shifts = map_long(examine, size, summaries, students.values, n_jobs=students.n_jobs)
    changed = _changed_answers(students, shifts)
    findings: list[Finding] = []
    # Where several columns have moved, the most important one is named on the row.
    for place in np.argsort([summary.importance for summary in summaries], kind="stable"):
        summary = summaries[place]
        for shift in shifts[place] if summary.name in students.relied_on else ():
            where = " in this group" if shift.group else ""
            text = f"{students.codebook.name(summary.name)} is unlike past students'{where}"
            cautions[shift.rows[changed[shift.rows]]] = text
        findings[:0] = _findings(summary.name, shifts[place], changed)
    return findings, cautions


@dataclass(frozen=True)
class _Members:
    """The new rows of each past group in one column, by the group's place among the `names`."""

    column: str
    names: tuple[str, ...]
    rows: dict[int, Rows]


def _members(students: NewStudents) -> list[_Members]:
    return [
        _Members(name, students.study.past.groups[name].names, pd.Series(at).groupby(at).indices)
        for name, at in students.past_groups.items()
    ]


@dataclass(frozen=True)
class _Column:
    summary: ColumnSummary
    past: Histogram
    values: Floats
    members: list[_Members]

    def shifts(self, relied_on: bool, on_list: Rows | None) -> list[_Shift]:
        everyone = np.arange(len(self.values))
        found = list(self._compare(everyone, self._expected, None))
        if not relied_on or self.summary.column.kind == "date":
            return found
        if not found:
            found += self._within_groups()
        return found + self._heap(on_list, found)

    @cached_property
    def _places(self) -> Rows:
        return self.past.places(self.values)

    @cached_property
    def _expected(self) -> Floats:
        """The past counts, weighted to today's mix of courses: one course alone is no shift."""
        members = next((m for m in self.members if m.column in self.past.by_group), None)
        if members is None:
            return self.past.counts.astype(float)
        counts = np.vstack([self.past.by_group[members.column], self.past.counts])[
            list(members.rows)
        ]
        sizes = counts.sum(axis=1).clip(1)
        weights = np.array(list(map(len, members.rows.values()))) / len(self.values)
        # Scaled to Kish's effective sample size, so that a small past still counts as small.
        return np.asarray(weights / sizes @ counts / (weights**2 / sizes).sum())

    def _within_groups(self) -> Iterator[_Shift]:
        for members in self.members:
            if (counts := self.past.by_group.get(members.column)) is None:
                continue
            for place, rows in members.rows.items():
                if place != UNKNOWN and len(rows) >= SMALLEST_GROUP:
                    group = members.column, members.names[place]
                    yield from self._compare(rows, counts[place].astype(float), group)

    def _compare(self, rows: Rows, past: Floats, group: tuple[str, str] | None) -> Iterator[_Shift]:
        """How `rows` differ from the `past` counts: in missing values, and in the others."""
        places = self._places[rows]
        now = self.past.tally(places)
        empty = places == len(now) - 1
        if not past.sum():
            return
        share, earlier = empty.mean(), past[-1] / past.sum()
        if _beyond_chance(share - earlier, len(rows), past.sum()):
            change = f"is missing in {share:.0%} of rows, and was in {earlier:.0%}"
            yield _Shift("gaps", change, rows[empty], self._typical(past), group)
        past, now = past[:-1], now[:-1]
        # Dates move on every year, and so does the mix of courses.
        moves_anyway = self.summary.column.kind == "date" or any(
            self.summary.name == members.column for members in self.members
        )
        if moves_anyway or now.sum() < SMALLEST_GROUP or not past.sum():
            return
        shares, past_shares = now / now.sum(), past / past.sum()
        excess = shares - past_shares
        distance = np.abs(excess.cumsum() if self.past.ordered else excess).max()
        if not _beyond_chance(distance, now.sum(), past.sum()):
            return
        if self.past.ordered and self.summary.column.kind != "boolean":
            cut = int(np.abs(excess.cumsum()).argmax()) + 1
            change = (
                f"has shifted: values under {self.summary.text(self.past.edges[cut - 1])} were "
                f"{past_shares[:cut].sum():.0%} of all, and are now {shares[:cut].sum():.0%}"
            )
            known = self.values[rows[~empty]]
            ranks = (pd.Series(known).rank().to_numpy() - 0.5) / len(known)
            yield _Shift("shift", change, rows[~empty], self.past.values_at(ranks, past), group)
        else:
            most = int(excess.argmax())
            change = (
                f"has shifted: {self.summary.text(self.past.middles[most])!r} is now "
                f"{shares[most]:.0%}, and was {past_shares[most]:.0%}"
            )
            before = self.past.middles[[excess.argmin()]]
            yield _Shift("shift", change, rows[places == most], before, group)

    def _heap(self, on_list: Rows | None, found: list[_Shift]) -> list[_Shift]:
        """Many students at one end or one value, where few were. They may fill a list."""
        if not self.past.ordered:
            return []
        known, past = len(self.past.middles), self._expected
        below = np.tri(known, known + 1, dtype=bool)
        above = ~np.tri(known, known + 1, -1, dtype=bool) & (np.arange(known + 1) < known)
        regions = np.vstack([np.eye(known, known + 1, dtype=bool), below, above])
        earlier = regions @ past
        # A small past count is unsure, so a heap is also twice that count plus two standard errors.
        at_most = earlier + 1 + 2 * np.sqrt(earlier + 1)
        least = np.maximum(_HEAP * earlier, 2 * at_most) * len(self.values) / past.sum()
        unexplained = np.ones(len(self.values), dtype=bool)
        for shift in found:
            unexplained[shift.rows] = False
        counts = regions @ self.past.tally(self._places[unexplained])
        large = counts >= _HEAP_OF_TABLE * len(self.values)
        if on_list is not None:
            in_list = regions @ self.past.tally(self._places[on_list])
            large |= in_list >= _HEAP_OF_LIST * len(on_list)
        heaps = large & (counts >= np.maximum(least, SMALLEST_GROUP))
        if not heaps.any():
            return []
        best = int(np.where(heaps, counts - least, -1).argmax())
        rows = np.flatnonzero(regions[best][self._places] & unexplained)
        ends = dict.fromkeys(self.summary.text(end(self.values[rows])) for end in (np.min, np.max))
        change = (
            f"is {' to '.join(ends)} in {counted(len(rows), 'row')}, where about "
            f"{len(self.values) * earlier[best] / past.sum():,.0f} would have had such values"
        )
        return [_Shift("heap", change, rows, self._typical(past))]

    def _typical(self, past: Floats) -> Floats:
        if self.past.ordered:
            return self.past.values_at(np.array([0.5]), past[:-1])
        return self.past.middles[[past[:-1].argmax()]]


def _beyond_chance(distance: float, now: float, past: float) -> bool:
    return bool(distance > _SHIFT + _CHANCE * np.sqrt(1 / now + 1 / past))


def _changed_answers(students: NewStudents, shifts: list[list[_Shift]]) -> NDArray[np.bool_]:
    """The rows whose prediction would be another with the values of before."""
    study = students.study
    moves = [
        (place, shift)
        for place, found in enumerate(shifts)
        for shift in found
        if study.columns[place].name in students.relied_on
    ]
    changed = np.zeros(len(students.table), dtype=bool)
    for _, shift in moves:
        changed[shift.rows] = True
    if not changed.any():
        return changed
    values, position = students.values[:, changed], changed.cumsum() - 1
    for place, shift in moves:
        values[place, position[shift.rows]] = shift.before
    now, before = students.predictions, students.predictions_for(values, np.flatnonzero(changed))
    if study.target.scale:
        # Near evens, a probability moves by a quarter of its log-odds.
        change = np.abs(now.predicted[changed] - before.predicted) / students.log_odds_unit / 4
    else:
        change = np.abs(now.probabilities[changed] - before.probabilities).max(axis=1)
    changed[changed] = change > _LEAST_PROBABILITY
    return changed


def _findings(name: str, shifts: list[_Shift], changed: NDArray[np.bool_]) -> list[Finding]:
    """One for each shift of the whole table, and one for all the groups where it matters."""
    findings, in_groups = [], []
    for shift in shifts:
        count = int(changed[shift.rows].sum())
        if shift.group and count:
            in_groups.append((count, shift.group, shift.change))
        elif not shift.group and (count or shift.kind != "heap"):
            advice = "Fill it in, or fit a model without it." if shift.kind == "gaps" else _ADVICE
            text = f"{name!r} {shift.change}. {advice}"
            findings.append(Finding(shift.kind, text, (name,), warning=True))
    if in_groups:
        (_, (column, group), change), *rest = sorted(in_groups, reverse=True)
        others = list(dict.fromkeys(other for _, (_, other), _ in rest if other != group))
        also = f" It has also changed in {listed(others, 5)}." if others else ""
        text = f"Where {column} is {group!r}, {name!r} {change}.{also} {_ADVICE}"
        findings.append(Finding("group_shift", text, (name, column), warning=True))
    return findings
