"""A table of mixed columns as points between which distances make sense."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.encoding import Categorical, Column, Scaler, Schema
from edutree.encoding.encoder import MAX_ONE_HOT
from edutree.encoding.scaler import extremes, known_means
from edutree.mining.coding import learn_columns
from edutree.mining.lloyd import Axis, Floats
from edutree.runtime import fields_only

# A search for infinities takes as long as finding the centres, so it waits for a row this far out.
_SUSPECT_DISTANCE = 1e15


@dataclass(frozen=True)
class Space:
    """A number, date or ordered category is one axis, on which a missing value lies at the mean.

    Any other category has an axis for each of its commonest values and one for missing values. If
    scaled, the unit of an axis is its standard deviation, so that one of those counts as much as a
    different category. A column of two values is a category in all but name: its unit is their
    difference, or a rare flag would outweigh everything else.
    """

    schema: Schema
    means: NDArray[np.float64]
    scaler: Scaler

    @classmethod
    def learn(
        cls, X: Any, scale: bool | None, threads: int, categorical: Categorical = None
    ) -> tuple[Self, Floats]:
        """The space of `X`, and its points. With None, all but an array of numbers is scaled."""
        schema, columns = learn_columns(X, threads, categorical)
        if scale is None:
            scale = hasattr(X, "columns") or any(c.kind != "number" for c in schema.columns)
        values = columns.T
        if scale:
            scaler, (low, high) = Scaler.standard(values), extremes(values)
            has_two_values = np.asarray(~((low < values) & (values < high)).any(axis=0))
            space = cls(schema, scaler.centre, scaler.with_spread(has_two_values, high - low))
        else:
            space = cls(schema, known_means(values), Scaler.identity(len(columns)))
        return space, _core.place_points(values, space._axes, threads)

    @property
    def sources(self) -> NDArray[np.intp]:
        """For each axis, the position of its column."""
        return self._axes[:, 0].astype(np.intp)

    def points(self, X: Any, threads: int) -> Floats:
        """A point for each row of `X`."""
        return _core.place_points(self.schema.read(X, threads).T, self._axes, threads)

    def nearest(self, X: Any, centres: Floats, threads: int) -> tuple[NDArray[np.intp], Floats]:
        """The centre that is nearest to each row's point, and its distance."""
        values = self.schema.read_unchecked(X)
        labels, distances = _core.nearest_centres(
            values.T, self._axes, np.ascontiguousarray(centres, float), threads
        )
        if distances.max(initial=0) > _SUSPECT_DISTANCE:
            self.schema.checked(values, threads)
        return labels, distances

    @cached_property
    def _axes(self) -> Floats:
        axes: list[Axis] = []
        for place, column in enumerate(self.schema.columns):
            if _is_nominal(column):
                axes += [Axis.marking(place, value) for value in _marked_values(column)]
            else:
                least = 0 if column.ordered else -np.inf
                centre, factor = self.scaler.centre[place], self.scaler.factor[place]
                axes.append(Axis(place, least, self.means[place], centre, factor))
        return np.array(axes, dtype=np.float64)

    __getstate__ = fields_only


def _is_nominal(column: Column) -> bool:
    return column.kind == "category" and not column.ordered


def _marked_values(column: Column) -> list[float]:
    values: list[float] = list(range(min(len(column.categories), MAX_ONE_HOT)))
    return [*values, np.nan] if column.n_missing or not values else values
