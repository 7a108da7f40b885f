import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification

from edutree import ADASYN, AdaMDFClassifier, DeepForestClassifier, InputError, LightXDFClassifier


def noise(rows, rare_share):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 12)), (np.arange(rows) < rows * rare_share).astype(int)


@pytest.mark.parametrize(
    ("maker", "members"),
    [
        (DeepForestClassifier, ["random_forest", "completely_random_forest"] * 2),
        (LightXDFClassifier, ["lightgbm", "lightgbm", "xgboost", "xgboost"]),
        (
            AdaMDFClassifier,
            ["random_forest", "completely_random_forest", "xgboost", "linear", "sgd"],
        ),
    ],
)
def test_a_layer_holds_the_published_members_and_they_differ(maker, members):
    X, y = make_classification(500, 12, weights=[0.7], class_sep=1.5, random_state=0)
    model = maker(max_layers=1, n_folds=3, random_state=0).fit(X[:250], y[:250])
    assert model.history_["member"].tolist() == [*members, "all"]
    assert model.history_["loss"].is_unique
    assert model.score(X[250:], y[250:]) > 0.88


def test_a_layer_that_validates_worse_is_dropped():
    X, y = make_classification(300, 6, flip_y=0.3, random_state=0)
    fits = (DeepForestClassifier(random_state=seed).fit(X, y) for seed in range(20))
    model = next(model for model in fits if model.n_layers_ == 1)
    first, _ = model.history_.query("member == 'all'")["score"]
    assert model.validation_score_ == first
    one_layer = DeepForestClassifier(max_layers=1, random_state=model.random_state).fit(X, y)
    assert_array_equal(model.predict_proba(X), one_layer.predict_proba(X))


@pytest.mark.parametrize("sampler", [ADASYN(n_neighbors=3), SMOTE(), RandomUnderSampler()])
def test_any_sampler_rebalances_and_the_real_shares_come_back(sampler):
    X, y = make_classification(1200, 5, weights=[0.9], class_sep=0.5, random_state=0)
    X[::11, 0] = np.nan
    model = AdaMDFClassifier(sampler=sampler, max_layers=1, n_estimators=30, random_state=0)
    model.fit(X[:600], y[:600], np.ones(600))
    assert model.predict_proba(X[600:])[:, 1].mean() > 0.2
    real = model.set_params(probabilities="real").predict_proba(X[600:])
    assert real[:, 1].mean() == pytest.approx(y[600:].mean(), abs=0.025)


@pytest.mark.parametrize("minority", [3, 1])
def test_a_tiny_class_inside_the_folds(minority):
    X, y = noise(60, minority / 60)
    model = AdaMDFClassifier(max_layers=2, n_estimators=10, random_state=0).fit(X, y)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_the_published_leaf_size_is_within_reach_and_learns_nothing_on_a_small_table():
    X, y = make_classification(200, 5, random_state=0)
    model = LightXDFClassifier(members=["lightgbm"], max_layers=1, n_folds=3, random_state=0)
    assert model.fit(X, y).score(X, y) > 0.85
    assert np.ptp(model.set_params(min_samples_leaf=300).fit(X, y).predict_proba(X)[:, 0]) == 0


def test_a_samplers_failure_names_the_way_out():
    with pytest.raises(InputError, match=r"SMOTE failed.*sampler='adasyn'"):
        AdaMDFClassifier(sampler=SMOTE()).fit(*noise(60, 0.05))


@pytest.mark.parametrize("maker", [DeepForestClassifier, LightXDFClassifier, AdaMDFClassifier])
def test_two_rows_are_enough(maker):
    X, y = noise(2, 0.5)
    assert_allclose(maker(random_state=0).fit(X, y).predict_proba(X).sum(axis=1), 1)


def test_classes_are_not_balanced_twice():
    X, y = noise(100, 0.2)
    models = (
        AdaMDFClassifier(class_weight=w, max_layers=1, random_state=0) for w in (None, "balanced")
    )
    assert_array_equal(*(model.fit(X, y).predict_proba(X) for model in models))


@pytest.mark.parametrize(
    ("maker", "setting", "value"),
    [
        (DeepForestClassifier, "n_estimators", 500),
        (LightXDFClassifier, "min_samples_leaf", 300),
        (AdaMDFClassifier, "random_features", 1),
    ],
)
def test_the_papers_settings_come_in_one_call_and_keywords_override_them(maker, setting, value):
    model = maker.published(n_folds=2)
    assert (getattr(model, setting), model.n_folds) == (value, 2)
    assert_allclose(model.fit(*noise(40, 0.5)).oof_predictions_.sum(axis=1), 1)
