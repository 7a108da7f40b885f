"""How a new table differs from the one that a model learnt from, and whose rows to doubt."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.encoding import UNSEEN, category_text
from edutree.encoding.encoder import MAX_ONE_HOT
from edutree.prediction.summaries import QUANTILES, ColumnSummary, Floats
from edutree.runtime import map_long
from edutree.wording import counted, listed, number

TOO_LITTLE_DATA = "too little data to judge"
# The share of students that must have moved, beyond chance, for a column to count as shifted.
_SHIFT = 0.2
# The model has learnt what a gap means in a column where this share of cells was empty.
_USUAL_GAPS = 0.1
# By how many times the typical value must change for a new scale: if values leave the earlier
# range; if they stay at its low end, as weak students' may; and if they are too few to say more.
_BEYOND_RANGE, _WITHIN_RANGE, _FEW_VALUES = 1.8, 3, 30


def check_new(
    summaries: Sequence[ColumnSummary], values: Floats, frame: pd.DataFrame, n_jobs: int | None
) -> tuple[list[Finding], NDArray[np.object_]]:
    """The findings, and for each row a caution, which is empty if there is no reason for one."""

    def examine(
        summary: ColumnSummary, column: Floats, cells: pd.Series
    ) -> tuple[list[Finding], NDArray[np.bool_]]:
        rescaled = _changed_scale(summary, column)
        far_out = _far_out(summary, column)
        finding = rescaled or _out_of_range(summary, column, far_out) or _shifted(summary, column)
        unseen = _unseen(summary, cells, column == UNSEEN)
        doubted = ~np.isnan(column) if rescaled else far_out
        doubted = doubted | ((column == UNSEEN) & summary.proven & _knows_all_values(summary))
        return list(filter(None, [finding, unseen, _more_gaps(summary, column)])), doubted

    findings: list[Finding] = []
    cautions = np.full(len(frame), "", dtype=object)
    given = (frame[summary.name] for summary in summaries)
    examined = map_long(examine, len(frame), summaries, values, given, n_jobs=n_jobs)
    for summary, (found, doubted) in zip(summaries, examined, strict=True):
        findings += found
        cautions[doubted] = f"{summary.name} is outside what the model has seen"
    thin = _too_little_data(summaries, values)
    cautions[thin] = TOO_LITTLE_DATA
    if thin.any():
        text = f"Marked {counted(int(thin.sum()), 'student')} as having {TOO_LITTLE_DATA}."
        findings.append(Finding("too_little_data", text))
    return findings, cautions


def _too_little_data(summaries: Sequence[ColumnSummary], values: Floats) -> NDArray[np.bool_]:
    """Rows that lack most of the columns, or most of what the model relies on."""
    gaps = np.isnan(values)
    lacking, relied_on = np.zeros((2, values.shape[1]))
    for summary, empty in zip(summaries, map(np.flatnonzero, gaps), strict=True):
        lacking[empty] += max(1 - 2 * summary.gaps, 0)
        relied_on[empty] += summary.importance * (summary.gaps < _USUAL_GAPS)
    usually_filled = sum(max(1 - 2 * summary.gaps, 0) for summary in summaries)
    return np.asarray((lacking > usually_filled / 2) | (relied_on > 0.5))


def _knows_all_values(summary: ColumnSummary) -> bool:
    """Whether it is a category with so few values that a new one is a surprise."""
    return summary.column.kind == "category" and len(summary.column.categories) <= MAX_ONE_HOT


def _far_out(summary: ColumnSummary, column: Floats) -> NDArray[np.bool_]:
    if summary.column.kind != "number":
        return np.zeros(len(column), dtype=bool)
    low, high = summary.quantiles[0], summary.quantiles[-1]
    reach = max(high - low, 1 if low % 1 == high % 1 == 0 else 0)
    return (column < low - reach) | (column > high + reach)


def _changed_scale(summary: ColumnSummary, column: Floats) -> Finding | None:
    if summary.column.kind != "number" or not _is_rescaled(np.array(summary.quantiles), column):
        return None
    text = (
        f"{summary.name!r} seems to be on a changed scale: it ran from {_range(summary)}, and now "
        f"runs from {number(np.nanmin(column))} to {number(np.nanmax(column))}. Convert it, or the "
        "predictions are wrong."
    )
    return Finding("scale", text, (summary.name,), warning=True)


def _is_rescaled(quantiles: Floats, column: Floats) -> bool:
    # Zero is zero on any scale.
    before, now = (np.abs(values[np.abs(values) > 0]) for values in (quantiles[1:-1], column))
    before = before if len(before) else np.abs(quantiles).max(keepdims=True)
    if not len(now) or not before.min() > 0:
        return False
    outside = np.sum((column != 0) & ((column < quantiles[0]) | (column > quantiles[-1])))
    if 2 * outside <= len(now) and now.max() >= max(1, before.max() / _WITHIN_RANGE):
        return False
    ratio = np.median(now) / np.median(before)
    factor = max(ratio, 1 / ratio)
    if 2 * outside > len(now) and factor >= (_BEYOND_RANGE if len(now) >= 5 else _FEW_VALUES):
        return True
    # A scale that has shrunk, as from percentages to shares, may lie inside the old one.
    if now.max() < 1 < np.median(before) and factor >= _FEW_VALUES and not (quantiles % 1).any():
        return True
    shrunk = np.quantile(now, 0.75) < before.min() and now.max() * _WITHIN_RANGE < before.max()
    # Counts of 1 and 2 are what weak students have on the old scale.
    varied = len(now) >= SMALLEST_GROUP and len(np.unique(now)) > 3
    return bool(shrunk and varied and factor >= _WITHIN_RANGE)


def _out_of_range(
    summary: ColumnSummary, column: Floats, far_out: NDArray[np.bool_]
) -> Finding | None:
    if summary.column.kind != "number":
        return None
    outside = int(np.sum((column < summary.quantiles[0]) | (column > summary.quantiles[-1])))
    if outside >= 5 and 2 * outside >= np.sum(~np.isnan(column)):
        text = (
            f"{summary.name!r} is outside its earlier range, {_range(summary)}, in "
            f"{counted(outside, 'row')}. See that its scale is the same; if it is a year or the "
            "like, fit a model without it."
        )
    elif far_out.any():
        text = (
            f"{summary.name!r} has {counted(int(far_out.sum()), 'value')} far outside its earlier "
            f"range, {_range(summary)}; the first is in data row {far_out.argmax() + 1}. Look for "
            "a slip in typing, or a changed scale."
        )
    else:
        return None
    return Finding("range", text, (summary.name,), warning=True)


def _range(summary: ColumnSummary) -> str:
    return f"{number(summary.quantiles[0])} to {number(summary.quantiles[-1])}"


def _shifted(summary: ColumnSummary, column: Floats) -> Finding | None:
    known = np.sort(column[~np.isnan(column)])
    # Dates move on every year.
    if summary.column.kind == "date" or len(known) < SMALLEST_GROUP:
        return None
    if summary.quantiles:
        below = np.searchsorted(known, summary.quantiles, "left") / len(known)
        up_to = np.searchsorted(known, summary.quantiles, "right") / len(known)
        moved = np.maximum(below - QUANTILES, QUANTILES - up_to).max()
        change = (
            f"its mean is now {number(known.mean(), 3)}, and was about "
            f"{number(np.trapezoid(summary.quantiles[1:-1]) / (len(QUANTILES) - 3), 3)}"
        )
    elif summary.column.counts and len(seen := known[known >= 0].astype(np.intp)):
        before = np.array(summary.column.counts) / sum(summary.column.counts)
        now = np.bincount(seen, minlength=len(before)) / len(seen)
        most = int(np.abs(now - before).argmax())
        moved = abs(now - before)[most]
        change = f"{summary.text(most)!r} is now {now[most]:.0%}, and was {before[most]:.0%}"
    else:
        return None
    if not moved > _SHIFT + 1.5 / np.sqrt(len(known)):
        return None
    text = (
        f"{summary.name!r} has shifted: {change}. See that the column still means the same; if "
        "the students have changed, fit again when their outcomes are known."
    )
    return Finding("shift", text, (summary.name,), warning=True)


def _unseen(summary: ColumnSummary, cells: pd.Series, unseen: NDArray[np.bool_]) -> Finding | None:
    if summary.column.kind != "category" or not unseen.any():
        return None
    new = map(category_text, cells[unseen].astype(object).value_counts().index)
    text = (
        f"{summary.name!r} has categories unseen in training, in "
        f"{counted(int(unseen.sum()), 'row')}: {listed(new, 5)}. The model knows nothing of them; "
        "if they are new spellings, change them back."
    )
    return Finding("unseen", text, (summary.name,), warning=bool(unseen.mean() >= 0.05))


def _more_gaps(summary: ColumnSummary, column: Floats) -> Finding | None:
    now = np.isnan(column).mean()
    if now - summary.gaps <= _SHIFT + 1.5 / np.sqrt(len(column)):
        return None
    text = (
        f"{summary.name!r} is empty in {now:.0%} of rows, and was in {summary.gaps:.0%}. "
        "Fill it in, or fit a model without it."
    )
    return Finding("gaps", text, (summary.name,), warning=True)
