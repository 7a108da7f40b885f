"""What every forest, cascade and scanner promises alike."""

import copy
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import edutree

QUICK = {"n_folds": 2, "random_state": 0}
MODELS = [
    edutree.RandomForestClassifier(20, random_state=0),
    edutree.RandomForestRegressor(20, random_state=0),
    edutree.CompletelyRandomForestClassifier(20, random_state=0),
    edutree.CompletelyRandomForestRegressor(20, random_state=0),
    edutree.CascadeClassifier(**QUICK),
    edutree.CascadeRegressor(**QUICK),
    edutree.DeepForestClassifier(n_estimators=20, max_layers=2, **QUICK),
    edutree.LightXDFClassifier(learning_rate=1.0, max_layers=1, **QUICK),
    edutree.AdaMDFClassifier(n_estimators=20, max_layers=1, **QUICK),
    edutree.MultiGrainedScanner(1, n_estimators=10, random_state=0),
]


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


def outputs(model, X):
    if is_classifier(model):
        return model.predict_proba(X)
    return model.predict(X) if is_regressor(model) else model.transform(X)


def excepted(model):
    reasons = {
        f"check_sample_weight_equivalence_on_{form}_data": "bags draw rows, not weights"
        for form in ("dense", "sparse")
    }
    if hasattr(model, "fit_transform"):
        for check in ("check_transformer_general", "check_transformer_data_not_an_array"):
            reasons[check] = "fit_transform gives out-of-fold vectors"
    return reasons


@parametrize_with_checks(MODELS, expected_failed_checks=excepted)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each(list(filter(is_classifier, MODELS)))
@pytest.mark.parametrize("labels", [[20, 3, 7], [1, 0], [True, False], ["pass", "fail", "优"]])
def test_labels_of_any_kind_come_back(model, labels):
    codes = np.arange(90) % len(labels)
    X, y = np.eye(3)[codes], [labels[code] for code in codes]
    model = clone(model).fit(X, y)
    assert model.classes_.tolist() == sorted(labels)
    assert model.predict(X).tolist() == y
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == y


@each(MODELS)
def test_columns_match_by_name_and_categories_by_value(model, tmp_path):
    random, names = np.random.default_rng(0), ["数学成绩", "mark, term [1]", 'a"b']
    sets = pd.Categorical(random.choice(list("ABC"), 90))
    X = pd.DataFrame(dict(zip(names, [random.random(90), random.random(90), sets], strict=True)))
    model = clone(model).fit(X, (sets == "B") * 1)
    new = X[sets != "A"]
    expected = outputs(model, new)
    recoded = new.assign(**{'a"b': pd.Categorical(new['a"b'].tolist(), ["C", "B"])})
    edutree.save(model, tmp_path / "model.edutree")
    loaded = edutree.load(tmp_path / "model.edutree")
    assert loaded.feature_names_in_.tolist() == names
    for table in (recoded[names[::-1]], new.assign(extra=1), pl.from_pandas(new)):
        assert_array_equal(outputs(loaded, table), expected)
    with pytest.raises(edutree.InputError, match=r"mark, term \[1\]"):
        outputs(model, new.drop(columns="mark, term [1]"))


@each(MODELS)
def test_memory_order_threads_and_copies_change_nothing(model):
    X, y = make_classification(700, 12, random_state=0)
    X, y = X.astype(np.float32)[::2, ::-1], y[::2]
    fitted = clone(model).set_params(n_jobs=1).fit(X.copy(), y)
    expected = outputs(fitted, X.copy())
    for table, threads in [(X, 2), (np.asfortranarray(X), 8)]:
        again = clone(model).set_params(n_jobs=threads).fit(table, y)
        assert_array_equal(outputs(again, table), expected)
    for copied in (copy.deepcopy(fitted), pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(outputs(copied, X), expected)
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(lambda _: outputs(again, X), range(16)):
            assert_array_equal(result, expected)


@each(list(filter(is_classifier, MODELS)))
def test_scikit_learns_wrappers(model):
    X, y = make_classification(120, 5, weights=[0.7], class_sep=2, random_state=0)
    calibrated = CalibratedClassifierCV(make_pipeline(RandomOverSampler(), model), cv=2)
    name = f"estimator__{type(model).__name__.lower()}__class_weight"
    assert GridSearchCV(calibrated, {name: ["balanced"]}, cv=2).fit(X, y).best_score_ > 0.85


def test_the_scanner_gives_frames_on_request():
    X, y = make_classification(60, 5, random_state=0)
    scanner = edutree.MultiGrainedScanner(4).set_output(transform="pandas")
    assert scanner.fit_transform(X, y).columns[-1] == "window4_completely_random_1_1"
    assert make_pipeline(scanner, edutree.RandomForestClassifier()).fit(X, y).score(X, y) > 0.8


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_the_parents_results(tmp_path):
    X, y = make_classification(400, 20, weights=[0.7], random_state=0)
    models = [clone(model).set_params(n_jobs=2) for model in MODELS]
    expected = [outputs(model.fit(X, y), X) for model in models]

    def child():
        for model, wanted in zip(models, expected, strict=True):
            edutree.save(clone(model).fit(X, y), tmp_path / "model")
            assert_array_equal(outputs(edutree.load(tmp_path / "model"), X), wanted)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@each(
    [
        edutree.RandomForestClassifier(100_000, max_depth=6),
        edutree.LightXDFClassifier(windows=None, learning_rate=1e-3),
    ]
)
def test_ctrl_c_stops_the_workers_and_the_next_fit_works(model):
    X, y = make_classification(20_000, random_state=0)
    edutree.LightXDFClassifier(learning_rate=1.0, **QUICK).fit(X[:50], y[:50])
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert time.monotonic() - started < 0.5 + 2
    time.sleep(0.5)
    used = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - used < 0.1
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert clone(MODELS[4]).fit(X[:300], y[:300]).score(X, y) > 0.7


def test_a_fresh_process_predicts_without_the_boosters(tmp_path):
    X, y = make_classification(100, 5, random_state=0)
    model = clone(MODELS[7]).fit(X, y)
    (tmp_path / "all").write_bytes(pickle.dumps((model, X, model.predict_proba(X))))
    script = """
import pickle, sys
from edutree import primitives
primitives.completely_random_tree([[0], [1]], [0, 1])
assert "sklearn" not in sys.modules
model, X, expected = pickle.load(open(sys.argv[1], "rb"))
print((model.predict_proba(X) == expected).all(), {"lightgbm", "xgboost"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "all"], text=True)
    assert printed.strip() == "True set()"
