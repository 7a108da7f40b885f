"""scikit-learn's further options, sparse input, and values that strain single precision."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import tree
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1

import edutree
from edutree import (
    CompletelyRandomForestClassifier,
    InputError,
    RandomForestClassifier,
    RandomForestRegressor,
)

ONE_TREE = {"n_estimators": 1, "max_features": None, "bootstrap": False, "random_state": 0}
FORESTS = [
    RandomForestClassifier(20, oob_score=True, random_state=0),
    RandomForestRegressor(20, oob_score=True, random_state=0),
    CompletelyRandomForestClassifier(20, random_state=0),
]


def outputs(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "log_loss", "squared_error"])
@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 3},
        {"max_leaf_nodes": 7},
        {"min_impurity_decrease": 0.02},
        {"min_weight_fraction_leaf": 0.1},
        {"ccp_alpha": 0.02},
    ],
)
def test_each_option_gives_scikit_learns_tree(criterion, options):
    X, y = make_friedman1(250, 5, noise=1, random_state=1)
    weights = np.random.default_rng(0).integers(1, 9, 250)
    makers = RandomForestRegressor, tree.DecisionTreeRegressor
    if criterion == "squared_error":
        y = y / 5
    else:
        y, makers = (
            pd.qcut(y, 3, labels=False),
            (RandomForestClassifier, tree.DecisionTreeClassifier),
        )
    shared = {"criterion": criterion, "min_samples_leaf": 10, **options}
    ours = makers[0](**ONE_TREE, **shared).fit(X, y, weights)
    theirs = makers[1](**shared, random_state=0).fit(X, y, weights)
    assert_allclose(outputs(ours, X), outputs(theirs, X), atol=1e-5)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-4)


def test_balanced_subsample_gives_each_class_half_of_every_bag():
    X, y = np.zeros((200, 1)), np.arange(200) < 20
    model = RandomForestClassifier(3, class_weight="balanced_subsample", random_state=0).fit(X, y)
    assert_allclose(model.predict_proba(X[:1]), 0.5, atol=1e-3)
    assert_allclose(model.predict_log_proba(X[:1]), np.log(0.5), atol=2e-3)
    assert model.n_classes_ == 2


@pytest.mark.parametrize("model", FORESTS)
def test_a_warm_start_gives_the_forest_of_one_fit_also_after_saving(model, tmp_path):
    X, y = make_classification(200, random_state=0)
    whole = clone(model).set_params(n_estimators=30).fit(X, y)
    edutree.save(clone(model).set_params(warm_start=True).fit(X, y), tmp_path / "forest")
    warm = edutree.load(tmp_path / "forest").set_params(n_estimators=30).fit(X, y)
    assert_array_equal(outputs(warm, X + 1), outputs(whole, X + 1))
    assert_allclose(warm.feature_importances_, whole.feature_importances_)
    assert getattr(warm, "oob_score_", None) == getattr(whole, "oob_score_", None)


def test_a_warm_start_on_other_rows_has_no_out_of_bag_score():
    X, y = make_classification(400, random_state=0)
    model = clone(FORESTS[0]).set_params(warm_start=True).fit(X[:200], y[:200])
    with pytest.raises(InputError, match="oob_score"):
        model.set_params(n_estimators=40).fit(X[200:], y[200:])
    model.set_params(oob_score=False).fit(X[200:], y[200:])
    assert (len(model), hasattr(model, "oob_score_")) == (40, False)
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize("model", FORESTS)
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_matrix_gives_the_forest_of_the_dense_one(model, form, monkeypatch):
    monkeypatch.setattr("edutree.forest.sparse.CELLS_AT_ONCE", 1000)
    X, y = make_classification(200, random_state=0)
    X[X < 0.5], X[::9, 0], weights = 0, np.nan, np.arange(200) % 4
    expected = outputs(clone(model).fit(X, y, weights), X)
    assert_array_equal(outputs(clone(model).fit(form(X), y, weights), form(X)), expected)


def test_a_rare_class_in_the_tail_of_a_column_is_found():
    X = np.random.default_rng(0).lognormal(size=(60_000, 3))
    y = X[:, 0] > np.quantile(X[:, 0], 0.9985)
    model = RandomForestClassifier(10, random_state=0).fit(X[:30_000], y[:30_000])
    assert np.sum(model.predict(X[30_000:]) != y[30_000:]) < 0.15 * y[30_000:].sum()


@pytest.mark.parametrize("first", [20_240_001, 1_700_000_000, -(10**14)])
@pytest.mark.parametrize("step", [0, 50_000_000])
def test_large_numbers_that_differ_by_one_are_told_apart(first, step):
    n = np.arange(400) % 20
    X, y = (first + n + n // 10 * step)[:, None], n % 2
    assert RandomForestClassifier(10, random_state=0).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("model", FORESTS)
def test_a_row_of_weight_zero_has_no_effect(model):
    X, y = make_classification(400, 5, random_state=0)
    X = pd.DataFrame(X).rename(columns=str).assign(course=np.resize(list("abc"), 400))
    odd = X[:50].assign(**{"0": 1e30, "course": "z"})
    odd_y = np.full(50, 1e12 if isinstance(model, RandomForestRegressor) else 1)
    weights = np.r_[np.zeros(50), np.ones(400)]
    padded = clone(model).fit(pd.concat([odd, X]), np.r_[odd_y, y], weights)
    plain = clone(model).fit(X, y)
    assert_array_equal(outputs(padded, X), outputs(plain, X))
    assert getattr(padded, "oob_score_", None) == getattr(plain, "oob_score_", None)


@pytest.mark.parametrize("model", FORESTS)
@pytest.mark.parametrize("weight", [1e9, 1e30])
def test_one_huge_weight_leaves_the_other_rows_their_say(model, weight):
    X, y = make_classification(1000, 5, class_sep=2, random_state=0)
    plain = clone(model).fit(X[:500], y[:500]).score(X[500:], y[500:])
    heavy = clone(model).fit(X[:500], y[:500], np.r_[weight, np.ones(499)])
    assert heavy.score(X[500:], y[500:]) > plain - 0.05


@pytest.mark.parametrize(
    "option", [{"monotonic_cst": [1]}, {"criterion": "absolute_error"}, {"criterion": "poisson"}]
)
def test_an_unsupported_option_is_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        RandomForestRegressor(**option).fit([[0], [1]], [1, 2])


def test_a_category_is_one_feature_however_many_values_it_has():
    course = np.arange(4000) % 200
    X = pd.DataFrame({"course": course.astype(str)})
    y = np.random.default_rng(1).integers(2, size=200)[course]
    model = RandomForestClassifier(30, random_state=0).fit(X[:3000], y[:3000])
    assert model.encode(X).shape == (4000, 1)
    assert model.score(X[3000:], y[3000:]) > 0.95


def test_a_new_category_follows_the_majority_but_is_not_taken_for_an_empty_cell():
    def prediction(cells, labels):
        model = RandomForestClassifier(**ONE_TREE).fit(pd.DataFrame({"set": cells}), labels)
        return model.predict(pd.DataFrame({"set": ["new"]}))[0]

    assert prediction(list("aaaabbc"), [1, 1, 1, 1, 0, 0, 0]) == 1
    assert prediction([*"abc", None, None, None, None], [1, 1, 1, 0, 0, 0, 0]) == 1
