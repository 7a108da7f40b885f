"""Every node of a grown tree, checked against the rows that reach it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chisquare

from edutree import CompletelyRandomForestClassifier, RandomForestClassifier
from edutree.primitives.bins import MISSING_BIN


def mixed_table(rows, width, classes):
    """Indicators, marks and amounts, some with missing values, and a tenth of the rows twice."""
    random = np.random.default_rng(width)
    levels = random.choice([2, 2, 5, 200], width)
    X = random.integers(levels, size=(rows, width)).astype(float)
    X[:, ::7][random.random(X[:, ::7].shape) < 0.1] = np.nan
    X[: rows // 10] = X[-(rows // 10) :]
    return X, random.integers(classes, size=rows), random.integers(1, 4, rows)


def splits(forest, X):
    """For each split of the first tree: its number, its rows' bins, the rows, and which go left."""
    state, bins = forest.trees_.__getstate__(), forest.bins_.apply(forest.encode(X), 1)
    waiting = [(0, np.arange(len(X)))]
    while waiting:
        split, rows = waiting.pop()
        own = bins[rows, state["features"][split]]
        left = np.where(
            own == MISSING_BIN, state["missing_left"][split], own <= state["thresholds"][split]
        )
        yield split, bins[rows], rows, left
        sides = zip(state["children"][2 * split :], [rows[left], rows[~left]], strict=False)
        waiting += [side for side in sides if side[0] >= 0]


def purity(votes):
    """Less the weight, this is minus the Gini impurity times the weight."""
    return (votes**2).sum(axis=-1) / np.maximum(votes.sum(axis=-1), 1)


def gain(votes, left):
    return purity(left @ votes) + purity(~left @ votes) - purity(votes.sum(axis=0))


@pytest.mark.parametrize(("width", "classes"), [(6, 2), (30, 3), (100, 7), (140, 12)])
def test_each_split_of_a_full_tree_is_the_best_one(width, classes):
    X, y, weights = mixed_table(300, width, classes)
    forest = RandomForestClassifier(1, max_features=None, bootstrap=False, random_state=0)
    votes = np.eye(classes)[y] * weights[:, None]
    for _, bins, rows, left in splits(forest.fit(X, y, weights), X):
        # Adding one wraps a missing value round to the left.
        columns = [*bins.T, *(bins.T + np.uint8(1))]
        every_left = np.concatenate([own <= np.unique(own)[:, None] for own in columns])
        best = gain(votes[rows], every_left).max()
        assert gain(votes[rows], left) == pytest.approx(best, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("shape", [(400, 9), (4500, 20), (9000, 120)])
@pytest.mark.parametrize("max_features", [1, 3])
def test_covers_and_importances_are_those_of_the_rows(shape, max_features):
    X, y, weights = mixed_table(*shape, classes=11)
    forest = CompletelyRandomForestClassifier(1, max_features=max_features, random_state=0)
    state = forest.fit(X, y, weights).trees_.__getstate__()
    votes, gains = np.eye(11)[y] * weights[:, None], np.zeros(shape[1])
    covers = np.zeros((len(state["features"]), 2))
    for split, _, rows, left in splits(forest, X):
        covers[split] = weights[rows] @ left, weights[rows] @ ~left
        gains[state["features"][split]] += gain(votes[rows], left)
    assert covers.all()
    assert_allclose(state["covers"], covers.ravel() / weights.mean(), rtol=1e-5)
    assert_allclose(forest.feature_importances_, gains / gains.sum(), rtol=1e-3)


@pytest.mark.parametrize("rows", [2, 5, 40])
@pytest.mark.parametrize("width", [20, 100, 300])
def test_each_feature_that_varies_is_as_likely_to_be_drawn(rows, width):
    varying = np.linspace(1, width - 1, 7).astype(int)
    X = np.zeros((rows, width))
    X[:, varying] = np.arange(rows)[:, None]
    forest = CompletelyRandomForestClassifier(1400, max_depth=1, random_state=0)
    roots = forest.fit(X, np.arange(rows) % 2).trees_.__getstate__()["features"]
    drawn, counts = np.unique(roots, return_counts=True)
    assert drawn.tolist() == varying.tolist()
    assert chisquare(counts).pvalue > 1e-4
