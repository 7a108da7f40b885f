"""What sets each group of students apart from all students."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.encoding.encoder import MAX_ONE_HOT
from edutree.prediction.summaries import ColumnSummary, Floats

# A difference of fewer standard deviations than this is not worth a word.
NOTABLE, STRIKING = 0.3, 0.8
_ALIKE, _ROWS_FOR_FAMILIES = 0.75, 2_000
_COLUMNS = ["group", "column", "family", "trait", "is_share", "level", "overall", "effect"]


def group_traits(
    columns: tuple[ColumnSummary, ...], values: Floats, groups: NDArray[np.intp]
) -> pd.DataFrame:
    """A row for each group and trait: a number's average, or the share with some value.

    `level` is the group's figure and `overall` that of all students, both as text. `effect` is
    their difference in standard deviations. A figure that rests on too few students is left out.
    Columns of one `family` say much the same.
    """
    rows = []
    for summary, cells, family in zip(columns, values, _families(columns, values), strict=True):
        for trait, is_share, measure in _measures(summary, cells):
            known = ~np.isnan(measure)
            if np.count_nonzero(measure if is_share else known) < SMALLEST_GROUP:
                continue
            numbers, members = measure[known], groups[known]
            sizes, mean, spread = np.bincount(members), numbers.mean(), numbers.std() or 1.0
            levels = np.bincount(members, numbers) / sizes.clip(1)
            overall = (
                _share_text(mean, len(numbers))
                if is_share
                else _average_text(summary, mean, spread)
            )
            for group in np.flatnonzero(sizes >= SMALLEST_GROUP).tolist():
                level = levels[group]
                text = (
                    _share_text(level, sizes[group])
                    if is_share
                    else _average_text(summary, level, spread)
                )
                effect = (level - mean) / spread
                rows.append((group, summary.name, family, trait, is_share, text, overall, effect))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"is_share": bool, "effect": float})


def strongest(traits: pd.DataFrame, limit: int, one_per: str = "column") -> pd.DataFrame:
    """Of one group's traits, the most notable, at most one for each column or family."""
    # What a group has reads better than what it lacks, so that wins a near tie.
    weight = traits["effect"].abs() * np.where(traits["is_share"] & (traits["effect"] < 0), 0.8, 1)
    ranked = traits.loc[
        weight[traits["effect"].abs() >= NOTABLE].sort_values(ascending=False).index
    ]
    return ranked.drop_duplicates(one_per).head(limit)


def in_words(trait: Any) -> str:
    """A row of `group_traits` as a phrase, such as "much higher attendance"."""
    degree = "much " if abs(trait.effect) >= STRIKING else ""
    if trait.is_share:
        return f"{trait.trait} {degree}{'more' if trait.effect > 0 else 'less'} often"
    return f"{degree}{'higher' if trait.effect > 0 else 'lower'} {trait.trait}"


def _measures(summary: ColumnSummary, cells: Floats) -> Iterator[tuple[str, bool, Floats]]:
    name, gaps = summary.name, np.isnan(cells)
    if summary.column.kind == "category":
        for code, value in enumerate(summary.column.categories[:MAX_ONE_HOT]):
            yield f"{name} = {value}", True, (cells == code).astype(float)
    elif ((cells == 0) | (cells == 1) | gaps).all():
        for flag in (1, 0):
            yield f"{name} = {summary.text(flag)}", True, (cells == flag).astype(float)
    else:
        yield name, False, cells
    if gaps.any():
        yield f"{name} is missing", True, gaps.astype(float)


def _families(columns: tuple[ColumnSummary, ...], values: Floats) -> list[int]:
    """For each column, the first that it is closely correlated with, which may be itself."""
    sample = values[:, :: values.shape[1] // _ROWS_FOR_FAMILIES + 1]
    known = ~np.isnan(sample) & [[summary.column.kind != "category"] for summary in columns]
    means = sample.sum(axis=1, where=known, keepdims=True) / known.sum(axis=1, keepdims=True).clip(
        1
    )
    centred = np.where(known, sample - means, 0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-300)
    alike = (np.abs(centred @ centred.T) >= _ALIKE) | np.eye(len(columns), dtype=bool)
    return list(alike.argmax(axis=1))


def _average_text(summary: ColumnSummary, average: float, spread: float) -> str:
    if summary.column.kind == "date":
        return summary.text(average)
    decimals = int(np.clip(np.ceil(1.3 - np.log10(spread)), 0, 8))
    return f"{average:z,.{decimals}f}"


def _share_text(level: float, size: int) -> str:
    # An exact share would count a handful of students, or the handful of exceptions.
    few = np.ceil(100 * SMALLEST_GROUP / size)
    if round(level * size) < SMALLEST_GROUP and level <= 0.5:
        return f"under {few:.0f}%" if few <= 50 else "a minority"
    if round((1 - level) * size) < SMALLEST_GROUP:
        return f"over {100 - few:.0f}%" if few <= 50 else "most"
    return f"{level:.0%}"
