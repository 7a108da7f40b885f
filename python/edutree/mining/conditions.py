"""The tests that rules are made of, and their wording."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import Column

# Only 0 and 1; whole numbers from 0; any whole numbers; anything else.
Scale: TypeAlias = Literal["flag", "count", "whole", "real"]

# A rule that lists more can no longer be read.
_MOST_VALUES_NAMED = 20


@dataclass(frozen=True)
class Condition:
    """A test of one column: `low <= value < high`, or that it is one of `values`.

    `negated` turns the latter into "none of", and `missing` says whether a missing value passes.
    """

    column: Column
    low: float = -np.inf
    high: float = np.inf
    values: tuple[str, ...] | None = None
    negated: bool = False
    missing: bool = False
    scale: Scale = "real"

    def holds(self, cells: Any) -> NDArray[np.bool_]:
        """Whether each cell of the column passes."""
        cells = pd.Series(cells)
        if self.values is None:
            numbers = self.column.read(cells)
            passes = (self.low <= numbers) & (numbers < self.high)
        else:
            passes = (Column("", "category", self.values).read(cells) >= 0) != self.negated
        return np.where(cells.isna(), self.missing, passes)

    def __str__(self) -> str:
        if self.values == () and not self.negated:
            return f"{self.column.name} is missing"
        test = self._range_text() if self.values is None else self._values_text(self.values)
        return f"{self.column.name} {test}{' or missing' if self.missing else ''}"

    def __repr__(self) -> str:
        return f"<{self}>"

    def _values_text(self, values: Sequence[str]) -> str:
        if len(values) == 1:
            return f"{'≠' if self.negated else '='} {values[0]}"
        if not values:
            return "is given"
        if len(values) > _MOST_VALUES_NAMED + 1:
            values = [*values[:_MOST_VALUES_NAMED], f"{len(values) - _MOST_VALUES_NAMED:,} others"]
        return f"is {'not ' if self.negated else ''}{', '.join(values[:-1])} or {values[-1]}"

    def _range_text(self) -> str:
        has_low, has_high = np.isfinite([self.low, self.high])
        if not has_low and not has_high:
            return "is given"
        if self.column.kind == "boolean":
            return f"= {bool(has_low)}"
        if self.column.kind == "number" and self.scale != "real":
            return self._whole_range_text()
        if has_low and has_high:
            return f"from {self._spell(self.low)} to under {self._spell(self.high)}"
        return f"≥ {self._spell(self.low)}" if has_low else f"< {self._spell(self.high)}"

    def _whole_range_text(self) -> str:
        low = 0.0 if self.scale != "whole" and self.high == 1 else self.low
        high = 1.0 if self.scale == "flag" and self.low == 1 else self.high - 1
        if low == high:
            return f"= {self._spell(low)}"
        if np.isfinite([low, high]).all():
            return f"from {self._spell(low)} to {self._spell(high)}"
        return f"≥ {self._spell(low)}" if np.isfinite(low) else f"≤ {self._spell(high)}"

    def _spell(self, cut: float) -> str:
        if self.column.kind == "date":
            return str(np.datetime64(int(cut), "D"))
        return str(cut).removesuffix(".0")


def premise(conditions: Sequence[Condition]) -> str:
    """The IF part of a rule, without the IF."""
    return " AND ".join(map(str, conditions)) or "anything"


def scale_of(low: float, high: float, whole: bool) -> Scale:
    """What kind of numbers a column holds, from its extremes and whether all are whole."""
    return "real" if not whole else "whole" if low < 0 else "count" if high > 1 else "flag"
