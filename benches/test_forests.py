"""Our forests beside oneDAL's, both warmed up, with the same settings on the same threads."""

from functools import cache, lru_cache

import pytest
from sklearnex import ensemble as onedal

import edutree
from benches import shapes
from benches.datasets import THREADS, split

TABLES = [
    *("student-por", "dropout", "dry-bean", "bank", "synthetic"),
    *("xAPI", "wine-white", "adult", "oulad", "letter", "optdigits"),
]
MAKERS = {
    ("random", "edutree"): edutree.RandomForestClassifier,
    ("random", "oneDAL"): onedal.RandomForestClassifier,
    ("completely random", "edutree"): edutree.CompletelyRandomForestClassifier,
    ("completely random", "oneDAL"): lambda **shared: onedal.ExtraTreesClassifier(
        max_features=1, **shared
    ),
}
SHARED = {"n_estimators": 100, "n_jobs": THREADS, "random_state": 0}
data = cache(lambda table: split(table, one_hot=True))


@lru_cache(1)
def fitted(table, kind, side):
    """The first fit, which is the warm-up of those that are timed."""
    X, _, y, _ = data(table)
    return MAKERS[kind, side](**SHARED).fit(X, y)


@pytest.mark.parametrize("call", ["fit", "predict"])
@pytest.mark.parametrize(("kind", "side"), MAKERS)
@pytest.mark.parametrize("table", TABLES)
def test_tables(timed, record, table, kind, side, call):
    """Both get the same one-hot array, and binning it counts in their time."""
    (X, X_test, y, y_test), model = data(table), fitted(table, kind, side)
    case, rounds = f"{table}, {kind}", 5 if len(X) < 5000 else 2
    if call == "fit":
        timed("forest fit", case, side, lambda: model.fit(X, y), rounds=rounds, warmup=0)
        record("forest accuracy", table, **{f"{kind}, {side}": model.score(X_test, y_test)})
    else:
        timed("forest predict", case, side, lambda: model.predict_proba(X_test), rounds=5)


@pytest.mark.parametrize("side", ["edutree", "oneDAL"])
@pytest.mark.parametrize("table", ["student-por-mark", "covenant-year-5", "wine-white"])
def test_regression_fit(timed, record, table, side):
    X, X_test, y, y_test = split(table, classes=False, one_hot=True)
    fit = (edutree if side == "edutree" else onedal).RandomForestRegressor(**SHARED).fit
    model = timed("regression forest fit", table, side, lambda: fit(X, y))
    record("regression forest R2", table, **{side: model.score(X_test, y_test)})


@pytest.mark.parametrize(("kind", "side"), MAKERS)
@pytest.mark.parametrize("call", ["fit", "predict"])
@pytest.mark.parametrize("shape", ["text", "wide"])
def test_shapes(timed, shape, call, kind, side):
    """We read the frame, text and all. oneDAL gets an array of codes, which is made beforehand."""
    table = shapes.table(shape)
    X = table.frame if side == "edutree" and table.texts else table.matrix()
    model = MAKERS[kind, side](**SHARED).fit(X, table.y)
    work = {"fit": lambda: model.fit(X, table.y), "predict": lambda: model.predict_proba(X)}[call]
    family, warmup = f"forests on the {shape} table", int(call == "predict")
    timed(family, f"{call}, {kind}", side, work, rounds=2, warmup=warmup)
