"""How time and memory grow with the rows, each case in a fresh process."""

import time

import numpy as np
import pytest

import edutree
from benches.datasets import THREADS, synthetic
from benches.memory import measured
from edutree import primitives

SHARED = {"n_jobs": THREADS, "random_state": 0}


def kernel(name, rows):
    X, y = (part.to_numpy() for part in synthetic(rows))
    X = np.ascontiguousarray(X, dtype=np.float32)
    codes = np.digitize(X, [-2, 0, 2])
    forest = edutree.RandomForestClassifier(20, **SHARED).fit(X[:10_000], y[:10_000])
    calls = {
        "random forest": lambda: forest.fit(X, y),
        "completely random forest": lambda: edutree.CompletelyRandomForestClassifier(
            20, **SHARED
        ).fit(X, y),
        "forest predict": lambda: forest.predict_proba(X),
        "scanning": lambda: edutree.MultiGrainedScanner(10, 10, n_estimators=4, **SHARED).fit(X, y),
        "information gain": lambda: primitives.information_gain(codes, y, n_jobs=THREADS),
        "seeding": lambda: primitives.seed_centroids(X, 8, n_jobs=THREADS),
        "Apriori": lambda: edutree.apriori(codes == 1, 0.02, n_jobs=THREADS),
        "ID3": lambda: edutree.ID3Classifier(n_jobs=THREADS).fit(codes, y),
    }
    return lambda: min(seconds(calls[name]) for _ in range(3))


def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


@pytest.mark.parametrize(
    "name",
    [
        "random forest",
        "completely random forest",
        "forest predict",
        "scanning",
        "information gain",
        "seeding",
        "Apriori",
        "ID3",
    ],
)
def test_ten_times_the_rows(record, name):
    small, large = (measured(kernel, name, rows) for rows in (100_000, 1_000_000))
    figures = {"seconds": large[2], "times": large[2] / small[2], "added MB": large[0]}
    record("from 100,000 rows to 1,000,000", name, **figures, **{"MB before": small[0]})


def cascade(rows, columns, classes):
    X, y = synthetic(rows, columns, classes)
    return lambda: seconds(lambda: edutree.CascadeClassifier(**SHARED).fit(X, y))


@pytest.mark.parametrize("shape", [(1_000_000, 30, 3), (3000, 2000, 3), (30_000, 30, 100)])
def test_cascade_on_large_tables(record, shape):
    added, held, taken = measured(cascade, *shape)
    record(
        "cascade: rows, columns, classes", str(shape), seconds=taken, **{"peak MB": added + held}
    )


def prediction(rows):
    X, y = synthetic(rows)
    model = edutree.CascadeClassifier(**SHARED).fit(X[:3000], y[:3000])
    return lambda: seconds(lambda: model.predict_proba(X))


@pytest.mark.parametrize("rows", [200_000, 1_000_000])
def test_prediction_memory(record, rows):
    added, _, taken = measured(prediction, rows)
    record("prediction memory", f"{rows} rows", seconds=taken, **{"added MB": added})
