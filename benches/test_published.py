"""The published cascades, beside DF21 and beside the same recipe from stock libraries."""

import os
import subprocess
import time
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
import xgboost
from imblearn.over_sampling import ADASYN
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import minmax_scale

from benches.datasets import THREADS, seeds, split, table
from benches.test_cascade_quality import MARKS
from benches.test_cascade_speed import time_fit
from edutree import AdaMDFClassifier, DeepForestClassifier, LightXDFClassifier

STUDENT_TABLES = ["student-mat", "student-por", "xAPI", "dropout"]


@pytest.mark.parametrize("name", ["student-por", "xAPI", "dropout", "wine-red", "dry-bean", "bank"])
def test_deep_forest_beside_df21(record, tmp_path, name):
    python = os.environ.get("EDUTREE_DF21_PYTHON") or pytest.skip("EDUTREE_DF21_PYTHON is not set")
    runs = []
    for seed in seeds(name):
        X, X_test, y, y_test = parts = split(name, seed, one_hot=True)
        np.savez(tmp_path / "split.npz", *parts)
        script = Path(__file__).with_name("df21.py")
        printed = subprocess.check_output(
            [python, "-I", script, tmp_path / "split.npz", str(THREADS), str(seed)]
        )
        DeepForestClassifier(n_estimators=5, n_jobs=THREADS).fit(X[:100], y[:100])
        started = time.perf_counter()
        model = DeepForestClassifier(n_jobs=THREADS, random_state=seed).fit(X, y)
        ours = time.perf_counter() - started, model.score(X_test, y_test)
        runs.append([*ours, *map(float, printed.split())])
    names = ["seconds", "accuracy", "DF21 seconds", "DF21 accuracy"]
    figures = dict(zip(names, np.mean(runs, axis=0), strict=True))
    record("deep forest", name, **figures, ratio=figures["DF21 seconds"] / figures["seconds"])


def test_deep_forest_on_letter(record):
    X, y = table("letter")
    model = DeepForestClassifier(n_jobs=THREADS, random_state=0)
    accuracy = model.fit(X[:16_000], y[:16_000]).score(X[16_000:], y[16_000:])
    record("deep forest on letter", "defaults", accuracy=accuracy, layers=model.n_layers_)


def stock_ada_mdf(X, y, folds):
    """One layer of the same members on the same number of folds, with one ADASYN for each fold."""
    X = minmax_scale(X)
    shared = {"n_jobs": THREADS, "random_state": 0}
    booster = {"learning_rate": 0.5, "max_depth": 4, "subsample": 0.8, "colsample_bytree": 0.3}
    members = [
        RandomForestClassifier(67, **shared),
        ExtraTreesClassifier(67, bootstrap=True, **shared),
        xgboost.XGBClassifier(early_stopping_rounds=6, max_bin=64, **booster, **shared),
        LogisticRegression(C=0.1, tol=5e-4),
        SGDClassifier("log_loss", max_iter=20, random_state=0),
    ]
    for train, held in StratifiedKFold(folds, shuffle=True, random_state=0).split(X, y):
        rows = ADASYN(random_state=0).fit_resample(X[train], y[train])
        stopping = {"eval_set": [(X[held], y[held])], "verbose": False}
        for member in members:
            member.fit(*rows, **(stopping if member is members[2] else {}))
            member.predict_proba(X[held])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("side", ["edutree", "stock"])
@pytest.mark.parametrize("name", ["dropout", "bank-small"])
def test_ada_mdf_speed(timed, name, side):
    X, _, y, _ = split(name, one_hot=True)
    model = AdaMDFClassifier(max_layers=1, windows=None, n_folds=3, n_jobs=THREADS, random_state=0)
    fits = {"edutree": lambda: model.fit(X, y), "stock": lambda: stock_ada_mdf(X, y, 3)}
    timed("ADA-MDF fit", name, side, fits[side], rounds=1)


@pytest.mark.parametrize("side", ["edutree", "CatBoost"])
@pytest.mark.parametrize("name", MARKS)
def test_light_xdf_speed(timed, record, name, side):
    time_fit(timed, record, "LIGHT-XDF fit", name, side, LightXDFClassifier)


@pytest.mark.parametrize("name", STUDENT_TABLES)
@pytest.mark.parametrize("maker", [RandomForestClassifier, LightXDFClassifier, AdaMDFClassifier])
def test_quality_beside_a_plain_forest(record, maker, name):
    runs = []
    for seed in range(3):
        X, X_test, y, y_test = split(name, seed, one_hot=maker is RandomForestClassifier)
        model = maker(n_jobs=THREADS, random_state=seed).fit(X, y)
        guess = model.predict(X_test)
        validation = getattr(model, "validation_score_", np.nan)
        runs.append(
            [mean(1.0 * (guess == y_test)), f1_score(y_test, guess, average="macro"), validation]
        )
    figures = zip(["accuracy", "macro-F1", "validation"], np.mean(runs, axis=0), strict=True)
    record(maker.__name__, name, **dict(figures))
