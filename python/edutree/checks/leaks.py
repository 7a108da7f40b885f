"""Columns that give the target away, and would make a model look far better than it is."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from edutree.checks.agreement import ROWS_FOR_A_FORMULA, Values, gives_away, is_copy
from edutree.checks.derived import ranks_of, ranks_of_classes, totals_of
from edutree.checks.names import named_as_rank
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.settling import cases_of, settling_columns
from edutree.checks.table import CheckedTable, Floats, read_column
from edutree.wording import as_list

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
_FEWEST_ROWS = 3 * SMALLEST_GROUP
# From A+ to F in thirds, or a scale from 0 to 20.
_MOST_GRADES = 21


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
    rows = (rows[first] if first.sum() >= ROWS_FOR_A_FORMULA else rows)[:_SAMPLE]
    sample, y, roles = checked.table.iloc[rows], y.iloc[rows], checked.roles
    # A target that was cut into bands can be given away as a band or as a mark.
    forms = [y, sample[y.name].astype(float)] if roles.bands is not None else [y]
    targets = [Values.of(form, is_category=form.dtype.kind != "f") for form in forms]
    # The mark behind a pass is in ranks and totals too, even if the user has left it out.
    unused = [n for n, use in checked.uses.items() if use in ("dropped", "not chosen")]
    unused_marks = _numbers(sample, unused) if targets[-1].is_category else pd.DataFrame()
    names = [name for name in checked.predictors if name not in roles.figures]
    found = {name: _leak(sample[name], targets) for name in [*names, *unused_marks]}
    leaks: dict[str, Leak] = {name: leak for name, leak in found.items() if leak}
    if len(sample) >= _FEWEST_ROWS:
        honest = _numbers(sample, [name for name in names if name not in leaks])
        settling = settling_columns(sample[_still_in(names, leaks)], honest, targets)
        leaks |= {name: "settles" if sure else "nearly" for name, sure in settling.items()}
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
    return gives_away(marks[known], Values(codes[known].astype(float), True)) == "settles"


def _leak(cells: pd.Series, targets: list[Values]) -> Leak | None:
    """How a column gives the whole target away, if it does. The rows must be in random order."""
    column, values = read_column(cells)
    source = Values(values, column.kind == "category")
    if any(is_copy(source, target) for target in targets):
        return "copy"
    if len(values) < _FEWEST_ROWS:
        return None
    classes = [target for target in targets if target.is_category]
    if any(gives_away(case.astype(float), t) for case in cases_of(cells) for t in classes):
        return "settles"
    found = {gives_away(values, target) for target in targets}
    return "settles" if "settles" in found else "nearly" if "nearly" in found else None
