import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTENC, RandomOverSampler
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification

from edutree import CascadeClassifier
from edutree.cascade.resampling import SAMPLERS, choose_sampler
from edutree.encoding import Encoder


def resampled(sampler):
    """A mixed table's encoded rows before and after, and the classes after."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "campus": random.choice(list("abcd"), 60),
            "mark": np.where(np.arange(60) % 6, random.random(60), np.nan),
            "band": random.choice([0.5, 1.5, 4.5], 60),
        }
    )
    encoder, matrix = Encoder.learn(table)
    codes = (np.arange(60) < 15).astype(int)
    chosen = choose_sampler(sampler, encoder, np.array(["safe", "at risk"]))
    result = chosen.resample(matrix, codes, 0)
    return matrix, result.encoded, codes[result.parents.rows]


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_sampler_by_name_rebalances_and_can_be_undone(name):
    X, y = make_classification(600, 5, weights=[0.9], class_sep=0.3, random_state=0)
    model = CascadeClassifier(members=["linear"], sampler=name, n_folds=2, random_state=0).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() > 0.25
    assert model.predict_real_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.025)


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_sampler_by_name_takes_classes_of_any_size(name):
    y = np.repeat(["common", "few", "lone", "usual"], [60, 4, 1, 30])
    X = np.random.default_rng(0).normal(size=(95, 2)) + 9 * pd.factorize(y)[0][:, None]
    model = CascadeClassifier(members=["linear"], sampler=name, n_folds=2, random_state=0).fit(X, y)
    assert model.predict_proba(X).shape == (95, 4)
    assert (model.predict(X[:60]) == "common").all()


def test_a_sampler_gets_the_users_labels_and_missing_values_come_back():
    before, after, codes = resampled(RandomOverSampler(sampling_strategy={"at risk": 40}))
    assert np.bincount(codes).tolist() == [45, 40]
    assert_array_equal(after[:60], before)


@pytest.mark.parametrize("columns", [[0, 2], ["campus", "band"]])
def test_smotenc_protects_the_users_columns(columns):
    before, after, _ = resampled(SMOTENC(columns))
    campus, mark, band = after[60:, :4], after[60:, 4], after[60:, 5]
    assert (np.sort(campus) == [0, 0, 0, 1]).all()
    assert np.isin(band, [0.5, 1.5, 4.5]).all()
    assert not np.isin(mark, before[:, 4]).all()
