"""K-means with the published seeding, and with outliers set aside."""

import sys
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.metrics import silhouette_score

from edutree.encoding import Categorical, row_weights
from edutree.errors import InputError
from edutree.estimator import TableEstimator
from edutree.mining.lloyd import Floats, Lloyd, Points, Solution, nearest
from edutree.mining.outliers import Fences, smallest_group
from edutree.mining.space import Space
from edutree.notebook import Summary
from edutree.primitives import seed_centroids
from edutree.runtime import (
    RandomState,
    check_choice,
    check_number,
    check_whole,
    draw_seed,
    thread_count,
)

# Starts are compared on a sample of this many rows; the best is then run on all of them.
_SAMPLE = 10_000
# A silhouette needs the distances between all pairs of rows.
_SILHOUETTE_SAMPLE = 1_500


class _Attempt(NamedTuple):
    fences: Fences
    scores: Floats
    threshold: float
    solution: Solution

    @property
    def has_handful(self) -> bool:
        return bool(np.bincount(self.solution.labels).min() < smallest_group(len(self.scores)))


class ImprovedKMeans(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, TableEstimator
):
    """K-means that finds the isolated rows first, so that they do not become groups.

    Parameters
    ----------
    n_clusters
        The number of groups, or "auto" for that with the best silhouette, up to `max_clusters`.
    init
        "safe" sets outliers aside, and keeps the published seeding's solution unless one of
        `n_init` k-means++ starts beats it. "published" runs that seeding alone, on all rows.
        "k-means++" is "safe" without it.
    max_outlier_share
        At most this share of the rows is flagged.
    scale
        Whether to measure each number in its standard deviations. "auto" does so for a frame,
        whose columns have units of their own, but takes an array of numbers as points.
    categorical
        Columns whose numbers are codes: names, positions or a mask.
    max_iter, tol
        As in scikit-learn's `KMeans`.

    Attributes
    ----------
    labels_
        The nearest group of every row, outliers included. Group 0 is the largest.
    outliers_, outlier_scores_
        A mask, and each row's distance from the nearest group, in units of where that group
        ends. Rows that score above `outlier_threshold_`, which is at least 1, are flagged.
    n_clusters_
        The number of groups, which is lower than asked if there are fewer distinct rows.
    silhouettes_
        With "auto", the silhouette of each number tried that gave no tiny group.
    cluster_centers_, inertia_, n_iter_
        As in `KMeans`, for the rows that were not set aside, in the units of `embed`.
    """

    def __init__(
        self,
        n_clusters: int | str = 4,
        *,
        init: str = "safe",
        n_init: int = 20,
        max_clusters: int = 10,
        max_outlier_share: float = 0.05,
        scale: bool | str = "auto",
        categorical: Categorical = None,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_clusters = max_clusters
        self.max_outlier_share = max_outlier_share
        self.scale = scale
        self.categorical = categorical
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def published(cls, **parameters: Any) -> Self:
        """The paper's four groups, from its seeding on all rows, unscaled. Keywords override."""
        settings: dict[str, Any] = {"n_clusters": 4, "init": "published", "scale": False}
        return cls(**settings | parameters)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the outliers and the groups."""
        lloyd = self._check_parameters()
        scale = None if self.scale == "auto" else bool(self.scale)
        space, rows = Space.learn(X, scale, lloyd.threads, self.categorical)
        weights = row_weights(sample_weight, len(rows))
        counts = np.full(len(rows), True) if weights is None else weights > 0
        everything = Points(rows, weights)
        k, silhouettes = self._choose_k(everything.where(counts), lloyd)
        sample_size = max(_SAMPLE, 100 * k)

        fences = Fences.around(everything.where(counts).sample(sample_size, lloyd.rng), k, lloyd)

        def attempt(fences: Fences) -> _Attempt:
            scores = fences.scores(rows, lloyd.threads)
            threshold = _threshold(scores, self.max_outlier_share)
            kept = everything.where(counts & (scores <= threshold))
            if self.init == "published" or kept.distinct(k) < k:
                kept = everything.where(counts)
            return _Attempt(fences, scores, threshold, self._cluster(kept, k, sample_size, lloyd))

        found = attempt(fences)
        if self.init != "published" and found.has_handful:
            # Under heavy tails, stray rows can pass for a rough group, which then shelters them.
            tighter = fences.without_strays(rows, self.max_outlier_share, lloyd.threads)
            if len(tighter.radii) < len(fences.radii) and not (new := attempt(tighter)).has_handful:
                found = new
        fences, scores, threshold, solution = found

        self._note_columns(space.schema)
        self.space_, self.fences_, self.silhouettes_ = space, fences, silhouettes
        self.cluster_centers_ = _largest_first(solution)
        self.n_clusters_ = len(self.cluster_centers_)
        self.inertia_, self.n_iter_ = float(solution.inertia), solution.n_iter
        self.labels_ = nearest(rows, self.cluster_centers_, lloyd.threads)[0]
        self.outlier_scores_, self.outlier_threshold_ = scores, threshold
        self.outliers_ = scores > threshold
        return self

    def embed(self, X: Any) -> Floats:
        """The rows as the points that are grouped: scaled, filled in, and categories one-hot."""
        self._check_fitted()
        return self.space_.points(X, thread_count(self.n_jobs))

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Each row's nearest group."""
        return self._nearest(X)[0]

    def transform(self, X: Any) -> Floats:
        """Each row's distance from each centre."""
        return np.asarray(cdist(self.embed(X), self.cluster_centers_))

    def score_outliers(self, X: Any) -> Floats:
        """As `outlier_scores_`, for new rows."""
        points = self.embed(X)
        return self.fences_.scores(points, thread_count(self.n_jobs))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of the squared distances from the nearest centres."""
        squares = self._nearest(X)[1] ** 2
        weights = row_weights(sample_weight, len(squares))
        return -float(squares.sum() if weights is None else squares @ weights)

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def _summary(self) -> Summary:
        groups = pd.DataFrame({"group": self.labels_, "outliers": self.outliers_}).groupby("group")
        sizes = groups["outliers"].agg(rows="size", outliers="sum").reset_index()
        return super()._summary() | {"Inertia": self.inertia_, "Groups": sizes}

    def _nearest(self, X: Any) -> tuple[NDArray[np.intp], Floats]:
        self._check_fitted()
        return self.space_.nearest(X, self.cluster_centers_, thread_count(self.n_jobs))

    def _check_parameters(self) -> Lloyd:
        check_choice("init", self.init, ("safe", "published", "k-means++"))
        check_choice("scale", self.scale, ("auto", True, False))
        check_whole("n_init", self.n_init, 1)
        check_whole("max_clusters", self.max_clusters, 2)
        check_number("max_outlier_share", self.max_outlier_share, 0, 0.5)
        return Lloyd(
            min(check_whole("max_iter", self.max_iter, 1), sys.maxsize),
            check_number("tol", self.tol, 0),
            thread_count(self.n_jobs),
            np.random.default_rng(draw_seed(self.random_state)),
        )

    def _choose_k(self, points: Points, lloyd: Lloyd) -> tuple[int, dict[int, float]]:
        if self.n_clusters != "auto":
            k = check_whole("n_clusters", self.n_clusters, 1)
            if k > len(points):
                raise InputError(
                    f"n_clusters={k} exceeds the rows (n_samples={len(points)}); ask for fewer."
                )
            return k, {}
        points = points.sample(_SILHOUETTE_SAMPLE, lloyd.rng)
        fences = Fences.around(points, min(self.max_clusters, 4), lloyd)
        scores = fences.scores(points.rows, lloyd.threads)
        points = points.where(scores <= _threshold(scores, self.max_outlier_share))
        distances = cdist(points.rows, points.rows)
        silhouettes = {}
        for k in range(2, min(points.distinct(self.max_clusters), len(points) // 2) + 1):
            labels = lloyd.best_of(points, k, 4).labels
            if np.bincount(labels, minlength=k).min() >= smallest_group(len(points)):
                silhouettes[k] = float(silhouette_score(distances, labels, metric="precomputed"))
        return max(silhouettes, key=silhouettes.__getitem__, default=1), silhouettes

    def _cluster(self, points: Points, k: int, sample_size: int, lloyd: Lloyd) -> Solution:
        def seeded(points: Points) -> Floats:
            return points.rows[seed_centroids(points.rows, k, n_jobs=lloyd.threads)]

        if self.init == "published":
            return lloyd.run(points, seeded(points))
        sample = points.sample(sample_size, lloyd.rng)
        sample = sample if sample.distinct(k) == k else points
        best = lloyd.best_of(
            sample, k, self.n_init, [seeded(sample)] if self.init == "safe" else []
        )
        return best if sample is points else lloyd.run(points, best.centres)


def _threshold(scores: Floats, max_share: float) -> float:
    """1, or more if that would flag too many rows."""
    rank = len(scores) - 1 - int(max_share * len(scores))
    return max(1.0, float(np.partition(scores, rank)[rank]))


def _largest_first(solution: Solution) -> Floats:
    """The centres that have rows. Of groups of one size, the one met first comes first."""
    groups = pd.unique(solution.labels)
    order = np.argsort(-np.bincount(solution.labels)[groups], kind="stable")
    return np.asarray(solution.centres[groups[order]])
