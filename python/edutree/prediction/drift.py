"""Values in a new table that are beyond what a model has learnt from, and whose rows to doubt."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.names import courses_among
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.encoding import UNSEEN, category_text
from edutree.prediction.histograms import UNKNOWN
from edutree.prediction.new_students import NewStudents
from edutree.prediction.summaries import ColumnSummary, Floats
from edutree.runtime import map_long
from edutree.wording import counted, listed

Mask = NDArray[np.bool_]

TOO_LITTLE_DATA = "too little data to judge"
# The model has learnt what a missing value means in a column where this share had none.
_USUALLY_MISSING = 0.1
# New categories in fewer rows than this are mentioned, but need no decision.
_MANY_UNSEEN = 0.05
# By how many times the typical value must change for a new scale: if values leave the earlier
# range; if they stay at its low end, as weak students' may; and if they are too few to say more.
_BEYOND_RANGE, _WITHIN_RANGE, _FEW_VALUES = 1.8, 3, 30


def find_unknown(students: NewStudents) -> tuple[list[Finding], NDArray[np.object_]]:
    """The findings, and for each row a caution, which is empty if there is no reason for one."""
    summaries, size, relied_on = students.study.columns, len(students.X), students.relied_on
    unchecked, seasons = students.classmates.unchecked, students.study.cleaning.seasons
    ignored = {finding.columns[0] for finding in students.findings if finding.kind == "season"}

    def examine(
        summary: ColumnSummary, column: Floats, cells: pd.Series
    ) -> tuple[list[Finding], Mask]:
        if summary.name in students.study.cleaning.free_text:
            return [], np.zeros(size, dtype=bool)
        if summary.column.kind == "category":
            unseen = column == UNSEEN
            return _unseen(summary.name, cells, unseen), unseen & (summary.name in relied_on)
        if summary.name in unchecked:
            return [], np.zeros(size, dtype=bool)
        if summary.name in ignored:
            return [], ~np.isnan(column) & (summary.name in relied_on)
        if summary.name in seasons:
            return [], seasons[summary.name].excludes(column)
        is_count = summary.name in students.classmates.counts
        if not is_count and (rescaled := _changed_scale(summary, column)):
            return [rescaled], ~np.isnan(column)
        far_out = _far_out(summary, column)
        return list(filter(None, [_out_of_range(summary, column, far_out, is_count)])), far_out

    findings: list[Finding] = []
    label = students.codebook.name
    cautions = np.full(size, "", dtype=object)
    given = (students.X[summary.name] for summary in summaries)
    examined = map_long(examine, size, summaries, students.values, given, n_jobs=students.n_jobs)
    for summary, (found, doubted) in zip(summaries, examined, strict=True):
        findings += found
        cautions[doubted] = f"{label(summary.name)} is outside what the model has seen"
    for name, new in _new_groups(students).items():
        findings = [f for f in findings if (f.kind, f.columns) != ("unseen", (name,))]
        findings.append(_new_group_finding(students.table[name], new))
        cautions[new] = f"{label(name)} is new to the model"
    thin = _too_little_data(summaries, students.values, unchecked)
    cautions[thin] = TOO_LITTLE_DATA
    if thin.any():
        text = f"Marked {counted(int(thin.sum()), 'student')} as having {TOO_LITTLE_DATA}."
        findings.append(Finding("too_little_data", text))
    return findings, cautions


def _new_groups(students: NewStudents) -> dict[str, Mask]:
    """Rows of a school or course that the model has not learnt from, where that may matter."""
    known = students.study.past.groups
    # A mark means something else in a new course, even if past courses had like outcomes.
    courses = courses_among(students.X.columns)
    # A small school that is a predictor may be known to the model, though no counts are kept.
    pairs = zip(students.study.columns, students.values, strict=True)
    unseen = {s.name: codes == UNSEEN for s, codes in pairs if s.column.kind == "category"}
    found = {
        name: unseen.get(name, places == UNKNOWN) & students.table[name].notna().to_numpy()
        for name, places in students.past_groups.items()
        if known[name].differ or name in courses
    }
    return {name: new for name, new in found.items() if new.any()}


def _new_group_finding(cells: pd.Series, new: Mask) -> Finding:
    text = (
        f"{cells.name!r} has groups of which the model saw fewer than {SMALLEST_GROUP} students or "
        f"none, in {counted(int(new.sum()), 'row')}: {_commonest(cells[new])}. Groups "
        "differ, so these predictions are less sure than the model's scores say; if the names are "
        "new spellings, change them back."
    )
    return Finding("unseen", text, (str(cells.name),), warning=bool(new.mean() >= _MANY_UNSEEN))


def _too_little_data(
    summaries: Sequence[ColumnSummary], values: Floats, unchecked: Collection[str]
) -> Mask:
    """Rows that lack most of the columns, or most of what the model relies on."""
    missing = np.isnan(values)
    # Having no marks because nothing was handed in is no lack of data.
    missing[[summary.name in unchecked for summary in summaries]] = False
    lacking, relied_on = np.zeros((2, values.shape[1]))
    for summary, empty in zip(summaries, map(np.flatnonzero, missing), strict=True):
        lacking[empty] += max(1 - 2 * summary.missing, 0)
        relied_on[empty] += summary.importance * (summary.missing < _USUALLY_MISSING)
    usually_filled = sum(max(1 - 2 * summary.missing, 0) for summary in summaries)
    return np.asarray((lacking > usually_filled / 2) | (relied_on > 0.5))


def _far_out(summary: ColumnSummary, column: Floats) -> Mask:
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
        f"runs from {summary.text(np.nanmin(column))} to {summary.text(np.nanmax(column))}. "
        "Convert it, or the predictions are wrong."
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
    summary: ColumnSummary, column: Floats, far_out: Mask, is_count: bool
) -> Finding | None:
    if summary.column.kind != "number":
        return None
    outside = int(np.sum((column < summary.quantiles[0]) | (column > summary.quantiles[-1])))
    is_usual = outside >= 5 and 2 * outside >= np.sum(~np.isnan(column))
    if is_count and (is_usual or far_out.any()):
        text = (
            f"{summary.name!r} is outside its earlier range, {_range(summary)}, for "
            f"{counted(outside, 'student')}. The model has learnt from none like them."
        )
    elif is_usual:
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
    return f"{summary.text(summary.quantiles[0])} to {summary.text(summary.quantiles[-1])}"


def _unseen(name: str, cells: pd.Series, unseen: Mask) -> list[Finding]:
    if not unseen.any():
        return []
    text = (
        f"{name!r} has categories unseen in training, in {counted(int(unseen.sum()), 'row')}: "
        f"{_commonest(cells[unseen])}. The model knows nothing of them; if they are new "
        "spellings, change them back."
    )
    return [Finding("unseen", text, (name,), warning=bool(unseen.mean() >= _MANY_UNSEEN))]


def _commonest(cells: pd.Series) -> str:
    counts = cells.astype(object).value_counts().rename(category_text)
    return listed(counts.sort_index().sort_values(ascending=False, kind="stable").index, 5)
