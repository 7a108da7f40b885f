"""A figure for each student, and where it puts them among their classmates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from edutree.records.roster import Floats, Rows

# Among fewer, a place in the class says little: everybody may be struggling, or nobody.
SMALLEST_CLASS = 10
PERCENTILE = " (class percentile)"
# The topics of figures, beside one for each column of values.
HOW_MUCH, HOW_PROMPTLY = "how much", "how promptly"
# Sums taken in another order differ in their last digits, which must not break a tie. With
# fewer decimals, a reason would take a mean for a written number and quote all of them.
_DECIMALS = 7


@dataclass(frozen=True)
class Figure:
    """One figure of each student, such as "marks: work missed". NaN is "not known".

    Classmates are ranked by `standing` where the `own` figures would not compare like with like,
    as when students have handed in different pieces of work. A figure that means the same in
    every class and year, such as the work missed, is not `ranked`: models see it as it is.
    Figures with one `topic` tell much the same, so a student gets one reason from them. A
    mark that also counts missed work is not `quoted`, since one of its two parts says it better.
    One that is `counted` is a number of events or days, and not an amount in the user's units.
    """

    name: str
    own: Floats
    standing: Floats | None = None
    ranked: bool = True
    topic: str = ""
    quoted: bool = True
    counted: bool = False

    @property
    def predictor(self) -> str:
        """The name of the column that a model sees."""
        return self.name + PERCENTILE if self.ranked else self.name

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One figure from the same figure of several groups of students."""
        if len(parts) == 1:
            return parts[0]
        standings = [part.standing for part in parts if part.standing is not None]
        own = np.concatenate([part.own for part in parts])
        return replace(parts[0], own=own, standing=np.concatenate(standings) if standings else None)


class Classmates:
    """With whom each student is compared: the class or, where that is small, the whole cohort."""

    def __init__(self, classes: Rows, cohorts: Rows) -> None:
        self._classes, self._cohorts = classes, cohorts
        self.in_small_class = np.bincount(classes)[classes] < SMALLEST_CLASS

    def percentiles(self, figures: Sequence[Figure]) -> list[Floats]:
        """Each figure as a place from 0 to 100. Equals share a place, and all alike are at 50."""
        standings = [f.own if f.standing is None else f.standing for f in figures]
        places = _percentiles(standings, self._classes)
        if not self.in_small_class.any():
            return places
        in_cohort = _percentiles([figure.own for figure in figures], self._cohorts)
        return [
            np.where(self.in_small_class, *both) for both in zip(in_cohort, places, strict=True)
        ]


def place(column: pl.Expr) -> pl.Expr:
    """A percentile that stays near 50 among few, as it is the expected one among very many."""
    return column.rank() * 100 / (column.count() + 1)


def rounded(values: Floats) -> Floats:
    return np.round(values, _DECIMALS)


def _percentiles(columns: Sequence[Floats], groups: Rows) -> list[Floats]:
    frame = pl.DataFrame({str(n): column for n, column in enumerate(columns)}, nan_to_null=True)
    places = frame.select(place(pl.all()).over(pl.lit(groups)))
    return [column.to_numpy() for column in places]
