"""Columns that give the target away, and would make a model look far better than it is.

Sort the rows by a column: the better it tells the target, the more neighbours agree. That needs
no model and no held-out rows, and finds a link of any shape.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.derived import ranks_of, ranks_of_classes, totals_of
from edutree.checks.names import named_as_groups, named_as_rank
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.spellings import is_letter_grade
from edutree.checks.table import CheckedTable, Floats, read_column
from edutree.wording import as_list

Codes = NDArray[np.intp]
Leak = Literal["copy", "settles", "rank", "total", "nearly", "may contain", "kept"]

# For each leak: its word in a list of columns, and why such a column is left out.
LEFT_OUT: dict[Leak, tuple[str, str]] = {
    "copy": ("copy of the target", "a copy of the target, or tied to it by an exact rule"),
    "settles": (
        "settles the target",
        "it settles the target for many students, by its value or by being filled in, as what is "
        "recorded after the outcome does",
    ),
    "rank": ("rank of the target", "a rank made from the target, or the mark that it ranks"),
    "total": (
        "contains the target",
        "a total, an average or an overall grade that contains the target",
    ),
}
_LEAVE_OUT = (
    "What is not known at the time of predicting makes the scores far too good: leave it out with "
    "`drop=`."
)
# The leaks that stay in, with a warning.
_WARNINGS: dict[Leak, str] = {
    "nearly": "The target is nearly given away (a likely leak) by {}.",
    "may contain": "The target may be a part of {}, as it would be of a total or an average.",
    "kept": "Used as you asked, though the target is given away (a likely leak) by {}.",
}
# Enough rows for every threshold below to be steady, and few enough to take no time.
_SAMPLE = 5_000
# The share of the disagreement between random rows that sorting must remove for a warning, and
# for the column to be left out. A good earlier exam removes about 0.7 for a pass and 0.85 for a
# mark; a mark that a grade was cut from, but for a few appeals, removes 0.98.
_NEARLY_CLASSES, _NEARLY_ONE_CLASS, _SETTLES_CLASSES = 0.85, 0.9, 0.95
_NEARLY_NUMBERS, _SETTLES_NUMBERS = 0.95, 0.99
# In fewer rows, a column can agree with the target without exception by chance.
_ROWS_FOR_A_COPY, _ROWS_FOR_A_FORMULA = 12, 100
# From A+ to F in thirds, or a scale from 0 to 20.
_MOST_GRADES = 21
# A value settles an outcome if this share of all students hold it, and so few of them have another
# outcome. Good students do all but always pass, so the commonest outcome allows fewer exceptions.
_MANY, _EXCEPTIONS, _EXCEPTIONS_TO_THE_USUAL = 0.02, 0.01, 0.002
# An honest predictor gets there by steps, so one of its other values has a rate above this.
_NEXT_STEP = 0.8
# Thousands of values and classes are tried, so luck must be far rarer than that.
_BY_CHANCE = 1e-8


@dataclass(frozen=True)
class _Values:
    """A column as floats, with NaN where missing. Categories and classes are codes."""

    values: Floats
    is_category: bool


def leave_out_leaks(checked: CheckedTable) -> CheckedTable:
    """Leave out what gives the target away. Of a column that the user requires, only warn."""
    if checked.y is None or _is_full_grid(checked.table, checked.predictors):
        return checked
    leaks = _find_leaks(checked, checked.y)
    for name in checked.roles.required.intersection(leaks):
        leaks[name] = "kept" if leaks[name] in LEFT_OUT else leaks[name]

    def those(kind: Leak) -> list[str]:
        return [name for name in checked.predictors if leaks.get(name) == kind]

    for kind, (use, why) in LEFT_OUT.items():
        text, names = f"Left out {{}}: {why}. `keep=` overrides this.", those(kind)
        checked = checked.set_aside(names, f"left out: {use}").noting(kind, text, names)
    for kind, text in _WARNINGS.items():
        checked = checked.noting("nearly", f"{text} {_LEAVE_OUT}", those(kind), warning=True)
    return checked


def _is_full_grid(table: pd.DataFrame, names: list[str]) -> bool:
    """Whether each mix of values occurs once. Then they were laid out before any outcome."""
    sizes = []
    for name in names:
        sizes.append(table[name].nunique(dropna=False))
        if math.prod(sizes) > len(table):
            return False
    return len(names) > 2 and math.prod(sizes) == len(table) and not table.duplicated(names).any()


def _find_leaks(checked: CheckedTable, y: pd.Series) -> dict[str, Leak]:
    rows = np.random.default_rng(0).permutation(len(checked.table))
    # One row for each student, since a student's further rows are no further evidence.
    first = ~pd.Series(checked.students[rows]).duplicated().to_numpy()
    rows = (rows[first] if first.sum() >= _ROWS_FOR_A_FORMULA else rows)[:_SAMPLE]
    sample, y, roles = checked.table.iloc[rows], y.iloc[rows], checked.roles
    # A target that was cut into bands can be given away as a band or as a mark.
    forms = [y, sample[y.name].astype(float)] if roles.bands is not None else [y]
    targets = [_target_values(form, is_category=form.dtype.kind != "f") for form in forms]
    # The mark behind a pass is in ranks and totals too, even if the user has left it out.
    unused = [n for n, use in checked.uses.items() if use in ("dropped", "not chosen")]
    unused_marks = _numbers(sample, unused) if targets[-1].is_category else pd.DataFrame()
    names = [name for name in checked.predictors if name not in roles.figures]
    found = {name: _leak(sample[name], targets) for name in [*names, *unused_marks]}
    leaks: dict[str, Leak] = {name: leak for name, leak in found.items() if leak}
    others = sample.drop(columns=y.name)
    marks = [forms[-1]]
    if targets[-1].is_category:
        behind = _numbers(sample, [name for name, leak in leaks.items() if leak in LEFT_OUT])
        marks = [cells for _, cells in behind.items() if _is_cut_from(y, cells.to_numpy())]
        # A rank may settle the classes too, but totals are sums of the mark.
        marks = sorted(marks, key=lambda cells: named_as_rank(str(cells.name)))[:1]
        numbers = _numbers(sample, _still_in(names, leaks))
        leaks |= dict.fromkeys(ranks_of_classes(y, numbers, others, as_list(roles.cohort)), "rank")
    for mark in marks:
        leaks |= _derived(others, _still_in(names, leaks), mark, as_list(roles.cohort))
    return leaks


def _still_in(names: Iterable[str], leaks: dict[str, Leak]) -> list[str]:
    return [name for name in names if leaks.get(name) not in LEFT_OUT]


def _numbers(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    kinds = {name: dtype.kind for name, dtype in table.dtypes.items()}
    names = [name for name in names if kinds[name] in "iuf"]
    values = table[names].to_numpy(float, na_value=np.nan)
    return pd.DataFrame(np.where(np.isinf(values), np.nan, values), table.index, names)


def _derived(
    table: pd.DataFrame, names: list[str], mark: pd.Series, cohort: list[str]
) -> dict[str, Leak]:
    """Of `names`: totals that contain the mark, and grades and ranks made from either."""
    totals = totals_of(mark, _numbers(table, names))
    leaks: dict[str, Leak] = {n: "total" if sure else "may contain" for n, sure in totals.items()}
    sources: list[tuple[pd.Series, Leak]] = [(mark, "copy")]
    sources += [(table[name].astype(float), leak) for name, leak in leaks.items()]
    for source, leak in sources:
        rest = [name for name in _still_in(names, leaks) if name != source.name]
        ranks = ranks_of(source, _numbers(table, rest), table, cohort)
        marks = source.to_numpy()
        leaks |= {name: leak for name in rest if _is_cut_from(table[name], marks)}
        leaks |= dict.fromkeys(ranks, "rank" if leak in LEFT_OUT else leak)
    return leaks


def _is_cut_from(cells: pd.Series, marks: Floats) -> bool:
    """Whether a column holds grades that follow from the marks."""
    codes, grades = pd.factorize(cells.array)
    known = (codes >= 0) & ~np.isnan(marks)
    if not 2 <= len(grades) <= _MOST_GRADES or not known.any():
        return False
    return _gives_away(marks[known], _Values(codes[known].astype(float), True)) == "settles"


def _target_values(y: pd.Series, *, is_category: bool) -> _Values:
    return _Values(np.asarray(pd.factorize(y)[0] if is_category else y, float), is_category)


def _leak(cells: pd.Series, targets: list[_Values]) -> Leak | None:
    """How a column gives the target away, if it does. The rows must be in random order."""
    column, values = read_column(cells)
    source = _Values(values, column.kind == "category")
    if any(_is_copy(source, target) for target in targets):
        return "copy"
    if len(values) < 3 * SMALLEST_GROUP:
        return None
    cases = _cases(cells, source)
    if any(_settles_for_many(case, target) for case in cases for target in targets):
        return "settles"
    found = {_gives_away(values, target) for target in targets}
    return "settles" if "settles" in found else "nearly" if "nearly" in found else None


def _cases(cells: pd.Series, source: _Values) -> list[Codes]:
    """Ways to sort students into cases that have no order: filled in or not, and by value.

    The ends of a scale are not among them. Those with the best marks do all pass, and so may all
    of one school, and that is known in good time.
    """
    values, missing = source.values, np.isnan(source.values)
    cases = [missing.astype(np.intp)] if missing.any() else []
    distinct, codes = np.unique(values, return_inverse=True)
    if named_as_groups([str(cells.name)]) or missing.all():
        return cases
    if source.is_category:
        is_ordered = isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered
        labels = cells.dropna().unique()
        is_scale = is_ordered or (len(labels) > 2 and all(is_letter_grade(str(v)) for v in labels))
        return cases if is_scale else [*cases, codes]
    if np.count_nonzero(~np.isnan(distinct)) == 2:
        return [*cases, codes]
    # A zero often stands for "not filled in", as in a refund or the days since leaving.
    return [*cases, (values > 0).astype(np.intp)] if np.mean(values == 0) > 0.5 else cases


def _settles_for_many(cases: Codes, target: _Values) -> bool:
    """Whether nearly all students of one case have one outcome, and no other case comes near."""
    if target.is_category:
        outcomes = target.values.astype(np.intp)
        if _gives_away(cases.astype(float), target):
            return True
    else:
        # The one number that many can share is the lowest, such as 0 for those who left.
        outcomes = (target.values == target.values.min()).astype(np.intp)
    n_outcomes = outcomes.max() + 1
    counts = np.bincount(cases * n_outcomes + outcomes, minlength=(cases.max() + 1) * n_outcomes)
    counts = counts.reshape(-1, n_outcomes)
    counts = counts[counts.sum(axis=1) >= max(SMALLEST_GROUP, _MANY * len(cases))]
    sizes, overall = counts.sum(axis=1), np.bincount(outcomes) / len(outcomes)
    for outcome in range(0 if target.is_category else 1, n_outcomes):
        rates = counts[:, outcome] / sizes
        settled = rates >= 1 - (_EXCEPTIONS_TO_THE_USUAL if overall[outcome] > 0.5 else _EXCEPTIONS)
        if settled.all() or not settled.any():
            continue
        next_rate = rates[~settled].max()
        by_chance = max(next_rate, overall[outcome]) ** sizes[settled].sum()
        if next_rate <= _NEXT_STEP and by_chance < _BY_CHANCE:
            return True
    return False


def _gives_away(values: Floats, target: _Values) -> Literal["settles", "nearly"] | None:
    in_order = target.values[np.argsort(values, kind="stable")]
    if not target.is_category:
        explained = 1 - np.mean(np.diff(in_order) ** 2) / (2 * in_order.var() or np.inf)
        if not in_order.var() or explained < _NEARLY_NUMBERS:
            return None
        return "settles" if explained >= _SETTLES_NUMBERS else "nearly"
    codes = in_order.astype(np.intp)
    counts = np.bincount(codes)
    changed = np.flatnonzero(np.diff(codes))
    changes = np.bincount(np.r_[codes[changed], codes[changed + 1]], minlength=len(counts))
    by_chance = 2 * counts * (1 - counts / len(codes))
    # A handful of students with a rare outcome may be the weakest by any good measure.
    if len(codes) - counts.max() < SMALLEST_GROUP:
        return None
    explained = 1 - changes.sum() / by_chance.sum()
    if explained >= _SETTLES_CLASSES and len(codes) >= _ROWS_FOR_A_FORMULA:
        return "settles"
    large = counts >= max(2 * SMALLEST_GROUP, len(codes) / 10)
    one_class = (changes <= (1 - _NEARLY_ONE_CLASS) * by_chance)[large].any()
    return "nearly" if one_class or explained >= _NEARLY_CLASSES else None


def _is_copy(source: _Values, target: _Values) -> bool:
    known = ~np.isnan(source.values)
    values, outcomes = source.values[known], target.values[known]
    if known.mean() < 0.5 or len(values) < _ROWS_FOR_A_COPY:
        return False
    if not np.ptp(values) or not np.ptp(outcomes):
        return False
    # The same mark on another scale, rounded.
    are_numbers = not source.is_category and not target.is_category
    if are_numbers and abs(np.corrcoef(values, outcomes)[0, 1]) > 0.9999:
        return True
    forwards = _determines(_Values(values, source.is_category), outcomes)
    backwards = _determines(_Values(outcomes, target.is_category), values)
    if len(values) < _ROWS_FOR_A_FORMULA:
        return forwards and backwards
    # A grade cut from the target, or the mark that the target was cut from.
    return (forwards and _is_varied(outcomes)) or (backwards and _is_varied(values))


def _determines(source: _Values, result: Floats) -> bool:
    """Whether `result` follows from `source`: by a table of its categories, or by cut-offs."""
    order = np.argsort(source.values)
    changes = np.diff(result[order]) != 0
    same_source = np.diff(source.values[order]) == 0
    if (changes & same_source).any():
        return False
    if source.is_category:
        # Categories that seldom repeat determine anything.
        return bool(same_source.mean() >= 0.5)
    n_results = len(pd.unique(result))
    one_way = len(np.unique(np.sign(np.diff(result[order])[changes]))) == 1
    return one_way or bool(changes.sum() == n_results - 1 and n_results <= len(result) / 5)


def _is_varied(values: NDArray[Any]) -> bool:
    return bool(len(values) - pd.Series(values).value_counts().iloc[0] >= SMALLEST_GROUP)
