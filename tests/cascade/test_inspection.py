"""The ways into a fitted cascade, and into its members' settings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV

import edutree
from edutree import CascadeClassifier, CascadeRegressor, DeepForestClassifier

X, y = make_classification(200, 12, random_state=0)


def test_each_stage_is_the_cascade_of_that_depth():
    def of_depth(depth):
        model = DeepForestClassifier(n_estimators=10, min_layers=depth, max_layers=depth)
        return model.set_params(random_state=0).fit(X, y)

    deep = of_depth(3)
    for depth, stage in zip([1, 2, 3], deep.staged_predict_proba(X), strict=True):
        assert_array_equal(stage, of_depth(depth).predict_proba(X))
        assert_allclose(deep.transform(X, layer=depth).reshape(200, 4, 2).mean(axis=1), stage)
    assert_array_equal(list(deep.staged_predict(X))[-1], deep.predict(X))
    assert deep.get_feature_names_out()[:2].tolist() == ["random_forest_0_0", "random_forest_0_1"]


def test_out_of_fold_predictions_are_in_the_users_units_and_never_saved(tmp_path):
    X, y = make_friedman1(200, random_state=0)
    model = CascadeRegressor(members=["linear"], min_layers=2, random_state=0).fit(X, y)
    assert r2_score(y, model.oof_predictions_) == pytest.approx(model.validation_score_)
    assert_array_equal(list(model.staged_predict(X))[-1], model.predict(X))
    edutree.save(model, tmp_path / "model.edutree")
    assert not hasattr(edutree.load(tmp_path / "model.edutree"), "oof_predictions_")


def test_fit_transform_gives_features_that_have_not_seen_their_own_labels():
    noise = np.arange(200) % 2
    model = DeepForestClassifier(n_estimators=30, max_layers=1, random_state=0)
    features = model.fit_transform(X, noise, np.arange(200) > 3)
    assert_allclose(features.reshape(200, 4, 2).mean(axis=1), model.oof_predictions_)
    assert (features[:, :2].argmax(axis=1) == noise).mean() < 0.6 < model.score(X, noise)


def test_a_grid_search_reaches_the_members_and_the_scanner():
    grid = [
        {"lightgbm": {"n_estimators": 3, "min_child_samples": leaf}, "scanner": {"n_estimators": 5}}
        for leaf in (500, 5)
    ]
    model = CascadeClassifier(members=["lightgbm"], windows=6, n_folds=2, random_state=0)
    search = GridSearchCV(model, {"member_params": grid}, cv=2).fit(X, y)
    assert search.best_index_ == 1
    assert [len(trees) for _, trees in search.best_estimator_.stack_.scan.forests] == [5, 5]


def test_a_search_varies_one_setting_and_keeps_the_others():
    given = {"lightgbm": {"n_estimators": 3}}
    model = CascadeClassifier(members=["lightgbm"], member_params=given, n_folds=2, random_state=0)
    grid = {"member_params__lightgbm__min_child_samples": [500, 5]}
    best = GridSearchCV(model, grid, cv=2).fit(X, y).best_estimator_
    assert best.member_params == {"lightgbm": {"n_estimators": 3, "min_child_samples": 5}}
    model.set_params(member_params__lightgbm__n_estimators=9)
    assert given == {"lightgbm": {"n_estimators": 3}}
    model.set_params(member_params__linear={"C": 2}, member_params=None)
    assert model.member_params == {"linear": {"C": 2}}


def test_a_notebook_shows_the_layers_and_members():
    shown = CascadeClassifier(members=["linear"], random_state=0).fit(X, y)._repr_html_()
    assert all(part in shown for part in ("Layers", "Out-of-fold accuracy", "<td>linear</td>"))


def test_ordered_classes_keep_their_order():
    order = ["low", "middle", "high"]
    bands = pd.Series(pd.qcut(X[:, 0], 3, labels=order))
    with pytest.warns(UserWarning, match="log_loss.*sorted"):
        model = CascadeClassifier(members=["linear"], random_state=0).fit(X, bands)
    assert model.classes_.tolist() == order
    assert model.predict_proba(X)[np.argmax(X[:, 0])].argmax() == 2
