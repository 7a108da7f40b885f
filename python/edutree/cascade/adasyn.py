"""ADASYN (He, Bai, Garcia and Li, 2008), also for categories, missing values and tiny classes."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from edutree import _core
from edutree.cascade.features import equal_rows
from edutree.encoding import Categorical, Encoder, Schema, as_frame, encode_classes
from edutree.encoding.encoder import OrdinalEncoder
from edutree.encoding.scaler import Scaler, fill_with_means
from edutree.encoding.schema import categorical_mask
from edutree.runtime import RandomState, check_whole, draw_seed, thread_count

# Searching all rows would take time by their square.
_MOST_SEARCHED = 30_000


class Synthetic(NamedTuple):
    """New rows, each at `position` on the way from a real row to a neighbour of its class."""

    rows: NDArray[np.intp]
    neighbours: NDArray[np.intp]
    positions: NDArray[np.float64]

    @classmethod
    def copies(cls, rows: NDArray[np.intp]) -> Self:
        return cls(rows, rows, np.zeros(len(rows)))

    @property
    def nearer(self) -> NDArray[np.intp]:
        return np.where(self.positions < 0.5, self.rows, self.neighbours)

    def between(self, values: NDArray[Any]) -> NDArray[Any]:
        share = self.positions.astype(values.dtype)[:, None]
        return np.asarray(values[self.rows] * (1 - share) + values[self.neighbours] * share)

    def interpolate(self, values: NDArray[Any], discrete: NDArray[np.bool_]) -> NDArray[Any]:
        """The new rows. Discrete features and missing values are copied from the nearer parent.

        So is a whole number, which may be a code, unless rounding gives one that its column holds.
        """
        between = self.between(values)
        copied = discrete | np.isnan(between)
        for column in np.flatnonzero(are_whole_numbers(values) & ~discrete):
            between[:, column] = between[:, column].round()
            copied[:, column] |= ~np.isin(between[:, column], values[:, column])
        return np.where(copied, values[self.nearer], between)


def are_whole_numbers(values: NDArray[Any]) -> NDArray[np.bool_]:
    """For each column, whether all its known values are."""
    return np.asarray(((values == values.round()) | np.isnan(values)).all(axis=0))


class ADASYN(BaseEstimator):
    """Adds rows to each smaller class until it equals the largest, most where it is hardest.

    A row gets new neighbours in proportion to the share of other classes among its `n_neighbors`
    nearest rows, on columns scaled to [0, 1]. Beyond 30,000 rows, those are sought among a random
    30,000. It follows imbalanced-learn's sampler interface.

    A new row's categories and missing values are those of its nearer parent, and a column of whole
    numbers only gets values that it holds. `categorical` gives the columns whose numbers are
    codes, as names, positions or a mask; those are never interpolated.
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        categorical: Categorical = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Nothing is learnt: see `fit_resample`."""
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The real rows and then the new ones: as an array for an array, else a pandas frame."""
        frame = as_frame(X)
        encoder = OrdinalEncoder.of(frame, self.categorical)
        classes, codes = encode_classes(y, len(frame))
        new = self.plan(as_points(encoder.transform(frame), encoder), codes)
        taken = np.concatenate([np.arange(len(frame)), new.nearer])
        table = _with_new_rows(frame, encoder.schema, new, taken)
        labels = (
            y.iloc[taken].reset_index(drop=True) if hasattr(y, "iloc") else classes[codes[taken]]
        )
        return table.to_numpy(copy=True) if isinstance(X, np.ndarray | list) else table, labels

    def coded_columns(self, names: list[str]) -> NDArray[np.bool_]:
        return np.asarray(categorical_mask(self.categorical, names))

    def plan(self, points: NDArray[np.float32], codes: NDArray[Any]) -> Synthetic:
        """Choose each new row's parents and position, among rows as `as_points` gives them."""
        random = np.random.default_rng(draw_seed(self.random_state))
        sizes = np.bincount(codes)
        parents = [np.zeros((2, 0), dtype=np.intp)]
        smaller = np.flatnonzero(sizes[codes] < sizes.max())
        others = codes[self._nearest(points, smaller, random)] != codes[smaller, None]
        for code in np.unique(codes[smaller]):
            own, hardness = np.flatnonzero(codes == code), others[codes[smaller] == code].mean(1)
            # A class that no other comes near is filled up evenly.
            counts = _apportion(
                hardness if hardness.any() else np.ones(len(own)), sizes.max() - len(own)
            )
            used = np.flatnonzero(counts)
            kin = self._nearest(points[own], used, random)
            rows = np.repeat(np.arange(len(used)), counts[used])
            chosen = kin[rows, random.integers(kin.shape[1], size=len(rows))]
            parents.append(own[np.array([used[rows], chosen])])
        rows, neighbours = np.hstack(parents)
        return Synthetic(rows, neighbours, random.random(len(rows)))

    def _nearest(
        self, points: NDArray[np.float32], rows: NDArray[np.intp], random: np.random.Generator
    ) -> NDArray[np.intp]:
        """The nearest other points to some of the points. A lone point is its own neighbour."""
        # Shuffled, as the first of equally near points wins, and a file may be sorted by class.
        searched = random.permutation(len(points))[:_MOST_SEARCHED]
        count = min(check_whole("n_neighbors", self.n_neighbors, 1) + 1, len(searched))
        threads = thread_count(self.n_jobs)
        found = searched[_core.nearest_neighbours(points[searched], points[rows], count, threads)]
        # Among equal points, the point itself may come anywhere in the list.
        itself_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
        return np.take_along_axis(found, itself_last, axis=1)[:, : max(count - 1, 1)]


def as_points(matrix: NDArray[np.float32], encoder: Encoder) -> NDArray[np.float32]:
    """Encoded rows as the search reads them: amounts from 0 to 1, and categories two apart.

    The search caps each difference, so all values of a category are equally far from each other.
    """
    nominal = [
        place
        for place, column in enumerate(encoder.schema.columns)
        if column.kind == "category" and len(column.categories) > 2 and not column.ordered
    ]
    amounts = matrix[:, ~np.isin(encoder.sources, nominal)]
    parts = [fill_with_means(Scaler.min_max(amounts).transform(amounts))] if amounts.size else []
    parts += [2 * equal_rows(matrix[:, encoder.sources == place])[:, None] for place in nominal]
    return np.ascontiguousarray(np.hstack(parts, dtype=np.float32))


def _with_new_rows(
    frame: pd.DataFrame, schema: Schema, new: Synthetic, taken: NDArray[np.intp]
) -> pd.DataFrame:
    """The `taken` rows, in which the new ones have their numbers interpolated."""
    kinds = zip(schema.columns, frame.dtypes, strict=True)
    is_amount = np.array([c.kind == "number" and dtype.kind != "m" for c, dtype in kinds])
    if not is_amount.any():
        return frame.iloc[taken].reset_index(drop=True)
    amounts = frame.loc[:, is_amount]
    real = Schema.learn(amounts)[1].T
    values = np.concatenate([real, new.interpolate(real, np.zeros(real.shape[1], dtype=bool))])
    table = pd.DataFrame(values, columns=amounts.columns, copy=False)
    if integers := {name: dtype for name, dtype in amounts.dtypes.items() if dtype.kind in "iu"}:
        table = table.astype(integers)
    if is_amount.all():
        return table
    rest = frame.iloc[taken, ~is_amount].reset_index(drop=True)
    order = np.argsort(np.argsort(~is_amount, kind="stable"))
    return pd.concat([table, rest], axis=1).iloc[:, order]


def _apportion(shares: NDArray[np.float64], total: int) -> NDArray[np.intp]:
    """Whole numbers in proportion to `shares` that add up to exactly `total`."""
    ends = np.rint(np.cumsum(shares) / shares.sum() * total)
    return np.asarray(np.diff(ends, prepend=0), dtype=np.intp)
