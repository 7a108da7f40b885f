"""Columns that a school works out from a numeric target: its rank, and totals that contain it."""

import re

import numpy as np
import pandas as pd

from edutree.checks.names import named_as_groups, named_as_rank, words_of
from edutree.checks.table import Floats

# Only the columns that go most with the target are tried, so that wide tables stay quick.
_MOST_TRIED, _MOST_PARTS, _MOST_GROUPINGS = 12, 40, 8
# Classes differ, so a rank within them may go with the target no more than this overall.
_LEAST_CORRELATION = 0.3
# A rank follows the target at this many steps, bar a few slips. No honest predictor does.
_FEWEST_STEPS, _SLIPS = 20, 0.01
_RANK_WORDS = re.compile(
    "rank(ing)?|position|place|percentile|class|year|group|school|overall|within|in|of"
    "|排名|名次|位次|[班年校]级?名?|级名|成绩|内"
)
_TOTAL_WORDS = {"total", "sum", "overall", "average", "avg", "mean", "cgpa", "cumulative", "cum"}
_CHINESE_TOTAL = re.compile("总|總|合计|平均|均分")
# Given the other parts, a total tells the target far better than they do alone: this is the share
# of the remaining variance that it explains. An earlier exam explains up to about a half.
_AS_A_TOTAL, _EXACT = 0.6, 0.99
# The target is then the total less the other parts, whose weights, in standard deviations, sum to
# below this. Honest predictors add up instead.
_LESS_THE_PARTS = -0.4
_ROWS_A_PART = 5
# Two totals so alike, such as a gradebook's current and final score, would each hide the other.
_ALIKE = 0.97


def ranks_of(
    source: pd.Series, numbers: pd.DataFrame, groups: pd.DataFrame, cohort: list[str]
) -> list[str]:
    """Those of `numbers` that put students in the order of `source`, within some kind of group."""
    strength = correlations(source, numbers)
    related = strength.index[strength >= _LEAST_CORRELATION]
    tried = [name for nth, name in enumerate(related) if nth < _MOST_TRIED or named_as_rank(name)]
    groupings = _groupings(groups, cohort) if tried else []
    marks = source.to_numpy(float)
    return [
        name
        for name in tried
        if _named_as_rank_of(name, str(source.name))
        or any(_in_same_order(numbers[name].to_numpy(), marks, codes) for codes in groupings)
    ]


def ranks_of_classes(
    grades: pd.Series, numbers: pd.DataFrame, groups: pd.DataFrame, cohort: list[str]
) -> list[str]:
    """Those of `numbers` that are named as ranks, and within groups never mix two `grades`."""
    tried = [name for name in numbers if named_as_rank(name)]
    groupings = _groupings(groups, cohort) if tried else []
    codes = pd.factorize(grades)[0]
    return [
        name
        for name in tried
        if any(_keeps_apart(numbers[name].to_numpy(), codes, group) for group in groupings)
    ]


def totals_of(target: pd.Series, numbers: pd.DataFrame) -> dict[str, bool]:
    """Those of `numbers` that seem to be a weighted sum of the target and other columns.

    Each comes with whether that is sure: by its name, or because the sum is exact. Otherwise it
    may be the last exam of a steady trend, which is also midway between its neighbours.
    """
    filled = numbers.loc[:, numbers.notna().mean() >= 0.8]
    strength = correlations(target, filled)
    names = list(strength.index[: min(_MOST_PARTS, len(target) // (2 * _ROWS_A_PART))])
    rows = filled[names].assign(**{str(target.name): target}).dropna()
    if len(names) < 2 or len(rows) < _ROWS_A_PART * (len(names) + 1):
        return {}
    links = np.nan_to_num(rows.corr().to_numpy())
    is_named = np.array([_named_as_total(name) for name in names])
    found = {}
    for total in np.flatnonzero(is_named | (np.arange(len(names)) < _MOST_TRIED)).tolist():
        others = ~is_named & (np.abs(links[total, :-1]) < _ALIKE)
        others[total] = False
        parts = np.flatnonzero(others).tolist()
        weights, left = _regression(links, [total, *parts])
        gain = 1 - left / max(_regression(links, parts)[1], 1e-9)
        # A target that is itself a sum of columns gives none of them a negative weight.
        least = _AS_A_TOTAL / 2 if is_named[total] else _AS_A_TOTAL
        if gain >= least and weights[0] > 0 and weights[1:].sum() <= _LESS_THE_PARTS:
            found[total] = bool(gain >= (_AS_A_TOTAL if is_named[total] else _EXACT))
    sure = [total for total in found if found[total]]
    return {names[total]: bool((links[total, sure] >= _ALIKE).any()) for total in found}


def _regression(links: Floats, columns: list[int]) -> tuple[Floats, float]:
    """From correlations: the last column's weights on `columns`, and its variance that is left."""
    with_target = links[columns, -1]
    weights = np.linalg.lstsq(links[np.ix_(columns, columns)], with_target, rcond=1e-8)[0]
    return weights.astype(float), float(1 - weights @ with_target)


def correlations(source: pd.Series, numbers: pd.DataFrame) -> pd.Series:
    """How strongly each column goes with `source`, the strongest first."""
    centred = (numbers - numbers.mean()).fillna(0).to_numpy()
    marks = (source - source.mean()).fillna(0).to_numpy()
    lengths = np.linalg.norm(centred, axis=0) * np.linalg.norm(marks)
    strength = pd.Series(np.abs(marks @ centred) / lengths.clip(1e-300), numbers.columns)
    return strength.sort_index().sort_values(ascending=False, kind="stable")


def _groupings(table: pd.DataFrame, cohort: list[str]) -> list[np.ndarray]:
    """A group number for each row: by nothing, by each likely column, and by two of them."""
    names = [*cohort, *named_as_groups(table.columns)]
    names += [name for name, dtype in table.dtypes.items() if dtype.kind != "f"]
    found: list[np.ndarray] = []
    for name in dict.fromkeys(names):
        codes = pd.factorize(table[name], use_na_sentinel=False)[0]
        if 0 < codes.max() < len(table) / 3:
            found.append(codes)
        if len(found) == _MOST_GROUPINGS:
            break
    # "Class 1" is another class in each school and in each year.
    pairs = [a * len(table) + b for nth, a in enumerate(found[:3]) for b in found[nth + 1 : 4]]
    return [np.zeros(len(table), dtype=np.intp), *found, *pairs]


def _in_same_order(values: Floats, marks: Floats, groups: np.ndarray) -> bool:
    known = ~np.isnan(values + marks)
    values, marks, groups = values[known], marks[known], groups[known]
    order = np.lexsort((values, groups))
    steps = np.diff(marks[order])[np.diff(groups[order]) == 0]
    rising, falling = int(np.sum(steps > 0)), int(np.sum(steps < 0))
    return rising + falling >= _FEWEST_STEPS and min(rising, falling) <= _SLIPS * (rising + falling)


def _keeps_apart(values: Floats, grades: np.ndarray, groups: np.ndarray) -> bool:
    """Whether each grade's students follow each other, once a group is sorted by `values`."""
    rows = pd.DataFrame({"group": groups, "value": values, "grade": grades}).dropna()
    rows = rows.sort_values(["group", "value"])
    runs = rows[["group", "grade"]].diff().ne(0).any(axis=1).sum()
    sizes = rows.value_counts(["group", "grade"])
    # Only those outside their group's commonest grade could have been out of place.
    evidence = len(rows) - sizes.groupby("group").max().sum()
    return bool(runs == len(sizes) and evidence >= max(_FEWEST_STEPS, len(sizes)))


def _named_as_rank_of(name: str, source: str) -> bool:
    """Whether the name is like "maths rank in class", for when the classes are not in the table."""
    name, source = (re.sub(r"[\W_]", "", text).casefold() for text in (name, source))
    rest = name.replace(source, "", 1)
    return source in name and named_as_rank(rest) and not _RANK_WORDS.sub("", rest)


def _named_as_total(name: str) -> bool:
    return bool(_TOTAL_WORDS.intersection(words_of(name)) or _CHINESE_TOTAL.search(name))
