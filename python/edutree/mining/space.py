"""A table of mixed columns as points between which distances make sense."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.encoding import Column, Schema
from edutree.encoding.encoder import MAX_ONE_HOT
from edutree.mining.coding import learn_columns
from edutree.mining.lloyd import Axis, Floats
from edutree.runtime import fields_only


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
    def learn(cls, X: Any, scale: bool | None, threads: int) -> tuple[Self, Floats]:
        """The space of `X`, and its points. With None, it is scaled unless all are numbers."""
        schema, values = learn_columns(X, threads)
        scaled = any(c.kind != "number" for c in schema.columns) if scale is None else scale
        means, units = values.mean(axis=1), np.ones(len(values))
        for place, (column, cells) in enumerate(zip(schema.columns, values, strict=True)):
            if _is_nominal(column):
                means[place] = 0
            elif scaled or column.ordered or np.isnan(means[place]):
                known = cells[cells >= 0] if column.ordered else cells[~np.isnan(cells)]
                means[place] = known.mean() if len(known) else 0
                units[place] = _unit(known) if scaled and len(known) else 1
        space = cls(schema, means, units, scaled)
        return space, _core.place_points(values.T, space._axes, threads)

    @property
    def sources(self) -> NDArray[np.intp]:
        """For each axis, the position of its column."""
        return self._axes[:, 0].astype(np.intp)

    def points(self, X: Any, threads: int) -> Floats:
        """A point for each row of `X`."""
        return _core.place_points(self.schema.read(X, threads).T, self._axes, threads)

    def nearest(self, X: Any, centres: Floats, threads: int) -> tuple[NDArray[np.intp], Floats]:
        """The centre that is nearest to each row's point, and its distance."""
        values = self.schema.read(X, threads).T
        return _core.nearest_centres(
            values, self._axes, np.ascontiguousarray(centres, float), threads
        )

    @cached_property
    def _axes(self) -> Floats:
        axes: list[Axis] = []
        for place, column in enumerate(self.schema.columns):
            if _is_nominal(column):
                axes += [Axis.marking(place, value) for value in _marked_values(column)]
            else:
                mean, least = self.means[place], 0 if column.ordered else -np.inf
                axes.append(Axis(place, least, mean, mean * self.scaled, 1 / self.units[place]))
        return np.array(axes, dtype=np.float64)

    __getstate__ = fields_only


def _is_nominal(column: Column) -> bool:
    return column.kind == "category" and not column.ordered


def _marked_values(column: Column) -> list[float]:
    values: list[float] = list(range(min(len(column.categories), MAX_ONE_HOT)))
    return [*values, np.nan] if column.gaps or not values else values


def _unit(values: NDArray[Any]) -> float:
    low, high = values.min(), values.max()
    two_valued = ((values == low) | (values == high)).all()
    return float(high - low if two_valued else values.std()) or 1.0
