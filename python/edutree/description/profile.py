"""Groups of similar students, and the students who fit none of them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

from edutree.blas import one_blas_thread
from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP, count_students
from edutree.checks.table import CheckedTable
from edutree.description.labels import labelled_table
from edutree.description.students import student_columns, with_students
from edutree.description.traits import group_traits, in_words, strongest
from edutree.encoding import category_text
from edutree.mining.kmeans import ImprovedKMeans
from edutree.prediction.reasons import N_REASONS
from edutree.prediction.summaries import ColumnSummary, Floats, read_values, summarise

# The usual readings of a silhouette: distinct groups, and the least that is any structure.
DISTINCT, LOOSE = 0.5, 0.25
# More dots would hide each other, and the silhouette takes time by the square of their number.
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
    counts the students with each column as a reason. `groups` has each group's `students`, `share`
    and `description`, and `traits` the figures behind those. `outcomes` and `audit` have the same
    figures for the target and the audited columns, which had no part in making the groups. A group
    of fewer than ten is in none of these. Every count is of different students, not of rows.
    """

    students: pd.DataFrame
    outliers: pd.DataFrame
    outlier_columns: pd.Series
    groups: pd.DataFrame
    traits: pd.DataFrame
    outcomes: pd.DataFrame
    audit: pd.DataFrame
    n_students: int
    n_outliers: int
    map: Map
    model: ImprovedKMeans
    findings: list[Finding]

    @classmethod
    def of(cls, model: ImprovedKMeans, checked: CheckedTable, given: pd.DataFrame) -> Self:
        """Describe a model fitted on the predictors of `checked`, which was made from `given`."""
        roles, people, numbers = checked.roles, checked.students, model.labels_ + 1
        X = checked.table[checked.predictors]
        worded = labelled_table(X, roles.codebook)
        results = pd.DataFrame(
            {
                "group": numbers,
                "outlier": model.outliers_,
                "outlier_score": model.outlier_scores_.round(2),
            }
        )
        rows = np.argsort(-model.outlier_scores_, kind="stable")[: model.outliers_.sum()]
        own_cells = labelled_table(given[X.columns].iloc[rows], roles.codebook)
        reasons, causes = _reasons(model, X, worded, rows, own_cells)
        outliers = results.iloc[rows].drop(columns="outlier").join(reasons.set_axis(rows))

        def traits_of(table: pd.DataFrame) -> pd.DataFrame:
            return group_traits(
                labelled_table(table, roles.codebook), numbers, people, model.n_jobs
            )

        traits = group_traits(worded, numbers, people, model.n_jobs)
        sizes = pd.Series(people).groupby(numbers).nunique()
        shown = sizes[sizes >= SMALLEST_GROUP]
        groups = pd.DataFrame(
            {
                "group": shown.index,
                "students": shown.to_numpy(),
                "share": shown.to_numpy() / count_students(people),
                "description": [_describe(traits[traits["group"] == n]) for n in shown.index],
            }
        )
        outcome = [] if checked.y is None else [checked.y.reindex(X.index)]
        tally = {name: count_students(people[found]) for name, found in causes.items()}
        who = student_columns(checked.table, checked.uses, X.index)
        return cls(
            students=with_students(who, results),
            outliers=with_students(who.iloc[rows], outliers),
            outlier_columns=pd.Series(tally, dtype=int).sort_values(ascending=False, kind="stable"),
            groups=groups,
            traits=traits,
            outcomes=traits_of(pd.DataFrame({y.name: y for y in outcome})),
            audit=traits_of(checked.table[roles.audit]),
            n_students=count_students(people),
            n_outliers=count_students(people[rows]),
            map=_map(model, X),
            model=model,
            findings=list(checked.findings),
        )

    def __repr__(self) -> str:
        return f"<Profile: {self.model.n_clusters_} groups, {self.n_outliers} outliers>"


def _describe(traits: pd.DataFrame) -> str:
    phrases = [in_words(trait) for trait in strongest(traits, 3, "family").itertuples()]
    return "; ".join(phrases) or "close to the average in everything"


def _reasons(
    model: ImprovedKMeans,
    X: pd.DataFrame,
    worded: pd.DataFrame,
    rows: NDArray[np.intp],
    own_cells: pd.DataFrame,
) -> tuple[pd.DataFrame, dict[str, list[int]]]:
    """The columns in which each of `rows` is farthest from its group, and each column's rows.

    `worded` is `X` with its labels, and `own_cells` holds the rows as the user gave them.
    """
    texts = np.full((len(rows), N_REASONS), "", dtype=object)
    causes: dict[str, list[int]] = {}
    if len(rows):
        columns = summarise(worded, model.n_jobs)
        values = read_values([summary.column for summary in columns], worded)
        squares = (model.embed(X.iloc[rows]) - model.cluster_centers_[model.labels_[rows]]) ** 2
        by_column = squares @ (model.space_.sources[:, None] == np.arange(len(columns)))
        usual = _usual_values(columns, values, model)
        for place, (row, parts) in enumerate(zip(rows, by_column, strict=True)):
            for nth, column in enumerate(np.argsort(-parts, kind="stable")[:N_REASONS]):
                if nth == 0 or parts[column] > _REASON_SHARE * parts.sum():
                    summary, value = columns[column], values[column, row]
                    own = _own_value(summary, value, own_cells.iat[place, column])
                    typical = usual[column][model.labels_[row]]
                    texts[place, nth] = (
                        f"{summary.name} {own}, where the group typically has {typical}"
                    )
                    causes.setdefault(summary.name, []).append(row)
    return pd.DataFrame(texts, columns=[f"reason_{n + 1}" for n in range(N_REASONS)]), causes


def _own_value(summary: ColumnSummary, value: float, cell: Any) -> str:
    if np.isnan(value):
        return "is missing"
    # The checks have pooled rare categories and moved dates, so those come from the user's cell.
    as_given = summary.column.kind in ("category", "date")
    return f"= {category_text(cell).removesuffix(' 00:00:00') if as_given else summary.text(value)}"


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
    with one_blas_thread, np.errstate(invalid="ignore"):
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
