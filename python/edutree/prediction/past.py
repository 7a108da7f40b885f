"""What a study remembers of past students together, to compare new ones with. It holds no row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.categories import as_categories
from edutree.checks.preparation import Prepared
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.spellings import known_categories
from edutree.encoding.decimals import decimal_places
from edutree.prediction.groups import group_columns
from edutree.prediction.histograms import UNKNOWN, Counts, Histogram, number_bins
from edutree.prediction.keys import telling_apart
from edutree.prediction.summaries import ColumnSummary, Floats, read_values
from edutree.prediction.twins import find_twins
from edutree.wording import as_list

# These bound the time that a fit spends here, and the size of its file.
_MOST_ROWS, _MOST_COLUMNS, _MOST_CATEGORIES, _MOST_GROUP_COLUMNS = 100_000, 60, 100, 2
# Groups count as different if, beyond chance, they explain this share of the target's variance.
_GROUP_EFFECT = 0.02


@dataclass(frozen=True, eq=False)
class PastGroups:
    """The courses or schools in one column that had enough students, and whether they differed."""

    names: tuple[str, ...]
    differ: bool

    def places(self, cells: pd.Series) -> NDArray[np.intp]:
        """Where each cell stands in `names`, or `UNKNOWN`."""
        labels = as_categories(cells).cat
        spelt = known_categories(labels.categories, self.names)
        found = pd.Index(self.names).get_indexer([spelt.get(t, t) for t in labels.categories])
        return np.asarray(np.append(found, UNKNOWN)[labels.codes])


@dataclass(frozen=True, eq=False)
class PastStudents:
    """`histograms` of the most important columns, the `groups`, and the sets of `twins`.

    `levels` has a row for each column of `Histogram.by_outcome`: the lowest and highest value of
    the target in it. `target_decimals` are those with which a numeric target was written.
    `keys` are the columns, such as course and cohort, that told one student's rows apart.
    """

    histograms: dict[str, Histogram] = field(default_factory=dict)
    groups: dict[str, PastGroups] = field(default_factory=dict)
    twins: tuple[dict[str, int], ...] = ()
    levels: Floats = field(default_factory=lambda: np.empty((0, 2)))
    keys: tuple[str, ...] = ()
    target_decimals: int | None = None

    def histogram(self, summary: ColumnSummary) -> Histogram:
        return self.histograms.get(summary.name) or Histogram.of_summary(summary)


def summarise_past(data: Prepared, summaries: Sequence[ColumnSummary]) -> PastStudents:
    """`summaries` are those of the model's columns, with their importances."""
    rows = slice(None, None, len(data.X) // _MOST_ROWS + 1)
    table, truth = data.table.iloc[rows], data.truth[rows]
    students = _Students(None if data.groups is None else data.groups[rows], len(table))
    chosen = sorted(summaries, key=lambda summary: (-summary.importance, summary.name))
    chosen = [s for s in chosen if len(s.column.categories) <= _MOST_CATEGORIES][:_MOST_COLUMNS]
    names = [summary.name for summary in chosen]
    values = read_values([s.column for s in chosen], data.X.iloc[rows]) if chosen else np.empty(0)

    own = (data.target.name, data.id, data.cohort)
    usable = [name for name, use in data.uses.items() if use != "dropped" and name not in own]
    groups, members = {}, {}
    for name in group_columns(table[usable])[:_MOST_GROUP_COLUMNS]:
        if found := _past_groups(table[name], truth, bool(data.target.classes), students):
            groups[name], members[name] = found, found.places(table[name])
    levels, outcomes = _levels(truth, len(data.target.classes), students)

    histograms, places = {}, []
    for summary, column in zip(chosen, values, strict=True):
        bins = _bins(summary, column, students.least_rows)
        places.append(place := bins.places(column))
        shown = students.enough(place, len(bins.counts))
        histograms[summary.name] = replace(
            bins,
            counts=bins.tally(place),
            by_group={
                name: _crossed(members[name], len(group.names), place, len(shown)) * shown
                for name, group in groups.items()
            },
            by_outcome=_crossed(place, len(shown), outcomes, len(levels)) * shown[:, None],
        )
    facts = [n for n, name in enumerate(names) if name not in groups]
    twins = find_twins(
        {names[n]: histograms[names[n]] for n in facts},
        [places[n] for n in facts],
        pd.DataFrame({names[n]: values[n] for n in facts}),
    )
    decimals = decimal_places(truth) if data.target.scale else None
    return PastStudents(histograms, groups, twins, levels, _keys(data), decimals)


def _keys(data: Prepared) -> tuple[str, ...]:
    if data.id is None or data.groups is None:
        return ()
    candidates = [*group_columns(data.table), *as_list(data.cohort)]
    return tuple(telling_apart([data.table], [data.id], candidates)[1:])


@dataclass(frozen=True)
class _Students:
    """A number for each row that one student's rows share, or None if no student has two."""

    numbers: NDArray[np.intp] | None
    n_rows: int

    @property
    def least_rows(self) -> int:
        """The rows that `SMALLEST_GROUP` students have on average."""
        count = self.n_rows if self.numbers is None else len(pd.unique(self.numbers))
        return -(-SMALLEST_GROUP * self.n_rows // count)

    def enough(self, places: NDArray[np.intp], size: int) -> NDArray[np.bool_]:
        """For each of `size` bins, whether it has enough students to keep figures about."""
        known = places != UNKNOWN
        if self.numbers is not None:
            places = pd.unique((self.numbers * size + places)[known]) % size
        return np.bincount(places[places != UNKNOWN], minlength=size) >= SMALLEST_GROUP


def _bins(summary: ColumnSummary, column: Floats, least: int) -> Histogram:
    if not summary.quantiles:
        return Histogram.of_summary(summary)
    edges, middles = number_bins(column, least)
    return Histogram(True, edges, middles, np.zeros(len(middles) + 1, np.intp), {}, None)


def _crossed(rows: NDArray[np.intp], height: int, columns: NDArray[np.intp], width: int) -> Counts:
    cells = (rows * width + columns)[(rows != UNKNOWN) & (columns != UNKNOWN)]
    counts = np.bincount(cells, minlength=height * width).reshape(height, width)
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def _levels(
    truth: NDArray[Any], n_classes: int, students: _Students
) -> tuple[Floats, NDArray[np.intp]]:
    """The classes or bins of the target, and each row's. A level of a few would show their rows."""
    if n_classes:
        places = truth
    else:
        places = number_bins(truth, students.least_rows)[0].searchsorted(truth, "right")
    kept = students.enough(places, places.max() + 1)
    places = np.where(kept, kept.cumsum() - 1, UNKNOWN)[places]
    bounds = pd.Series(truth).groupby(places).agg(["min", "max"]).drop(UNKNOWN, errors="ignore")
    return bounds.to_numpy(float), places


def _past_groups(
    cells: pd.Series, truth: NDArray[Any], has_classes: bool, students: _Students
) -> PastGroups | None:
    labels = as_categories(cells).cat
    codes = labels.codes.to_numpy(np.intp)
    names = sorted(labels.categories[students.enough(codes, len(labels.categories))])
    if not names:
        return None
    amounts = pd.get_dummies(truth, dtype=float) if has_classes else pd.DataFrame(truth)
    return PastGroups(tuple(names), _groups_differ(amounts, codes))


def _groups_differ(amounts: pd.DataFrame, codes: NDArray[np.intp]) -> bool:
    """By an analysis of variance, less three standard errors of what chance explains."""
    means = amounts.groupby(codes).transform("mean")
    between, total = ((part - amounts.mean()).pow(2).sum() for part in (means, amounts))
    freedom = len(np.unique(codes)) - 1
    within = (total - between) / max(len(amounts) - freedom - 1, 1)
    by_chance = within * (freedom + 3 * np.sqrt(2 * freedom))
    return bool((between - by_chance > _GROUP_EFFECT * total).any())
