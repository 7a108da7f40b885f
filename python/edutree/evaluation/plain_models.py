"""Other libraries' fitted models as plain arrays, which a model file can hold."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.members.conversion import BoostedTrees, from_lightgbm, from_nodes, from_xgboost
from edutree.cascade.predictors import from_scores
from edutree.evaluation.bootstrap import Floats
from edutree.primitives.bins import MAX_BINS, Bins
from edutree.primitives.trees import Trees


@dataclass(frozen=True, eq=False)
class Polynomial:
    """Scores from the features and, for naive Bayes, their squares. Each is features by scores."""

    weights: Floats
    squares: Floats

    def __call__(self, matrix: Floats, threads: int) -> Floats:
        scores = matrix @ self.weights
        return np.asarray(scores + matrix**2 @ self.squares if self.squares.size else scores)


@dataclass(frozen=True, eq=False)
class TreeSum:
    """Scores from trees in edutree's engine, with bins that end at the trees' own thresholds.

    A feature with more thresholds than there are bins is given several times: `sources` has the
    feature behind each of the engine's.
    """

    sources: NDArray[np.intp]
    bins: Bins
    trees: Trees

    @classmethod
    def of(cls, trees: BoostedTrees) -> Self:
        exact = trees.thresholds.clip(np.finfo(np.float32).min, np.finfo(np.float32).max)
        single = exact.astype(np.float32)
        # Features have single precision, so rounding a threshold down changes no answer.
        single[single > exact] = np.nextafter(single[single > exact], np.float32(-np.inf))
        pairs = np.column_stack([trees.features, single])
        cuts, which = np.unique(pairs if len(pairs) else [[0.0, 0.0]], axis=0, return_inverse=True)
        places = (np.arange(len(cuts)) - np.searchsorted(cuts[:, 0], cuts[:, 0])) % (MAX_BINS - 1)
        features, which = np.cumsum(places == 0) - 1, which.ravel()[: len(pairs)]
        edges = np.full((features[-1] + 1, MAX_BINS), np.inf, dtype=np.float32)
        edges[features, places] = cuts[:, 1]
        binned = replace(
            trees, features=features[which], thresholds=places[which], n_features=len(edges)
        )
        sources = cuts[places == 0, 0].astype(np.intp)
        return cls(sources, Bins(edges), binned.first(len(trees.leaf_counts)))

    def __call__(self, matrix: Floats, threads: int) -> Floats:
        features = np.ascontiguousarray(matrix.astype(np.float32)[:, self.sources])
        return self.trees.predict(self.bins.apply(features, threads), threads) * len(self.trees)


@dataclass(frozen=True, eq=False)
class PlainModel:
    """`scores` plus `bias` are a number, the classes' probabilities, or their log-odds.

    With `levels`, the number is that of the likeliest class.
    """

    scores: Polynomial | TreeSum
    bias: Floats
    meaning: Literal["number", "probabilities", "log-odds"]
    levels: Floats | None = None

    def outputs(self, matrix: Floats, threads: int) -> Floats:
        """For each row, the classes' probabilities or one number."""
        scores = self.scores(matrix, threads) + self.bias
        if self.levels is not None:
            return self.levels[scores.argmax(axis=1), None]
        if self.meaning == "log-odds":
            return from_scores(scores, max(scores.shape[1], 2))
        return scores if self.meaning == "number" else scores / scores.sum(axis=1, keepdims=True)


def plain_model(name: str, model: Any, n_features: int, threads: int) -> PlainModel:
    """The fitted `model` that `library_models` knows as `name`."""
    is_classifier = hasattr(model, "classes_")
    meaning: Any = "log-odds" if is_classifier else "number"
    if name == "linear":
        weights = np.atleast_2d(model.coef_).T.astype(np.float64)
        bias = np.atleast_1d(model.intercept_).astype(np.float64)
        return PlainModel(Polynomial(weights, np.empty((0, 0))), bias, meaning)
    if name == "naive-bayes":
        bayes = model if is_classifier else model.bayes_
        means, variances = bayes.theta_.T, bayes.var_.T
        bias = np.log(bayes.class_prior_) - (np.log(variances) + means**2 / variances).sum(0) / 2
        levels = None if is_classifier else model.means_
        return PlainModel(Polynomial(means / variances, -0.5 / variances), bias, meaning, levels)
    n_classes = len(model.classes_) if is_classifier else 1
    if name in ("decision-tree", "random-forest"):
        forest = getattr(model, "estimators_", [model])
        leaves = [(tree, k, k) for tree in forest for k in range(n_classes)]
        trees = TreeSum.of(_from_sklearn(leaves, 1 / len(forest), n_classes))
        return PlainModel(trees, np.zeros(n_classes), "probabilities" if is_classifier else meaning)
    # A booster's starting score is whatever it adds to the sum of its trees.
    zeros = np.zeros((1, n_features))
    boosted, total = _boosted(name, model, n_classes if n_classes > 2 else 1, zeros)
    trees = TreeSum.of(boosted)
    return PlainModel(trees, np.ravel(total) - trees(zeros, threads)[0], meaning)


def _boosted(name: str, model: Any, n_outputs: int, row: Floats) -> tuple[BoostedTrees, Floats]:
    """A booster's trees, and its own scores for a row."""
    if name == "lightgbm":
        trees = from_lightgbm(model.booster_.model_to_string(), row.size, n_outputs)
        return trees, model.booster_.predict(row, raw_score=True)
    if name == "xgboost":
        trees = from_xgboost(model.get_booster().save_raw("json"), row.size, n_outputs)
        return trees, model.predict(row, output_margin=True)
    leaves = [(tree, 0, output) for (_, output), tree in np.ndenumerate(model.estimators_)]
    trees = _from_sklearn(leaves, model.learning_rate, n_outputs)
    return trees, getattr(model, "decision_function", model.predict)(row)


def _from_sklearn(parts: list[tuple[Any, int, int]], weight: float, n_outputs: int) -> BoostedTrees:
    """Each part is a tree, a column of its leaves' values, and the output that it adds to."""
    trees = [estimator.tree_ for estimator, _, _ in parts]

    def field(name: str) -> NDArray[Any]:
        return np.concatenate([getattr(tree, name) for tree in trees])

    return from_nodes(
        np.array([tree.node_count for tree in trees]),
        outputs=np.array([output for _, _, output in parts]),
        features=field("feature"),
        thresholds=field("threshold"),
        missing_left=field("missing_go_to_left") > 0,
        children=np.column_stack([field("children_left"), field("children_right")]),
        values=weight
        * np.concatenate([part.tree_.value[:, 0, column] for part, column, _ in parts]),
        shape=(trees[0].n_features, n_outputs),
    )
