"""What sets each group of students apart from all students."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP, are_enough
from edutree.encoding.encoder import MAX_ONE_HOT
from edutree.prediction.summaries import ColumnSummary, Floats, read_values, summarise
from edutree.wording import percent

# A difference of fewer standard deviations than this is not worth a word; 0.8 is Cohen's "large".
NOTABLE, STRIKING = 0.3, 0.8
# Columns so correlated share over half of their variance, and describing both would be repetition.
_ALIKE, _ROWS_FOR_FAMILIES = 0.75, 2_000
_COLUMNS = [
    "group",
    "column",
    "family",
    "trait",
    "is_date",
    "is_share",
    "level",
    "overall",
    "effect",
]

Codes = NDArray[np.intp]


def group_traits(
    table: pd.DataFrame, groups: Codes, students: Codes, n_jobs: int | None
) -> pd.DataFrame:
    """A row for each group and trait: a number's average, or the share with some value.

    `level` is the group's figure and `overall` that of all students, both as text. `effect` is
    their difference in standard deviations. A student counts once in a group, however many rows
    they have there, and a figure that rests on too few students is left out. Columns of one
    `family` say much the same.
    """
    rows: list[tuple[Any, ...]] = []
    if len(table.columns):
        columns = summarise(table, n_jobs)
        values = read_values([summary.column for summary in columns], table)
        members = _Members.of(groups, students)
        for summary, cells, family in zip(columns, values, _families(columns, values), strict=True):
            for trait, is_share, measure in _measures(summary, cells):
                figures = _figures(None if is_share else summary, members, members.means(measure))
                about = summary.name, family, trait, summary.column.kind == "date", is_share
                rows += [(n, *about, *rest) for n, *rest in figures]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"is_share": bool, "effect": float})


@dataclass(frozen=True)
class _Members:
    """Each student in each group, and for each row of the table which of these it belongs to."""

    groups: Codes
    students: Codes
    of_row: Codes

    @classmethod
    def of(cls, groups: Codes, students: Codes) -> Self:
        of_row, pairs = pd.factorize(groups * len(students) + students)
        return cls(pairs // len(students), pairs % len(students), of_row)

    def means(self, measure: Floats) -> Floats:
        """Each member's mean over their rows, or NaN if none has a value."""
        if len(self.groups) == len(self.of_row):
            return measure
        sums = np.bincount(self.of_row, np.nan_to_num(measure))
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / np.bincount(self.of_row, ~np.isnan(measure)))


def _figures(
    amount: ColumnSummary | None, members: _Members, measure: Floats
) -> Iterator[tuple[int, str, str, float]]:
    """Each large enough group with its `level`, `overall` and `effect`. No `amount` is a share."""
    known = ~np.isnan(measure)
    numbers, groups, students = measure[known], members.groups[known], members.students[known]
    if not are_enough(students if amount else students[numbers > 0]):
        return
    mean, spread = numbers.mean(), numbers.std() or 1.0

    def text(part: NDArray[np.bool_] | slice) -> str:
        if amount:
            return _average_text(amount, numbers[part].mean(), spread)
        return _share_text(numbers[part], students[part])

    overall = text(slice(None))
    for group in np.flatnonzero(np.bincount(groups) >= SMALLEST_GROUP).tolist():
        part = groups == group
        yield group, text(part), overall, (numbers[part].mean() - mean) / spread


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
    up, down = ("later", "earlier") if trait.is_date else ("higher", "lower")
    return f"{degree}{up if trait.effect > 0 else down} {trait.trait}"


def _measures(summary: ColumnSummary, cells: Floats) -> Iterator[tuple[str, bool, Floats]]:
    """Each trait of a column, whether it is a share, and each row's part in it."""
    name, missing = summary.name, np.isnan(cells)
    if summary.column.kind == "category":
        for code, value in enumerate(summary.column.categories[:MAX_ONE_HOT]):
            yield f"{name} = {value}", True, np.where(missing, np.nan, cells == code)
    elif ((cells == 0) | (cells == 1) | missing).all():
        for flag in (1, 0):
            yield f"{name} = {summary.text(flag)}", True, np.where(missing, np.nan, cells == flag)
    else:
        yield name, False, cells
    if missing.any():
        yield f"{name} is missing", True, missing.astype(float)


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
    # Enough decimals to show a twentieth of a standard deviation.
    decimals = int(np.clip(np.ceil(1.3 - np.log10(spread)), 0, 8))
    return f"{average:z,.{decimals}f}"


def _share_text(shares: Floats, students: Codes) -> str:
    # An exact share would count a handful of students, or the handful of exceptions.
    level, few = shares.mean(), np.ceil(100 * SMALLEST_GROUP / len(shares))
    if not are_enough(students[shares > 0]) and level <= 0.5:
        return f"under {few:.0f}%" if few <= 50 else "a minority"
    if not are_enough(students[shares < 1]) or not are_enough(students[shares > 0]):
        return f"over {100 - few:.0f}%" if few < 50 and 100 * level > 100 - few else "most"
    return "under 1%" if level < 0.005 else percent(level)
