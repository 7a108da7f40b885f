"""No label may reach the prediction that it is scored against."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from edutree import (
    AdaMDFClassifier,
    CascadeClassifier,
    CascadeRegressor,
    DeepForestClassifier,
    LightXDFClassifier,
)
from edutree.cascade.standardiser import Standardiser
from edutree.primitives.bins import Bins

CASCADES = {
    "default": lambda **given: CascadeClassifier(**given),
    "deep forest": lambda **given: DeepForestClassifier(n_estimators=30, **given),
    "ADA-MDF": lambda **given: AdaMDFClassifier(n_estimators=20, n_folds=3, **given),
    "LIGHT-XDF": lambda **given: LightXDFClassifier(n_folds=2, **given),
    "scanned": lambda **given: DeepForestClassifier(n_estimators=20, windows=2, **given),
    "own members": lambda **given: CascadeClassifier(
        members=[DecisionTreeClassifier(), KNeighborsClassifier(30)], **given
    ),
}


def coarse(rows, jitter=0.0, seed=0):
    random = np.random.default_rng(seed)
    X = random.integers(3, size=(rows, 3)) + random.normal(0, jitter, (rows, 3))
    return X, random.integers(2, size=rows)


@pytest.mark.parametrize("jitter", [0, 1e-3], ids=["equal rows", "nearly equal rows"])
@pytest.mark.parametrize("name", CASCADES)
def test_coin_flips_validate_as_coin_flips_in_every_layer(name, jitter):
    model = CASCADES[name](min_layers=2, max_layers=2, random_state=0).fit(*coarse(1000, jitter))
    assert model.history_["score"].max() < 0.56


def test_a_regression_finds_nothing_in_noise():
    X, y = coarse(1000)
    assert CascadeRegressor(min_layers=2, random_state=0).fit(X, y).validation_score_ < 0.01


def test_tiny_tables_validate_at_chance():
    def score(seed):
        random = np.random.default_rng(seed)
        model = CascadeClassifier(members=["lightgbm", "linear", "mlp"], random_state=seed)
        return model.fit(random.normal(size=(60, 5)), np.arange(60) % 2).validation_score_

    assert np.mean(list(map(score, range(12)))) < 0.54


def test_a_rows_label_does_not_move_its_own_prediction_in_a_later_layer(monkeypatch):
    # Bins and scales are taken from all rows' values, and the least change in them regrows a tree.
    def on_a_grid(learn):
        grid = np.linspace(0, 2, 200, dtype=np.float32)[:, None]
        return lambda values, *rest, **named: learn(np.tile(grid, values.shape[1]), *rest, **named)

    monkeypatch.setattr(Bins, "learn", on_a_grid(Bins.learn))
    monkeypatch.setattr(Standardiser, "of", on_a_grid(Standardiser.of))
    X, y = coarse(200)
    # Groups of two take their folds from their first rows, so the folds stay as they are.
    groups, flipped = np.arange(200) // 2, y.copy()
    flipped[1] = 1 - y[1]
    members = ["random_forest", "linear", DecisionTreeClassifier()]
    model = DeepForestClassifier(members=members, n_estimators=10, windows=2, random_state=0)
    model.set_params(min_layers=3, max_layers=3)
    before, after = (model.fit(X, each, groups=groups).oof_predictions_ for each in (y, flipped))
    assert_allclose(before[1], after[1], atol=1e-6)
    assert not np.allclose(before, after, atol=1e-3)


def test_oversampling_noise_finds_nothing():
    X, y = np.random.default_rng(0).normal(size=(1000, 12)), np.arange(1000) < 100
    model = CASCADES["ADA-MDF"](min_layers=2, max_layers=2, random_state=0).fit(X, y)
    assert roc_auc_score(y, model.oof_predictions_[:, 1]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("windows", [None, 3])
def test_a_students_rows_stay_together(windows):
    random, students = np.random.default_rng(0), np.arange(500) // 5
    X = random.normal(size=(100, 6))[students] + random.normal(0, 0.01, (500, 6))
    y = random.integers(2, size=100)[students]
    model = CascadeClassifier(windows=windows, min_layers=2, random_state=0)
    assert model.fit(X, y, groups=[f"s{n}" for n in students]).history_["score"].max() < 0.65


@pytest.mark.parametrize("name", ["default", "deep forest"])
def test_depth_does_no_harm_and_validation_is_as_good_as_a_test(name):
    X, _ = coarse(6000)
    y = np.random.default_rng(1).random(6000) < 0.2 + 0.15 * (X[:, 0] + X[:, 1])
    shallow, deep = (
        CASCADES[name](max_layers=most, random_state=0).fit(X[:2000], y[:2000]) for most in (1, 5)
    )
    losses = [log_loss(y[2000:], model.predict_proba(X[2000:])) for model in (shallow, deep)]
    assert losses[1] < 1.01 * losses[0]
    assert deep.validation_score_ == pytest.approx(deep.score(X[2000:], y[2000:]), abs=0.03)
