"""Columns that settle the outcome for some students, as a date of leaving does."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.agreement import Values
from edutree.checks.derived import correlations
from edutree.checks.names import named_as_groups
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.spellings import is_letter_grade
from edutree.checks.table import read_column

Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]

# A value settles an outcome if this share of all students hold it, and so few of them have another
# outcome. Good students do all but always pass, so the commonest outcome allows fewer exceptions.
_MANY, _EXCEPTIONS, _EXCEPTIONS_TO_THE_USUAL = 0.02, 0.01, 0.002
# An honest predictor gets there by steps, so one of its other values has a rate above this.
_NEXT_STEP = 0.8
# Thousands of values and classes are tried, so luck must be far rarer than that.
_BY_CHANCE = 1e-6
# A rough prediction is enough to tell the plain cases: from a few columns, in a few steps.
_MOST_COLUMNS, _MOST_STEPS = 5, 20


def settling_columns(
    table: pd.DataFrame, honest: pd.DataFrame, targets: list[Values]
) -> dict[str, bool]:
    """The columns that settle an outcome for some students, each with whether it surely leaks.

    One is passed over if the `honest` numbers foretell as much. But what is filled in for those
    students alone stays in doubt, and a date of theirs is no verdict on earlier marks at all.
    """
    found = {
        name: [s for cases in cases_of(cells) for t in targets for s in _settled(cases, t)]
        for name, cells in table.items()
    }
    suspects = [name for name, settled in found.items() if settled]
    honest, leaks = honest.drop(columns=suspects, errors="ignore"), {}
    for name in suspects:
        cells = table[name]
        sure = cells.dtype.kind == "M" or not all(_foreseen(*s, honest) for s in found[name])
        if sure or any((rows == cells.notna()).all() for rows, _ in found[name]):
            leaks[name] = sure
    return leaks


def cases_of(cells: pd.Series) -> list[Codes]:
    """Ways to sort students into cases that have no order: filled in or not, and by value.

    The ends of a scale are not among them. Those with the best marks do all pass, and so may all
    of one school, and that is known in good time.
    """
    column, values = read_column(cells)
    missing = np.isnan(values)
    cases = [missing.astype(np.intp)] if missing.any() else []
    if named_as_groups([str(cells.name)]) or missing.all():
        return cases
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if column.kind == "category":
        is_ordered = isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered
        labels = cells.dropna().unique()
        is_scale = is_ordered or (len(labels) > 2 and all(is_letter_grade(str(v)) for v in labels))
        return cases if is_scale else [*cases, codes]
    if np.count_nonzero(~np.isnan(distinct)) == 2:
        return [*cases, codes]
    # A zero often stands for "not filled in", as in a refund or the days since leaving.
    return [*cases, (values > 0).astype(np.intp)] if np.mean(values == 0) > 0.5 else cases


def _settled(cases: Codes, target: Values) -> Iterator[tuple[Mask, Mask]]:
    """For each outcome that some cases settle while no other comes near: their rows, and its."""
    # The one number that many can share is the lowest, such as 0 for those who left.
    is_lowest = target.values == target.values.min()
    outcomes = (target.values if target.is_category else is_lowest).astype(np.intp)
    n_outcomes = outcomes.max() + 1
    counts = np.bincount(cases * n_outcomes + outcomes, minlength=(cases.max() + 1) * n_outcomes)
    counts = counts.reshape(-1, n_outcomes)
    large = np.flatnonzero(counts.sum(axis=1) >= max(SMALLEST_GROUP, _MANY * len(cases)))
    sizes, overall = counts[large].sum(axis=1), np.bincount(outcomes) / len(outcomes)
    for outcome in range(0 if target.is_category else 1, n_outcomes):
        rates = counts[large, outcome] / sizes
        settled = rates >= 1 - (_EXCEPTIONS_TO_THE_USUAL if overall[outcome] > 0.5 else _EXCEPTIONS)
        if settled.all() or not settled.any():
            continue
        next_rate = rates[~settled].max()
        by_chance = max(next_rate, overall[outcome]) ** sizes[settled].sum()
        if next_rate <= _NEXT_STEP and by_chance < _BY_CHANCE:
            yield np.isin(cases, large[settled]), outcomes == outcome


def _foreseen(settled: Mask, has_outcome: Mask, numbers: pd.DataFrame) -> bool:
    """Whether other columns show the `settled` students to be the plainest cases of the outcome.

    Those with last year's prize are, and all pass. Those with a date of leaving look much like any
    others who fail.
    """
    outcome = pd.Series(has_outcome, numbers.index, float)
    best = numbers[correlations(outcome, numbers).index[:_MOST_COLUMNS]]
    centred = (best - best.mean()).fillna(0).to_numpy(float)
    scores = pd.Series(centred @ np.linalg.lstsq(centred, outcome, rcond=None)[0], outcome.index)
    n_steps = min(_MOST_STEPS, len(scores) // SMALLEST_GROUP)
    doubt = 1 - outcome.groupby(np.ceil(scores.rank(pct=True) * n_steps)).transform("mean")
    return bool(doubt[settled].mean() < min(1 - _NEXT_STEP, doubt[has_outcome].mean() / 2))
