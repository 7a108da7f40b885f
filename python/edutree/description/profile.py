"""Groups of similar students, and the students who fit none of them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.description.traits import group_traits, in_words, strongest
from edutree.mining.kmeans import ImprovedKMeans
from edutree.prediction.reasons import N_REASONS
from edutree.prediction.summaries import ColumnSummary, Floats, read_values, summarise

# The usual readings of a silhouette: distinct groups, and the least that is any structure.
DISTINCT, LOOSE = 0.5, 0.25
_MOST_DOTS = 1_500
# A column is a reason if it makes up this share of a student's squared distance from their group.
_REASON_SHARE = 0.08


@dataclass(frozen=True)
class Map:
    """A sample of the students in the plane that spreads them most.

    `explained` is the share of the variation in that plane, `axes` names the columns that weigh
    most on each axis, and `silhouette` says how distinct the groups are, from -1 to 1.
    """

    places: Floats
    groups: NDArray[np.intp]
    is_outlier: NDArray[np.bool_]
    explained: float
    axes: list[list[str]]
    silhouette: float


@dataclass(frozen=True, repr=False, eq=False)
class Profile:
    """What `edutree profile` finds. Groups are numbered from 1, the largest first.

    `students` has each row's ID, `group`, `outlier` and `outlier_score`; `outliers` has the
    outliers alone, the most unusual first, with `reason_1` to `reason_3`, and `outlier_columns`
    counts those reasons by column. `groups` has each group's `students`, `share` and
    `description`, and `traits` the figures behind those. A group of fewer than ten is in neither.
    """

    students: pd.DataFrame
    outliers: pd.DataFrame
    outlier_columns: pd.Series
    groups: pd.DataFrame
    traits: pd.DataFrame
    map: Map
    model: ImprovedKMeans
    findings: list[Finding]

    @classmethod
    def of(
        cls, model: ImprovedKMeans, X: pd.DataFrame, ids: pd.Series, findings: list[Finding]
    ) -> Self:
        """Describe a model that was fitted on `X`."""
        columns = summarise(X, model.n_jobs)
        values = read_values([summary.column for summary in columns], X)
        numbers = model.labels_ + 1
        students = pd.DataFrame(
            {
                "group": numbers,
                "outlier": model.outliers_,
                "outlier_score": model.outlier_scores_.round(2),
            }
        )
        rows = np.argsort(-model.outlier_scores_, kind="stable")[: model.outliers_.sum()]
        outliers = students.iloc[rows].drop(columns="outlier").reset_index(drop=True)
        reasons, causes = _reasons(model, X, rows, columns, values)
        outliers = outliers.join(reasons)
        _insert_ids(students, ids)
        _insert_ids(outliers, ids.iloc[rows])

        sizes = pd.Series(numbers).value_counts().sort_index()
        # A student may have several rows, and a row without an ID is a student of its own.
        people = ids.groupby(numbers).nunique() + ids.isna().groupby(numbers).sum()
        sizes = sizes[people >= SMALLEST_GROUP]
        traits = group_traits(columns, values, numbers)
        traits = traits[traits["group"].isin(sizes.index)]
        groups = pd.DataFrame(
            {
                "group": sizes.index,
                "students": sizes.to_numpy(),
                "share": sizes.to_numpy() / len(X),
                "description": [_describe(traits[traits["group"] == n]) for n in sizes.index],
            }
        )
        return cls(students, outliers, causes, groups, traits, _map(model, X), model, findings)

    def __repr__(self) -> str:
        return f"<Profile: {self.model.n_clusters_} groups, {len(self.outliers)} outliers>"


def _insert_ids(frame: pd.DataFrame, ids: pd.Series) -> None:
    name = f"{ids.name} (ID)" if ids.name in frame else ids.name
    frame.insert(0, name, ids.array)


def _describe(traits: pd.DataFrame) -> str:
    phrases = [in_words(trait) for trait in strongest(traits, 3, "family").itertuples()]
    return "; ".join(phrases) or "close to the average in everything"


def _reasons(
    model: ImprovedKMeans,
    X: pd.DataFrame,
    rows: NDArray[np.intp],
    columns: tuple[ColumnSummary, ...],
    values: Floats,
) -> tuple[pd.DataFrame, pd.Series]:
    """The columns in which each of `rows` is farthest from its group, and each column's tally."""
    texts = np.full((len(rows), N_REASONS), "", dtype=object)
    causes = []
    if len(rows):
        squares = (model.embed(X.iloc[rows]) - model.cluster_centers_[model.labels_[rows]]) ** 2
        by_column = squares @ (model.space_.sources[:, None] == np.arange(len(columns)))
        usual = _usual_values(columns, values, model)
        for line, row, parts in zip(texts, rows, by_column, strict=True):
            ranked = np.argsort(-parts, kind="stable")[:N_REASONS]
            for nth, column in enumerate(ranked):
                if nth == 0 or parts[column] > _REASON_SHARE * parts.sum():
                    summary, value = columns[column], values[column, row]
                    # The summary has forgotten values that only one student has.
                    own = summary.text(value) if summary.quantiles else X.iat[row, column]
                    own = "is missing" if np.isnan(value) else f"= {own}"
                    typical = usual[column][model.labels_[row]]
                    line[nth] = f"{summary.name} {own}, where the group typically has {typical}"
                    causes.append(summary.name)
    names = [f"reason_{n + 1}" for n in range(N_REASONS)]
    return pd.DataFrame(texts, columns=names), pd.Series(causes, dtype=object).value_counts()


def _usual_values(
    columns: tuple[ColumnSummary, ...], values: Floats, model: ImprovedKMeans
) -> list[list[str]]:
    """For each column and group, the median or the commonest category."""

    def usual(summary: ColumnSummary, cells: Floats) -> str:
        known = cells[~np.isnan(cells)]
        if 2 * len(known) <= len(cells):
            return "none"
        middle = np.quantile(known, 0.5, method="nearest")
        return summary.text(float(middle if summary.quantiles else pd.Series(known).mode()[0]))

    members = [np.flatnonzero(model.labels_ == group) for group in range(model.n_clusters_)]
    pairs = zip(columns, values, strict=True)
    return [[usual(summary, cells[rows]) for rows in members] for summary, cells in pairs]


def _map(model: ImprovedKMeans, X: pd.DataFrame) -> Map:
    rows = np.sort(np.random.default_rng(0).permutation(len(X))[:_MOST_DOTS])
    points, labels, is_outlier = (
        model.embed(X.iloc[rows]),
        model.labels_[rows],
        model.outliers_[rows],
    )
    # One column still needs a plane, and outliers must not decide its direction.
    points = np.pad(points, ((0, 0), (0, 1)))
    with np.errstate(invalid="ignore"):
        plane: Any = PCA(2, random_state=0).fit(points[~is_outlier])
    axes = []
    for direction, variance in zip(plane.components_, plane.explained_variance_, strict=True):
        weights = np.bincount(model.space_.sources, direction[:-1] ** 2) * (variance > 1e-12)
        axes.append([X.columns[n] for n in np.argsort(-weights)[:2] if weights[n] > 0.01])
    has_groups = 1 < len(np.unique(labels)) < len(labels)
    return Map(
        places=plane.transform(points),
        groups=labels + 1,
        is_outlier=is_outlier,
        explained=float(np.nansum(plane.explained_variance_ratio_)),
        axes=axes,
        silhouette=float(silhouette_score(points, labels)) if has_groups else 0.0,
    )
