"""A table of mixed columns as points between which distances make sense."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree.encoding import GAP, Column, Schema, as_table
from edutree.encoding.encoder import MAX_ONE_HOT
from edutree.mining.coding import learn_columns

# Two rows that differ in one category are then a distance of 1 apart.
_ONE_HOT = 0.5**0.5
_CELLS_AT_ONCE = 2**19


@dataclass(frozen=True)
class Space:
    """A number, date or ordered category is one axis, on which a gap lies at the column's mean.

    Any other category has an axis for each of its commonest values and one for gaps. With
    `scaled`, the unit of an axis is its standard deviation, so that one of those counts as much
    as a different category. A column of two values is a category in all but name: its unit is
    their difference, or a rare flag would outweigh everything else.
    """

    schema: Schema
    means: NDArray[np.float64]
    units: NDArray[np.float64]
    scaled: bool

    @classmethod
    def learn(cls, X: Any, scale: bool | None) -> tuple[Self, NDArray[np.float64]]:
        """The space of `X`, and its points. With None, it is scaled unless all are numbers."""
        table = as_table(X)
        if isinstance(table, np.ndarray) and not scale:
            # Such a matrix is its own points, unless it has gaps or numbers to refuse.
            points = np.require(table, np.float64, ["C", "A", "E"])
            if max(points.max(), -points.min()) < float(np.finfo(np.float32).max):
                return cls(
                    Schema.of(table), points.mean(axis=0), np.ones(table.shape[1]), False
                ), points
        schema, arrays = learn_columns(table)
        scaled = any(c.kind != "number" for c in schema.columns) if scale is None else scale
        means, units = np.zeros(len(arrays)), np.ones(len(arrays))
        for position, (column, values) in enumerate(zip(schema.columns, arrays, strict=True)):
            known = values[values >= 0] if column.ordered else values[~np.isnan(values)]
            if len(known) and not _is_nominal(column):
                means[position], units[position] = known.mean(), _unit(known) if scaled else 1
        space = cls(schema, means, units, scaled)
        return space, space._place(arrays)

    @property
    def sources(self) -> NDArray[np.intp]:
        """For each axis, the position of its column."""
        widths = [len(_axes(c)) if _is_nominal(c) else 1 for c in self.schema.columns]
        return np.repeat(np.arange(len(widths)), widths)

    def points(self, X: Any) -> NDArray[np.float64]:
        """A point for each row of `X`."""
        return self._place(self.schema.read(X))

    def _place(self, arrays: Sequence[NDArray[Any]]) -> NDArray[np.float64]:
        points = np.empty((len(arrays[0]), len(self.sources)))
        # In runs of rows, so that turning columns into rows stays within the cache.
        step = max(256, _CELLS_AT_ONCE // points.shape[1])
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            points[rows] = np.vstack(
                [self._axes_of(n, values[rows]) for n, values in enumerate(arrays)]
            ).T
        return points

    def _axes_of(self, position: int, values: NDArray[Any]) -> NDArray[Any]:
        column, mean = self.schema.columns[position], self.means[position]
        if _is_nominal(column):
            return np.where(np.equal.outer(_axes(column), values), _ONE_HOT, 0.0)
        filled = np.where(values < 0 if column.ordered else np.isnan(values), mean, values)
        return np.asarray((filled - mean) / self.units[position] if self.scaled else filled)


def _is_nominal(column: Column) -> bool:
    return column.kind == "category" and not column.ordered


def _axes(column: Column) -> list[int]:
    values = list(range(min(len(column.categories), MAX_ONE_HOT)))
    return [*values, GAP] if column.gaps or not values else values


def _unit(values: NDArray[Any]) -> float:
    low, high = values.min(), values.max()
    two_valued = ((values == low) | (values == high)).all()
    return float(high - low if two_valued else values.std()) or 1.0
