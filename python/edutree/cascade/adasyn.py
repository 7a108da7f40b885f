"""ADASYN (He, Bai, Garcia and Li, 2008) for tables with categories, gaps and tiny classes."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors

from edutree.encoding import Encoder, as_frame, encode_classes
from edutree.runtime import RandomState, check_whole, draw_seed


class Synthetic(NamedTuple):
    """New rows, each at `position` on the way from a real row to a neighbour of its class."""

    rows: NDArray[np.intp]
    neighbours: NDArray[np.intp]
    positions: NDArray[np.float64]

    @property
    def nearer(self) -> NDArray[np.intp]:
        return np.where(self.positions < 0.5, self.rows, self.neighbours)

    def interpolate(self, values: NDArray[Any], discrete: NDArray[np.bool_]) -> NDArray[Any]:
        """The new rows. Discrete features and gaps are copied from the nearer parent."""
        share = self.positions.astype(values.dtype)[:, None]
        between = values[self.rows] * (1 - share) + values[self.neighbours] * share
        return np.where(discrete | np.isnan(between), values[self.nearer], between)


class ADASYN(BaseEstimator):
    """Adds rows to each smaller class until it equals the largest, most where it is hardest.

    A row gets new neighbours in proportion to the share of other classes among its `n_neighbors`
    nearest rows, on columns scaled to [0, 1]. It follows imbalanced-learn's sampler interface.
    """

    def __init__(self, *, n_neighbors: int = 5, random_state: RandomState = None) -> None:
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Nothing is learnt: see `fit_resample`."""
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The real rows and then the new ones: as an array for an array, else a pandas frame."""
        frame = as_frame(X)
        encoder, (classes, codes) = Encoder.of(frame), encode_classes(y, len(frame))
        new = self.plan(encoder.transform(frame), codes)
        taken = np.concatenate([np.arange(len(frame)), new.nearer])
        table = frame.iloc[taken].reset_index(drop=True)
        for place, column in enumerate(encoder.schema.columns):
            if column.kind == "number" and frame.dtypes.iloc[place].kind != "m":
                real = column.read(frame.iloc[:, place])
                added = new.interpolate(real[:, None], np.zeros(1, dtype=bool))
                table.isetitem(place, np.concatenate([real, added[:, 0]]))
        labels = (
            y.iloc[taken].reset_index(drop=True) if hasattr(y, "iloc") else classes[codes[taken]]
        )
        return table.to_numpy() if isinstance(X, np.ndarray | list) else table, labels

    def plan(self, matrix: NDArray[np.float32], codes: NDArray[Any]) -> Synthetic:
        """Choose each new row's parents and position."""
        wanted = check_whole("n_neighbors", self.n_neighbors, 1)
        random = np.random.default_rng(draw_seed(self.random_state))
        points, sizes = UnitScale.of(matrix).apply(matrix), np.bincount(codes)
        parents = [np.zeros((2, 0), dtype=np.intp)]
        for code in np.flatnonzero((sizes > 0) & (sizes < sizes.max())):
            own = np.flatnonzero(codes == code)
            hardness = (codes[_nearest(points, own, wanted)] != code).mean(axis=1)
            # A class that no other comes near is filled up evenly.
            counts = _apportion(
                hardness if hardness.any() else np.ones(len(own)), sizes.max() - len(own)
            )
            rows = np.repeat(np.arange(len(own)), counts)
            kin = _nearest(points[own], np.arange(len(own)), wanted)
            chosen = kin[rows, random.integers(kin.shape[1], size=len(rows))]
            parents.append(own[np.array([rows, chosen])])
        rows, neighbours = np.hstack(parents)
        return Synthetic(rows, neighbours, random.random(len(rows)))


class UnitScale(NamedTuple):
    """Puts each feature between 0 and 1, with gaps at its mean, so that distances make sense."""

    low: NDArray[np.float64]
    span: NDArray[np.float64]

    @classmethod
    def of(cls, matrix: NDArray[np.float32]) -> Self:
        low, high = (np.nan_to_num(f.reduce(matrix)).astype(np.float64) for f in (np.fmin, np.fmax))
        return cls(low, np.where(high > low, high - low, 1))

    def apply(self, matrix: NDArray[np.float32]) -> NDArray[np.float64]:
        scaled = (matrix - self.low) / self.span
        gaps = np.isnan(scaled)
        return np.where(
            gaps, np.nansum(scaled, axis=0) / np.maximum((~gaps).sum(axis=0), 1), scaled
        )


def _nearest(points: NDArray[np.float64], rows: NDArray[np.intp], wanted: int) -> NDArray[np.intp]:
    """The nearest other points to some of the points. A lone point is its own neighbour."""
    search = NearestNeighbors(n_neighbors=min(wanted + 1, len(points))).fit(points)
    found: NDArray[np.intp] = search.kneighbors(points[rows], return_distance=False)
    # Among equal points, the point itself may come anywhere in the list.
    itself_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, itself_last, axis=1)[:, : max(found.shape[1] - 1, 1)]


def _apportion(shares: NDArray[np.float64], total: int) -> NDArray[np.intp]:
    """Whole numbers in proportion to `shares` that add up to exactly `total`."""
    ends = np.rint(np.cumsum(shares) / shares.sum() * total)
    return np.asarray(np.diff(ends, prepend=0), dtype=np.intp)
