import numpy as np
import pandas as pd
import pytest
from imblearn import over_sampling
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import minmax_scale

from edutree import ADASYN, RandomForestClassifier, _core


def test_it_adds_rows_where_imbalanced_learn_does():
    X, y = make_classification(600, 4, weights=[0.85], random_state=0)
    X = minmax_scale(X)
    ours, theirs = (s(random_state=0).fit_resample(X, y)[0] for s in (ADASYN, over_sampling.ADASYN))
    assert_array_equal(ours[:600], X)
    assert ours.flags.writeable
    assert len(ours) == 2 * (y == 0).sum() == pytest.approx(len(theirs), rel=0.03)
    for statistic in (np.mean, np.std):
        assert_allclose(statistic(ours[600:], axis=0), statistic(theirs[600:], axis=0), atol=0.015)


@pytest.mark.parametrize("rows", [6, 64, 333])
def test_the_neighbours_are_scikit_learns_on_one_hot_columns(rows):
    random = np.random.default_rng(0)
    amounts, codes = random.random((rows, 7), np.float32), random.integers(5, size=rows)
    points = np.column_stack([amounts, 2 * codes]).astype(np.float32)
    one_hot = np.hstack([amounts, np.eye(5)[codes]])
    expected = NearestNeighbors(n_neighbors=6).fit(one_hot).kneighbors(one_hot)[1]
    assert_array_equal(_core.nearest_neighbours(points, points, 6, 2), expected)


def test_a_class_that_stands_apart_is_filled_evenly():
    X = np.r_[np.linspace(0, 1, 50), np.linspace(100, 101, 10)].astype(np.float32)[:, None]
    new = ADASYN(random_state=0).plan(X / 101, np.repeat([0, 1], [50, 10]))
    assert np.bincount(new.rows)[50:].tolist() == [4] * 10
    assert (new.neighbours >= 50).all()
    assert (new.neighbours != new.rows).all()


@pytest.mark.parametrize("minority", [3, 1])
def test_a_tiny_class_uses_the_neighbours_there_are(minority):
    X = np.arange(20.0 + minority)[:, None]
    new_X, new_y = ADASYN(random_state=0).fit_resample(X, ["many"] * 20 + ["few"] * minority)
    few = new_X[new_y == "few"]
    assert (len(few), few.min(), few.max()) == (20, 20, 19 + minority)


def test_new_rows_hold_only_real_categories_and_keep_gaps():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "campus": pd.Categorical(random.choice(list("abc"), 100)),
            "boarder": random.random(100) < 0.5,
            "mark": np.where(np.arange(100) % 7, random.integers(100, size=100), np.nan),
        }
    )
    y = pd.Series(np.arange(100) < 20)
    new_X, new_y = ADASYN(random_state=0).fit_resample(X, y)
    assert new_y.value_counts().tolist() == [80, 80]
    assert new_X.dtypes.equals(X.dtypes)
    assert new_X["campus"].notna().all()
    assert new_X["mark"].isin(X["mark"]).all()
    assert new_X["mark"][100:].isna().any()
    assert len(make_pipeline(ADASYN(), RandomForestClassifier(5)).fit(X, y).predict(X)) == 100


def test_codes_get_only_values_that_exist_and_amounts_are_interpolated():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"course": random.choice([33, 171, 9853], 200), "mark": random.random(200)})
    X["band"] = random.choice([0.5, 1.5, 4.5], 200)
    new = ADASYN(categorical=["band"], random_state=0).fit_resample(X, np.arange(200) < 40)[0][200:]
    assert new["course"].isin(X["course"]).all()
    assert new["band"].isin(X["band"]).all()
    assert not new["mark"].isin(X["mark"]).any()


def test_a_large_table_gets_its_new_rows_at_the_border():
    x = np.random.default_rng(0).random(100_000)
    y = x > 0.6
    X_new, y_new = ADASYN(random_state=0).fit_resample(x[:, None], y)
    assert y_new.sum() == (~y).sum()
    assert ((X_new[len(x) :] > 0.6) & (X_new[len(x) :] < 0.601)).all()
