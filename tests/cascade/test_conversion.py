"""The engine must give each library's own output."""

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose

from edutree.cascade.members.boosters import BIN_VALUES
from edutree.cascade.members.conversion import from_lightgbm, from_xgboost


def table(classes):
    """Bins with gaps that matter, and new rows with gaps and values that training never saw."""
    random = np.random.default_rng(classes)
    bins = random.integers([0, 0, 0, 90], [255, 2, 9, 110], size=(1500, 4), dtype=np.uint8)
    signal = bins @ [0.01, 1, 0.2, 0.1] + random.normal(size=1500)
    gaps = random.random((1500, 2)) < 0.2
    bins[:, :2][gaps] = 255
    signal += gaps @ [4, -4]
    y = np.argsort(np.argsort(signal)) * classes // 1500 if classes else signal
    new = random.integers(256, size=(600, 4), dtype=np.uint8)
    new[random.random(new.shape) < 0.2] = 255
    return BIN_VALUES[bins], y, np.vstack([bins, new])


def assert_same_scores(trees, new, expected):
    for rows in (slice(None), slice(-3, None)):
        scores = trees.predict(new[rows], 2) * len(trees)
        assert_allclose(scores, expected.reshape(len(new), -1)[rows], atol=1e-4)


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize(
    "settings", [{}, {"num_leaves": 400, "min_data_in_leaf": 1}, {"min_data_in_leaf": 9999}]
)
def test_lightgbm(classes, settings):
    X, y, new = table(classes)
    outputs = classes if classes > 2 else 1
    objective = {0: "regression", 2: "binary"}.get(classes, "multiclass")
    parameters = {"objective": objective, "num_class": outputs, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters | settings, lightgbm.Dataset(X, y), 8)
    trees = from_lightgbm(booster.model_to_string(), 4, outputs).first(8)
    assert_same_scores(trees, new, booster.predict(BIN_VALUES[new], raw_score=True, num_threads=1))


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize("settings", [{}, {"max_depth": 14}, {"gamma": 60}, {"gamma": 1e9}])
def test_xgboost(classes, settings):
    X, y, new = table(classes)
    parameters = {
        0: {"objective": "reg:squarederror", "base_score": 0},
        2: {"objective": "binary:logistic", "base_score": 0.5},
        5: {"objective": "multi:softprob", "base_score": 0, "num_class": 5},
    }[classes]
    booster = xgboost.train(
        parameters | settings | {"nthread": 1}, xgboost.DMatrix(X, y, nthread=1), 8
    )
    trees = from_xgboost(booster.save_raw("json"), 4, classes if classes > 2 else 1).first(8)
    assert_same_scores(trees, new, booster.inplace_predict(BIN_VALUES[new], predict_type="margin"))
