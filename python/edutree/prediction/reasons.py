"""Why the model ranks a student high, in the user's own columns and values.

A column's effect is how much the model's answer falls when the student's value is replaced by
those of other students. It is measured on the model itself, so it holds for every kind of model.
Only columns that helped on held-out students are tried: every model also fits some noise.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from edutree.encoding import category_text
from edutree.prediction.summaries import ColumnSummary, Floats, values_frame

N_REASONS = 3
# Each column that is tried costs several predictions of every student.
MOST_COLUMNS = 40
# A small table proves little, so a column with this share of the importance is tried regardless.
_MAJOR = 0.1
_CELLS_AT_ONCE = 2**22
# An effect under this share of the student's largest is within the model's own noise.
_LEAST_EFFECT = 0.1


def reasons(
    summaries: Sequence[ColumnSummary],
    values: Floats,
    cells: pd.DataFrame,
    evidence: Callable[[pd.DataFrame], Floats],
) -> list[list[str]]:
    """`N_REASONS` texts for each student, the strongest first, and empty where there are fewer.

    `values` are the students' `cells` as `read_values` gives them.
    """
    by_importance = np.argsort([-summary.importance for summary in summaries], kind="stable")
    helpful = [n for n in by_importance if summaries[n].proven or summaries[n].importance > _MAJOR]
    tried = (helpful or by_importance.tolist())[:MOST_COLUMNS]
    step = max(1, _CELLS_AT_ONCE // (len(summaries) * len(tried) * 5))
    parts = [values[:, start : start + step] for start in range(0, len(cells), step)]
    effects = np.vstack([_effects(summaries, part, tried, evidence) for part in parts])
    strongest = np.argsort(-effects, axis=1, kind="stable")[:, :N_REASONS]
    real = effects > np.maximum(_LEAST_EFFECT * effects.max(axis=1, keepdims=True), 1e-9)
    raw = [cells[summary.name].array for summary in summaries]
    found = []
    for row, candidates in enumerate(strongest):
        columns = [tried[place] for place in candidates if real[row, place]]
        texts = [_reason(summaries[c], values[c, row], raw[c][row]) for c in columns]
        found.append(texts + [""] * (N_REASONS - len(texts)))
    return found


def _effects(
    summaries: Sequence[ColumnSummary],
    values: Floats,
    tried: list[int],
    evidence: Callable[[pd.DataFrame], Floats],
) -> Floats:
    """Students by tried columns. All the changed rows go to the model in one call."""
    changes = [
        (place, column, value, weight)
        for place, column in enumerate(tried)
        for value, weight in zip(*summaries[column].references(), strict=True)
    ]
    changed = np.repeat(values[:, None, :], len(changes) + 1, axis=1)
    weights = np.zeros((len(changes), len(tried)))
    for number, (place, column, value, weight) in enumerate(changes):
        changed[column, number] = value
        weights[number, place] = weight
    frame = values_frame([s.column for s in summaries], changed.reshape(len(values), -1))
    answers = evidence(frame).reshape(len(changes) + 1, -1)
    return np.asarray((answers[-1] - answers[:-1]).T @ weights)


def _reason(summary: ColumnSummary, value: float, cell: object) -> str:
    column = summary.column
    if np.isnan(value):
        if summary.gaps > 0.5:
            return f"{column.name} is empty, as for most students"
        fact = f"{column.name} is empty"
    else:
        shown = category_text(cell) if column.kind == "category" else summary.text(value)
        fact = f"{column.name} = {shown}"
    usual = summary.text(summary.usual)
    if value == summary.usual and (summary.usual_share > 0.5 or column.kind == "category"):
        return f"{fact}, as for {summary.usual_share * (1 - summary.gaps):.0%} of students"
    if summary.usual_share > 0.5:
        return f"{fact}, where most have {usual}"
    if column.kind == "category":
        return f"{fact}, where the commonest is {usual}"
    if value == summary.typical:
        return f"{fact}, which is typical"
    return f"{fact}, where {summary.text(summary.typical)} is typical"
