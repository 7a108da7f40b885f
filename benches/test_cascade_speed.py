"""The default cascade beside CatBoost, and the engine beside the libraries whose trees it reads."""

import time

import lightgbm
import numpy as np
import polars as pl
import pytest
import xgboost
from catboost import CatBoostClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

from benches.datasets import THREADS, split, synthetic
from benches.test_cascade_quality import MARKS, QUIET
from edutree import CascadeClassifier
from edutree.cascade.members.conversion import from_lightgbm, from_xgboost
from edutree.primitives.bins import Bins


class StoppedCatBoost:
    """CatBoost's default, stopped after 50 rounds without gain on a random fifth of the rows."""

    def fit(self, X, y):
        held = np.random.default_rng(0).random(len(y)) < 0.2
        # It refuses to validate on a class that it has not trained on.
        held[np.unique(y, return_index=True)[1]] = False
        self.model = CatBoostClassifier(early_stopping_rounds=50, **QUIET)
        self.model.fit(X[~held], y[~held], eval_set=(X[held], y[held]))
        return self

    def predict_proba(self, X):
        return self.model.predict_proba(X)


PEERS = {
    "CatBoost": lambda: CatBoostClassifier(**QUIET),
    "CatBoost, stopped early": StoppedCatBoost,
}
FITTED = {}


def time_fit(timed, record, family, table, side, ours):
    """CatBoost gets ready one-hot columns, on which it is faster than on its own categories.

    A fit on a few rows warms each side up.
    """
    X, X_test, y, y_test = split(table, one_hot=side in PEERS)
    model = PEERS[side]() if side in PEERS else ours(n_jobs=THREADS, random_state=0)
    warm_up = CatBoostClassifier(20, **QUIET) if side in PEERS else model
    warm_up.fit(X[:100], np.arange(100) % 2)
    timed(family, table, side, lambda: model.fit(X, y), rounds=1, warmup=0)
    loss = log_loss(y_test, model.predict_proba(X_test), labels=np.unique(y))
    record(f"{family}, test log loss", table, **{side: loss})
    return model


@pytest.mark.parametrize("side", ["edutree", "CatBoost"])
@pytest.mark.parametrize("table", MARKS)
def test_fit(timed, record, table, side):
    FITTED[table, side] = time_fit(timed, record, "cascade fit", table, side, CascadeClassifier)


@pytest.mark.parametrize("side", ["edutree", "CatBoost, stopped early"])
@pytest.mark.parametrize("table", MARKS)
def test_early_stopping(timed, record, table, side):
    time_fit(timed, record, "cascade fit beside early stopping", table, side, CascadeClassifier)


@pytest.mark.parametrize("side", ["edutree", "CatBoost"])
@pytest.mark.parametrize("table", MARKS)
def test_predict(timed, table, side):
    """Encoding the frame's text counts in our time; CatBoost gets ready one-hot columns."""
    X, X_test, y, _ = split(table, one_hot=side in PEERS)
    new = PEERS[side]() if side in PEERS else CascadeClassifier(n_jobs=THREADS, random_state=0)
    model = FITTED[table, side] if (table, side) in FITTED else new.fit(X, y)
    rows = X_test.take(np.random.default_rng(0).integers(len(X_test), size=100_000), axis=0)
    threads = {"thread_count": THREADS} if side in PEERS else {}
    timed("cascade predict", table, side, lambda: model.predict_proba(rows, **threads), rounds=2)


@pytest.mark.parametrize("side", ["edutree", "library"])
@pytest.mark.parametrize("library", ["LightGBM", "XGBoost"])
@pytest.mark.parametrize("table", ["dropout", "dry-bean", "bank"])
def test_converted_boosters(timed, table, library, side):
    """Each library's default booster of 100 rounds. Binning counts in our time only."""
    X, X_test, y, _ = split(table, one_hot=True)
    bins, outputs = Bins.learn(X, THREADS)[0], y.max() + 1 if y.max() > 1 else 1
    train, test = (bins.apply(part, THREADS).astype(np.float32) for part in (X, X_test))
    if library == "LightGBM":
        booster = lightgbm.LGBMClassifier(n_jobs=THREADS, verbose=-1).fit(train, y).booster_
        trees = from_lightgbm(booster.model_to_string(), X.shape[1], outputs).first(100)
        calls = {"library": lambda: booster.predict(test, raw_score=True, num_threads=THREADS)}
    else:
        booster = xgboost.XGBClassifier(n_jobs=THREADS).fit(train, y).get_booster()
        trees = from_xgboost(booster.save_raw("json"), X.shape[1], outputs).first(100)
        calls = {"library": lambda: booster.inplace_predict(test, predict_type="margin")}
    calls["edutree"] = lambda: trees.predict(bins.apply(X_test, THREADS), THREADS)
    # OpenMP's threads spin for a while after the fit.
    time.sleep(0.3)
    timed("booster predict", f"{table}, {library}", side, calls[side], rounds=10)


@pytest.mark.parametrize("side", ["edutree", "scikit-learn"])
@pytest.mark.parametrize("kind", ["array", "pandas", "polars"])
@pytest.mark.parametrize("table", ["student-por", "dropout"])
def test_one_row(timed, table, kind, side):
    """Our frames still hold their text; scikit-learn's are ready one-hot columns."""
    X, X_test, y, _ = split(table, one_hot=kind == "array" or side != "edutree")
    if kind != "array":
        X, X_test = (pl.DataFrame(part) for part in (X, X_test))
        X, X_test = (part.to_pandas() if kind == "pandas" else part for part in (X, X_test))
    maker = CascadeClassifier if side == "edutree" else RandomForestClassifier
    model, row = maker(random_state=0).fit(X, y).set_params(n_jobs=1), X_test[:1]
    timed("one row", f"{table}, {kind}", side, lambda: model.predict_proba(row), rounds=100)


@pytest.mark.parametrize(
    ("rows", "limit"),
    [(3000, 0.5), (30_000, 1), (30_000, 4), (300_000, 10), (1_000_000, 10), (1_000_000, 30)],
)
def test_time_limit(record, rows, limit):
    X, y = synthetic(rows + 5000)
    CascadeClassifier().fit(X[:100], y[:100])
    started = time.perf_counter()
    model = CascadeClassifier(time_limit=limit, n_jobs=THREADS, random_state=0).fit(
        X[:rows], y[:rows]
    )
    used = (time.perf_counter() - started) / limit
    members = (model.history_["member"] != "all").sum()
    accuracy = model.score(X[rows:], y[rows:])
    record("time limit", f"{rows} rows, {limit} s", used=used, members=members, accuracy=accuracy)
