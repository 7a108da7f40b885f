import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree
from sklearn.datasets import make_classification, make_friedman1

import edutree
from edutree import (
    CompletelyRandomForestClassifier,
    CompletelyRandomForestRegressor,
    InputError,
    RandomForestClassifier,
    RandomForestRegressor,
)

CLASSIFIERS = [
    RandomForestClassifier(random_state=0),
    CompletelyRandomForestClassifier(random_state=0),
    CompletelyRandomForestClassifier(max_features="sqrt", random_state=0),
]
ONE_TREE = {"n_estimators": 1, "max_features": None, "bootstrap": False, "random_state": 0}


@pytest.mark.parametrize("min_leaf", [1, 7])
@pytest.mark.parametrize("classes", [0, 2, 3, 4, 9, 70])
@pytest.mark.parametrize(("rows", "width"), [(40, 5), (900, 20), (900, 70)])
def test_the_best_split_is_as_good_as_scikit_learns(rows, width, classes, min_leaf):
    random = np.random.default_rng(rows + classes)
    X = random.integers(200, size=(rows, width)).astype(float)
    X[:, 1][random.random(rows) < 0.2] = np.nan
    signal = X[:, 0] + np.nan_to_num(X[:, 1]) + random.normal(0, 60, rows)
    y = pd.qcut(signal, min(classes, rows // 4), labels=False) if classes else signal
    weights = random.integers(1, 5, rows)
    shared = {"max_depth": 1, "min_samples_leaf": min_leaf}
    ours = (RandomForestClassifier if classes else RandomForestRegressor)(**ONE_TREE, **shared)
    theirs = (tree.DecisionTreeClassifier if classes else tree.DecisionTreeRegressor)(**shared)

    def impurity(model):
        model.fit(X, y, weights)
        errors = (
            model.predict_proba(X) - np.eye(y.max() + 1)[y] if classes else model.predict(X) - y
        )
        return weights @ (errors.reshape(rows, -1) ** 2).sum(axis=1)

    # Not equal, as scikit-learn 1.6 misses some splits of a column with missing values.
    assert impurity(ours) <= impurity(theirs) * (1 + 1e-5)
    sizes = np.unique(ours.apply(X), return_counts=True)[1]
    assert len(sizes) == 2
    assert sizes.min() >= min_leaf


def test_importances_and_leaves_equal_those_of_the_same_tree_in_scikit_learn():
    X, y = make_friedman1(250, random_state=0)
    ours = RandomForestRegressor(**ONE_TREE, min_samples_leaf=20).fit(X, y)
    theirs = tree.DecisionTreeRegressor(min_samples_leaf=20, random_state=0).fit(X, y)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-5)
    assert_array_equal(pd.factorize(ours.apply(X)[:, 0])[0], pd.factorize(theirs.apply(X))[0])


@pytest.mark.parametrize("classes", [2, 5, 12])
@pytest.mark.parametrize("width", [6, 200])
@pytest.mark.parametrize("model", CLASSIFIERS[1:])
def test_full_trees_learn_every_row_and_a_row_alone_gets_the_same_answer(model, width, classes):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(700, width)), random.integers(classes, size=700)
    X[random.random(X.shape) < 0.05] = np.nan
    assert_array_equal(model.fit(X, y).predict_proba(X), np.eye(classes)[y])
    new = X[:300] + random.normal(size=(300, width))
    assert_array_equal(model.predict_proba(new[:2]), model.predict_proba(new)[:2])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RandomForestRegressor(), ensemble.RandomForestRegressor(30)),
        (CompletelyRandomForestRegressor(), ensemble.ExtraTreesRegressor(30, max_features=1)),
        (CompletelyRandomForestRegressor(max_features=1.0), ensemble.ExtraTreesRegressor(30)),
    ],
)
def test_regression_is_as_accurate_as_scikit_learns(ours, theirs):
    X, y = make_friedman1(2000, noise=1, random_state=0)
    scores = [
        model.set_params(random_state=0)
        .fit(X[:1000], y[:1000] + 1e9)
        .score(X[1000:], y[1000:] + 1e9)
        for model in (ours, theirs)
    ]
    assert scores[0] > max(scores[1] - 0.02, 0.5)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_a_gap_can_be_the_signal(model):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(400, 2)), random.integers(2, size=400)
    X[y == 1, 0] = np.nan
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.97


def test_a_gap_never_seen_follows_the_majority():
    model = RandomForestClassifier(**ONE_TREE)
    assert model.fit([[0], [1], [2]], list("abb")).predict([[np.nan]]) == "b"
    assert model.fit([[0], [1], [2]], list("aab")).predict([[np.nan]]) == "a"


def test_weights_set_the_shares_of_a_leaf():
    model = RandomForestClassifier(**ONE_TREE).fit(np.zeros((3, 1)), list("abc"), [0.1, 0.3, 0])
    assert_allclose(model.predict_proba([[0]]), [[0.25, 0.75, 0]], atol=1e-3)


@pytest.mark.parametrize("maker", [RandomForestClassifier, CompletelyRandomForestClassifier])
def test_out_of_bag_votes_know_nothing_of_their_row_or_group(maker):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(1000, 5)), random.integers(2, size=1000)
    model = maker(bootstrap=True, oob_score=True, random_state=0)
    assert model.fit(X, y).oob_score_ == pytest.approx(0.5, abs=0.06)
    groups = np.arange(1000) // 5
    assert model.fit(X[groups], y[groups], groups=groups).oob_score_ < 0.6
    assert model.fit(X[groups], y[groups]).oob_score_ > 0.95


def test_a_row_in_every_bag_gets_the_class_shares():
    # Each row is a class of its own, so any vote for it must come from a tree that saw it.
    X, y = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200)
    with pytest.warns(UserWarning, match="n_estimators"):
        model = RandomForestClassifier(2, oob_score=True, random_state=0).fit(X, y)
    assert_allclose(model.oob_decision_function_.sum(axis=1), 1)
    assert set(np.diag(model.oob_decision_function_)) == {0, 1 / 200}


def test_a_saved_forest_is_a_quarter_the_size_of_scikit_learns(tmp_path):
    X, y = make_classification(1000, random_state=0)
    edutree.save(RandomForestClassifier(50).fit(X, y), tmp_path / "forest")
    theirs = pickle.dumps(ensemble.RandomForestClassifier(50).fit(X, y))
    assert (tmp_path / "forest").stat().st_size < len(theirs) / 4


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_estimators": 0},
        {"max_features": "all"},
        {"max_features": 1.5},
        {"min_samples_leaf": 0},
        {"criterion": "poisson"},
        {"max_depth": -1},
        {"oob_score": True, "bootstrap": False},
        {"class_weight": {"c": 2}},
        {"n_jobs": 0},
    ],
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        RandomForestClassifier(**parameters).fit([[0], [1]], ["a", "b"])


@pytest.mark.parametrize("shape", [(70_000, 15), (36_000, 30), (20_000, 60), (1500, 800)])
@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(2, bootstrap=False),
        CompletelyRandomForestClassifier(2),
        CompletelyRandomForestClassifier(2, max_features=11),
    ],
)
def test_tables_too_large_for_the_cache_are_learnt_by_heart(forest, shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    X[:, 1], X[:, 2], X[::7, 3] = 5, X[:, 2] > 2, np.nan
    y = (X[:, 0] + rng.normal(size=len(X)) > 0).astype(int)
    assert (forest.fit(X, y).predict_proba(X)[:, 1] == y).all()
    assert forest.feature_importances_[1] == 0


def test_the_best_of_several_random_splits_on_a_table_beyond_every_cache():
    X = np.random.default_rng(0).integers(9, size=(8100, 2000), dtype=np.uint8)
    X[:, 1::2], y = 5, X[:, 0] > 4
    forest = CompletelyRandomForestClassifier(2, max_features=11).fit(X, y)
    assert (forest.predict_proba(X)[:, 1] == y).all()
    assert not forest.feature_importances_[1::2].any()
