"""Tests that train. They run in a process of their own, and share shapes to spare compiling."""

import copy
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from unittest import SkipTest, TestCase

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import estimator_checks_generator
from threadpoolctl import threadpool_info

from edutree import InputError, MFNNRegressor, load, save
from edutree.evaluation.models import make_model

pytestmark = pytest.mark.jax

HISTORY = [["数学1", "mark, term [1]"], ["m2", 'a"b'], ["m3", "e3"]]
SCORES = [name for exam in HISTORY for name in exam]
SMALL = {"short_term_size": 16, "max_epochs": 5, "random_state": 0}


def students(n_rows=400, seed=0):
    """A trend carries on at school A, and turns back at the others."""
    generator = np.random.default_rng(seed)
    level, trend, age = generator.normal(size=(3, n_rows))
    X = pd.DataFrame({"school": generator.choice(list("AABC"), n_rows), "age": 17 + age})
    for term, exam in enumerate(HISTORY):
        for name in exam:
            X[name] = 60 + 10 * level + 5 * trend * (term - 1) + generator.normal(size=n_rows)
    carried = np.where(X["school"] == "A", 8, -4) * trend
    return X, 60 + 10 * level + carried + generator.normal(size=n_rows)


def small(**settings):
    return MFNNRegressor(HISTORY, **SMALL | settings)


@cache
def fitted():
    return small(max_epochs=30).fit(*students(1500))


def test_learns_an_interaction_that_ridge_cannot():
    X, y = students(seed=1)
    ridge = make_model("ridge", "regression").fit(*students(1500))
    assert rmse(y, fitted().predict(X)) < 0.4 * rmse(y, ridge.predict(X))


def test_noise_is_left_to_the_linear_path():
    X, _ = students()
    y = X["m3"] + np.random.default_rng(1).normal(0, 10, len(X))
    model = small(max_epochs=100).fit(X, y)
    assert model.network_share_ == 0
    assert rmse(X["m3"], model.predict(X)) < 1.5
    assert model.best_epoch_ < model.n_iter_ < 100
    assert model.loss_curve_.set_index("epoch")["validation_rmse"].idxmin() == model.best_epoch_


@pytest.mark.parametrize("top", [4, 100, 750])
def test_any_scale(top):
    (X, y), (new, truth) = students(), students(seed=1)
    X[SCORES], new[SCORES] = X[SCORES] * top / 100, new[SCORES] * top / 100
    predicted = small().fit(X, y * top / 100).predict(new)
    assert rmse(truth, predicted * 100 / top) < 0.6 * truth.std()


@pytest.mark.parametrize("network", ["lstm", "bilstm", "rnn", "mlp"])
def test_the_published_networks_learn_without_the_linear_path(network):
    settings = {"network": network, "learning_rate": 0.01, "max_epochs": 15}
    model = MFNNRegressor.published(HISTORY, **SMALL | settings)
    model.fit(*students())
    assert model.score(*students(seed=1)) > 0.6
    assert model.n_iter_ == model.best_epoch_ == 15
    assert model.loss_curve_["validation_rmse"].isna().all()


def test_a_short_history_is_predicted_the_same_beside_a_long_one():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=(300, 1)) + generator.normal(size=(300, 8))
    scores[np.arange(8) >= generator.integers(3, 9, size=(300, 1))] = np.nan
    y = np.nanmean(scores, axis=1)
    model = MFNNRegressor(range(8), linear_path=False, learning_rate=0.01, **SMALL).fit(scores, y)
    short, long = (np.flatnonzero(np.isfinite(scores).sum(axis=1) == n)[0] for n in (3, 8))
    assert model.predict(scores[[short]])[0] == pytest.approx(
        model.predict(scores[[long, short]])[1], rel=1e-9
    )
    assert model.score(scores, y) > 0.9


def test_padding_changes_neither_output_nor_loss():
    X, y = students()
    plain = small(linear_path=False).fit(X, y)
    padded = small(linear_path=False).set_params(history=[*HISTORY, ["m4", "e4"]])
    X = X.assign(m4=np.nan, e4=None)
    pd.testing.assert_frame_equal(padded.fit(X, y).loss_curve_, plain.loss_curve_)
    np.testing.assert_array_equal(padded.predict(X), plain.predict(X))


def test_the_batch_that_is_not_full_counts_only_its_rows():
    X, y = students(33)
    model = small(early_stopping=False, linear_path=False, learning_rate=1e-12).fit(X, y)
    model.target_range_ = np.array([[-np.inf], [np.inf]])
    assert model.loss_curve_["training_rmse"][0] == pytest.approx(rmse(y, model.predict(X)), 1e-5)


def test_missed_exams_and_unseen_schools():
    X, y = students(seed=1)
    X.loc[::2, HISTORY[1]] = np.nan
    X.loc[::3, ["m3", "age"]] = np.nan
    assert rmse(y, fitted().predict(X)) < 4
    by_school = [fitted().predict(X.assign(school=school)) for school in ("A", "B", "new", None)]
    assert rmse(by_school[2], (by_school[0] + by_school[1]) / 2) < 2
    np.testing.assert_allclose(by_school[2], by_school[3], atol=0.5)
    nothing_known = pd.DataFrame(np.nan, [0], X.columns)
    assert fitted().predict(nothing_known)[0] == pytest.approx(60, abs=3)


def test_attention_goes_to_the_exams_sat():
    X, y = students()
    X.loc[0, HISTORY[1]] = np.nan
    X.loc[1, SCORES] = np.nan
    shares = small(attention=True).fit(X, y).exam_weights(X)
    assert shares.columns[-1] == "m3, e3"
    assert shares.iloc[0, 1] == 0 and (shares.iloc[1] == 0).all()
    np.testing.assert_allclose(shares.drop(1).sum(axis=1), 1)
    assert (shares.iloc[2:].std() > 0).all()
    with pytest.raises(InputError, match="attention=True"):
        fitted().exam_weights(X)


def test_several_targets_on_their_own_scales():
    X, y = students()
    targets = pd.DataFrame({"maths": y, "gpa": X["e3"] / 25})
    predicted = small().fit(X, targets).predict(X)
    assert (rmse(targets, predicted, multioutput="raw_values") < [7, 0.01]).all()


def test_forecasts_stay_on_the_scale():
    X, y = students()
    predicted = small().fit(X, y.clip(50, 70)).predict(X)
    assert (predicted.min(), predicted.max()) == (50, 70)
    assert (small().fit(X[:12], np.full(12, 60)).predict(X) == 60).all()
    assert np.isfinite(small().fit(X[:2], y[:2]).predict(X)).all()


def test_weights():
    X, y = students()
    even = np.arange(len(X)) % 2 == 0
    without = small().fit(X[even], y[even]).predict(X)
    np.testing.assert_array_equal(small().fit(X, y, even).predict(X), without)
    leaning = small(linear_path=False, learning_rate=0.01).fit(X, 100.0 * even, 1 + 8 * even)
    assert leaning.predict(X).mean() == pytest.approx(90, abs=5)


def test_copies_of_a_student_are_held_out_together():
    X, _ = students(60)
    rows = np.repeat(np.arange(60), 10)
    noise = np.random.default_rng(1).normal(size=60)[rows]
    model = small(max_epochs=40, learning_rate=0.01, linear_path=False)
    assert model.fit(X.iloc[rows], noise).loss_curve_["validation_rmse"].min() < 0.5
    assert model.fit(X.iloc[rows], noise, groups=rows).loss_curve_["validation_rmse"].min() > 0.6


def test_numbers_that_are_codes_get_an_embedding():
    X, y = students()
    coded = X.assign(school=X["school"].map({"A": 10, "B": 20, "C": 30}))
    found = small(categorical=["school"]).fit(coded, y).predict(coded)
    np.testing.assert_allclose(found, small().fit(X, y).predict(X))
    with pytest.raises(InputError, match="'m2' is in both"):
        small(categorical="m2").fit(X, y)


def test_explanations_follow_the_columns_that_are_read():
    X, y = students()
    model = small(static=["school"]).fit(X, np.column_stack([y, -y]))
    found = model.explain(X[:5].drop(columns="age"), n_permutations=2)
    assert found.feature_names == list(X) and found.output_names == [0, 1]
    assert not found.to_frame(0)["age"].any() and found.to_frame(0)["m3"].all()
    np.testing.assert_allclose(found.base_values + found.values.sum(1), model.predict(X[:5]))


def test_a_seed_repeats():
    X, y = students()
    models = [small(linear_path=False, random_state=seed).fit(X, y) for seed in (0, 0, 1)]
    first, again, other = (model.predict(X) for model in models)
    assert (first == again).all() and (first != other).any()


def test_every_form_of_table_gives_the_same_forecasts():
    X, _ = students(50)
    expected = fitted().predict(X)
    recoded = X.assign(school=pd.Categorical(X["school"], list("CBA")), spare="x")
    for form in (X.iloc[:, ::-1], recoded, pl.from_pandas(X), X.to_numpy(), X.convert_dtypes()):
        np.testing.assert_allclose(fitted().predict(form), expected, rtol=1e-12)
    many = pd.concat([X] * 200)
    one, two = (copy.deepcopy(fitted()).set_params(n_jobs=n).predict(many) for n in (1, 2))
    assert (one == two).all() and np.allclose(one[-50:], expected)
    for name in ("m2", "school"):
        with pytest.raises(InputError, match=name):
            fitted().predict(X.drop(columns=name))


def test_many_threads_predict_with_one_model():
    X, _ = students()
    expected, limits = fitted().predict(X), threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        assert all((each == expected).all() for each in pool.map(fitted().predict, [X] * 32))
    assert threadpool_info() == limits


def test_a_saved_model_predicts_in_a_fresh_process_without_jax(tmp_path):
    X, _ = students(20)
    expected = fitted().predict(X)
    save(fitted(), tmp_path / "model")
    for clone in (load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted()))):
        np.testing.assert_array_equal(clone.predict(X), expected)
    X.assign(expected=expected).to_parquet(tmp_path / "new")
    script = """
import sys
sys.modules["jax"] = None
import edutree, pandas
model, X = edutree.load("model"), pandas.read_parquet("new")
assert abs(model.predict(X) - X["expected"]).max() < 1e-9
model.fit(X, X["age"])
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"pip install jax optax" in run.stderr.splitlines()[-1], run.stderr


def test_names_in_the_background_are_not_kept():
    X, y = students()
    model = small().fit(X.assign(school=[f"pupil-{n}" for n in range(len(X))]), y)
    assert b"pupil-" not in pickle.dumps(model)


def test_folds_and_learning_rates_share_one_compiled_program():
    import jax

    X, y = students(701)
    X.loc[0, "school"], X.loc[1, "age"] = "a school in one fold only", np.nan
    fitted()
    with jax.log_compiles(), TestCase().assertNoLogs("jax", logging.WARNING):
        assert cross_val_score(small(), X, y, cv=3).min() > 0.5
        search = GridSearchCV(small(), {"learning_rate": [1e-9, 0.01]}, cv=2).fit(X, y)
    assert search.best_params_ == {"learning_rate": 0.01}
    with jax.log_compiles(), TestCase().assertLogs("jax", logging.WARNING):
        small(network="mlp", batch_size=7).fit(X, y)


@pytest.mark.parametrize("rate", [1e3, 1e30])
def test_divergence_is_an_error(rate):
    model = small(learning_rate=rate)
    with pytest.raises(InputError, match=r"diverged.*learning_rate"):
        model.fit(*students())
    assert not hasattr(model, "weights_")


def test_ctrl_c_stops_training_and_the_next_fit_works():
    X, y = students(20_000)
    fitted()
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        small(max_epochs=10**6, early_stopping=False).fit(X, y)
    assert time.monotonic() - start < 2.5
    assert small().fit(*students()).n_iter_ == 5


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_predicts_and_refuses_to_train():
    X, y = students(50)
    expected = fitted().predict(X)
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if not child:
        signal.alarm(20)
        try:
            same = (fitted().predict(X) == expected).all()
            small().fit(X, y)
        except InputError as error:
            os._exit(0 if same and "spawn" in str(error) else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_scikit_learns_checks():
    model = MFNNRegressor([0], network="mlp", short_term_size=2, max_epochs=1, random_state=0)
    failures = {}
    for estimator, check in estimator_checks_generator(model):
        try:
            check(estimator)
        except SkipTest:
            pass
        except Exception as error:
            failures[check.func.__name__] = repr(error)
    failures.pop("check_sample_weight_equivalence_on_dense_data")
    failures.pop("check_sample_weight_equivalence_on_sparse_data", None)  # Run by 1.6 only.
    assert not failures, failures
