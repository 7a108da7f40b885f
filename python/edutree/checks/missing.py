"""Numbers that are no values: codes for a missing one, such as -99, and slips in the target."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.cleaning import holds_code, moments_of, without
from edutree.checks.findings import Finding
from edutree.checks.roles import NONE
from edutree.checks.table import MOST_NAMED, CheckedTable, Floats
from edutree.encoding import category_text
from edutree.errors import InputError
from edutree.wording import as_list, counted, find_column, listed, number

# What surveys and old record systems write for "missing", "refused" and "does not apply".
_HIGH_CODES = [10**n - less for n in range(2, 10) for less in (1, 2, 3)] + [77, 88, 777, 888, 8888]
_CODES = frozenset([9, *_HIGH_CODES, -1, -7, -8, -9, *(-code for code in _HIGH_CODES)])
# Databases write their first or last day for "never" and "not yet".
_NO_DATE_UNTIL, _NO_DATE_FROM = np.datetime64("1900-01-01"), np.datetime64("2900-01-01")
# How far beyond the other values a code must lie, as a share of their size. A real value may
# happen to be 99 once; it seldom repeats with nothing near it.
_GAP_IF_RARE, _GAP_IF_REPEATED, _REPEATS = 0.8, 0.3, 3
# A code in more of the target's rows than this is one of the outcomes.
_MOST_CODED_TARGETS = 0.2
# A target is wild if it lies this many times the range of all others beyond them. Even the
# greatest of a thousand incomes seldom does; 750 typed for 75 does.
_WILD, _MOST_WILD, _VALUES_FOR_A_RANGE = 4, 0.01, 12
_ROWS_NAMED = 5


def clear_missing_codes(checked: CheckedTable) -> CheckedTable:
    """Empty the cells that hold a declared code, or a usual one far from the other values."""
    roles, table = checked.roles, checked.table
    names = [*as_list(roles.target), *checked.predictors, *roles.audit, *as_list(roles.baseline)]
    names = list(dict.fromkeys([*names, *as_list(roles.cohort)]))
    declared, found = _declared(roles.missing, names, table.columns), {}
    if as_list(roles.missing) != [NONE]:
        as_given = {*roles.keep, *roles.categorical, *roles.figures}
        amounts = [name for name in names if name not in as_given]
        found = checked.examine(
            lambda cells: _usual_codes(cells, declared.get(cells.name, ()), roles.target), amounts
        )
    codes = {name: (*declared.get(name, ()), *found.get(name, ())) for name in declared | found}
    coded = {name: holds_code(table[name], codes[name]) for name in codes}
    cleared = {name: without(table[name], rows) for name, rows in coded.items() if rows.any()}
    checked = checked.with_columns(cleared).changed(
        cleaning=replace(checked.cleaning, missing_codes=codes)
    )
    text = "In {}, the codes given for `missing=` count as missing values."
    checked = checked.noting("missing_code", text, (n for n in cleared if n not in found))
    return checked.adding(_codes_found(table, found)) if found else checked


def _codes_found(table: pd.DataFrame, found: dict[str, list[str]]) -> Finding:
    places = (
        f"{listed(codes, quoted=False)} in {name!r} "
        f"({_rows(table, holds_code(table[name], codes))})"
        for name, codes in found.items()
    )
    text = (
        f"Taken as codes for a missing value: {listed(places, MOST_NAMED, quoted=False)}. "
        "`missing=` declares such codes, and `keep=` uses a column's numbers as they are."
    )
    return Finding("missing_code", text, tuple(found), warning=True)


def clear_wild_targets(checked: CheckedTable) -> CheckedTable:
    """Empty a target that is far from all others: one is enough to ruin a regression."""
    roles = checked.roles
    if roles.target is None or roles.target in [*roles.keep, *roles.categorical]:
        return checked
    cells = checked.table[roles.target]
    if cells.dtype.kind not in "iuf" or roles.task == "classification":
        return checked
    values = cells.to_numpy(float, na_value=np.nan)
    low, high = _tame_range(np.sort(values[np.isfinite(values)]))
    if not (wild := np.isfinite(values) & ((values < low) | (values > high))).any():
        return checked
    text = (
        f"Left out {_rows(checked.table, wild)}, where {roles.target!r} is "
        f"{listed(map(number, np.unique(values[wild])), _ROWS_NAMED, quoted=False)} and all others "
        f"run from {number(low)} to {number(high)}. Correct a slip, or name the target in `keep=`."
    )
    finding = Finding("wild_target", text, (roles.target,), warning=True)
    return checked.with_columns({roles.target: cells.mask(wild)}).adding(finding)


def _declared(given: object, names: list[str], columns: pd.Index) -> dict[str, tuple[str, ...]]:
    """The user's codes by column. In a list, "reading=-99" is for one column and -99 for all."""
    pairs: list[tuple[str | None, object]] = []
    if isinstance(given, Mapping):
        pairs = [(str(name), code) for name, codes in given.items() for code in as_list(codes)]
    elif as_list(given) != [NONE]:
        parts = (category_text(code).rpartition("=") for code in as_list(given))
        pairs = [(name.strip() or None, code) for name, _, code in parts]
    codes: dict[str, tuple[str, ...]] = {}
    for column, code in pairs:
        if not (text := category_text(code).strip()):
            raise InputError("`missing=` has an empty code; give one such as -99 or reading=-99.")
        for name in names if column is None else [find_column(column, columns, "missing")]:
            codes[name] = (*codes.get(name, ()), text)
    return codes


def _usual_codes(cells: pd.Series, declared: tuple[str, ...], target: str | None) -> list[str]:
    """The usual codes at either end of a column, if they stand apart from the rest."""
    if cells.dtype.kind == "M":
        days = np.unique(moments_of(cells.dropna()).astype("datetime64[D]"))
        return [str(day) for day in days[(days <= _NO_DATE_UNTIL) | (days >= _NO_DATE_FROM)]]
    if cells.dtype.kind not in "iuf":
        return []
    values = cells.to_numpy(float, na_value=np.nan)
    values = values[np.isfinite(values)]
    if declared:
        values = values[~holds_code(pd.Series(values), declared)]
    if not len(values) or _CODES.isdisjoint([values.min(), values.max()]):
        return []
    distinct, counts = np.unique(values, return_counts=True)
    is_code = np.isin(distinct, list(_CODES))
    if cells.name == target:
        is_code &= (counts <= _MOST_CODED_TARGETS * len(values)) & (distinct != 9)
    # Two values are the least that show what the column's real values are like.
    if len(rest := distinct[~is_code]) < 2:
        return []
    above, below = distinct > rest[-1], distinct < rest[0]
    high = _codes_beyond(distinct[above], counts[above], rest)
    low = _codes_beyond(distinct[below][::-1], counts[below][::-1], rest)
    return [category_text(code) for code in sorted([*low, *high])]


def _codes_beyond(codes: Floats, counts: NDArray[np.intp], rest: Floats) -> Floats:
    """Of the codes on one side of the other values, nearest first, those past a wide gap."""
    low, high = rest[0], rest[-1]
    for nth, code in enumerate(codes):
        gap, size = max(code - high, low - code), max(high - low, abs(high), abs(low))
        repeats = counts[nth:].sum() >= _REPEATS
        if code < 0 <= low:
            # A count or a mark is never negative, but -1 may be a step of a scale through 0.
            apart = code < -1 or (len(rest) > 2 and gap > max(1, size / 10))
        elif abs(code) < 10:
            # Counts reach 9 by themselves, so it must repeat and stand well clear of them.
            apart = repeats and gap >= 4 and abs(code) > max(abs(low), abs(high))
        elif repeats:
            apart = gap > size * _GAP_IF_REPEATED
        else:
            # One student may well have been absent 77 times, when no other was 40 times.
            apart = gap > size * _GAP_IF_RARE and (abs(code) >= 99 or code < 0)
        if apart:
            return codes[nth:]
        low, high = min(low, code), max(high, code)
    return codes[:0]


def _tame_range(values: Floats) -> tuple[float, float]:
    """The range of sorted values, without the few at either end that lie past a vast gap."""
    few = max(2, int(_MOST_WILD * len(values)))
    first, last = few, len(values) - 1 - few
    # Grades and rare counts have too few values for their range to say what is possible.
    if len(np.unique(values[first : last + 1])) < _VALUES_FOR_A_RANGE:
        return -np.inf, np.inf
    while True:
        reach = _WILD * (values[last] - values[first])
        wider = (
            int(np.searchsorted(values, values[first] - reach)),
            int(np.searchsorted(values, values[last] + reach, "right")) - 1,
        )
        if wider == (first, last):
            return float(values[first]), float(values[last])
        first, last = wider


def _rows(table: pd.DataFrame, marked: NDArray[np.bool_]) -> str:
    rows = table.index[marked] + 1
    words = counted(len(rows), "data row").partition(" ")[2]
    return f"{words} {listed(rows, _ROWS_NAMED, quoted=False)}"
