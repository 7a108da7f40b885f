"""Features as the dense members read them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.cascade.features import spread_rows
from edutree.encoding.scaler import Scaler
from edutree.primitives.bins import MISSING_BIN

_SAMPLE_CELLS = 2_000_000
# With fewer rows, the network would only learn noise from piecewise-linear features.
_ROWS_FOR_PIECES = 2000
# It tells fewer values apart without them.
_FEWEST_LEVELS = 9
_PIECES_A_COLUMN = 16
_MOST_PIECES = 160


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Centres and scales features. A missing value becomes the mean, and sets its column's marker.

    `piecewise` adds piecewise-linear features: each (column, middle, slope) rises over one stretch
    of a column. They let a network tell single days, counts and codes apart, as trees do.
    """

    scaler: Scaler
    marked: NDArray[np.intp]
    piecewise: tuple[NDArray[np.intp], NDArray[Any], NDArray[Any]] | None = None

    @classmethod
    def of(cls, values: NDArray[np.float32]) -> Self:
        sample = _sample(values)
        missing = np.isnan(sample)
        # Scaling a rare category by its spread would free its weight from the penalty.
        is_indicator = ((sample == 0) | (sample == 1) | missing).all(axis=0)
        scaler = Scaler.standard(sample, constant_factor=0).with_spread(is_indicator, 0.5)
        return cls(scaler.astype(np.float32), np.flatnonzero(missing.any(axis=0)))

    def with_piecewise_features(
        self, values: NDArray[np.float32], edges: NDArray[np.float32]
    ) -> Self:
        """Also those of the columns with many values that each have a bin, if rows allow."""
        levels = np.isfinite(edges).sum(axis=1) + 1
        columns = np.flatnonzero((levels >= _FEWEST_LEVELS) & (levels < MISSING_BIN // 2))
        each = min(_PIECES_A_COLUMN, _MOST_PIECES // max(len(columns), 1))
        if len(values) < _ROWS_FOR_PIECES or not len(columns) or each < 2:
            return self
        sample = self(_sample(values))[:, columns]
        knots = np.quantile(sample, np.linspace(0, 1, each + 1), axis=0, method="lower").T
        widths = np.diff(knots)
        wide = widths > 1e-6
        middles = (knots[:, 1:] - widths / 2)[wide]
        return replace(self, piecewise=(columns[np.nonzero(wide)[0]], middles, 1 / widths[wide]))

    def __call__(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        return _core.standardise(values, self)


def _sample(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return spread_rows(values, max(2000, _SAMPLE_CELLS // values.shape[1]))
