"""Our forests beside oneDAL's: 100 trees, from the same one-hot array."""

from functools import cache

import pytest
from sklearnex import ensemble as onedal

import edutree
from benches.datasets import THREADS, split

TABLES = ["student-por", "dropout", "dry-bean", "bank", "synthetic"]
OTHER_TABLES = ["xAPI", "wine-white", "adult", "oulad", "letter", "optdigits"]
MAKERS = {
    ("random", "edutree"): edutree.RandomForestClassifier,
    ("random", "oneDAL"): onedal.RandomForestClassifier,
    ("completely random", "edutree"): edutree.CompletelyRandomForestClassifier,
    ("completely random", "oneDAL"): lambda **shared: onedal.ExtraTreesClassifier(
        max_features=1, **shared
    ),
}
data = cache(lambda table: split(table, one_hot=True))


def forest(kind, side):
    return MAKERS[kind, side](n_estimators=100, n_jobs=THREADS, random_state=0)


@pytest.mark.parametrize(("kind", "side"), MAKERS)
@pytest.mark.parametrize("table", TABLES + OTHER_TABLES)
def test_fit(timed, record, table, kind, side):
    X, X_test, y, y_test = data(table)
    rounds = 5 if len(X) < 5000 else 2
    fit = forest(kind, side).fit
    model = timed(
        "forest fit", f"{table}, {kind}", side, lambda: fit(X, y), rounds=rounds, warmup=0
    )
    record("forest accuracy", table, **{f"{kind}, {side}": model.score(X_test, y_test)})


@pytest.mark.parametrize(("kind", "side"), MAKERS)
@pytest.mark.parametrize("table", TABLES + OTHER_TABLES)
def test_predict(timed, table, kind, side):
    X, X_test, y, _ = data(table)
    model = forest(kind, side).fit(X, y)
    timed("forest predict", f"{table}, {kind}", side, lambda: model.predict_proba(X_test), rounds=5)


@pytest.mark.parametrize("side", ["edutree", "oneDAL"])
@pytest.mark.parametrize("table", ["student-por-mark", "covenant-year-5", "wine-white"])
def test_fit_numbers(timed, record, table, side):
    X, X_test, y, y_test = split(table, classes=False, one_hot=True)
    maker = (edutree if side == "edutree" else onedal).RandomForestRegressor
    fit = maker(n_jobs=THREADS, random_state=0).fit
    model = timed("regression forest fit", table, side, lambda: fit(X, y))
    record("regression forest R2", table, **{side: model.score(X_test, y_test)})
