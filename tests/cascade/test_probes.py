import numpy as np
import pytest
from sklearn.datasets import make_classification

from edutree import CascadeClassifier, DeepForestClassifier


def scanning(X, y, windows="auto", **settings):
    model = DeepForestClassifier(n_estimators=30, max_layers=1, windows=windows, **settings)
    return model.set_params(n_folds=3, random_state=0).fit(X, y)


def test_series_with_a_pattern_at_any_place_are_scanned():
    random, y = np.random.default_rng(0), np.arange(500) % 2
    X = random.normal(size=(500, 48))
    for row, start in zip(np.flatnonzero(y), random.integers(43, size=250), strict=True):
        X[row, start : start + 5] += [3, -3, 3, -3, 3]
    model = scanning(X[:200], y[:200])
    assert [plan[1][1] for plan, _ in model.stack_.scan.forests[::2]] == [3, 6, 12]
    plain = scanning(X[:200], y[:200], windows=None)
    assert model.score(X[200:], y[200:]) > plain.score(X[200:], y[200:]) + 0.05


def test_an_ordinary_table_is_scanned_only_on_demand():
    X, y = make_classification(200, 12, random_state=0)
    assert (scanning(X, y).predict_proba(X) == scanning(X, y, None).predict_proba(X)).all()
    assert scanning(X, y, "always").stack_.scan is not None
    assert scanning(X, y, stride=2).stack_.scan is not None


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
def test_a_booster_that_selects_features_reads_the_right_columns(name):
    X = np.random.default_rng(0).normal(size=(900, 60))
    y = X[:, 41] + X[:, 57] > 0
    settings = {name: {"selection": 0.5, "n_estimators": 40}}
    model = CascadeClassifier(members=[name], member_params=settings, n_folds=2, random_state=0)
    assert model.fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.9
    assert model.feature_importances_[[41, 57]].sum() > 0.8
    assert np.count_nonzero(model.feature_importances_) <= 36
