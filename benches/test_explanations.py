"""Exact TreeSHAP for 100 full trees, beside shap's and YDF's, each on a forest of its own library.

shap explains a scikit-learn forest on one thread, so it is credited with twice its speed. The peers
are slow enough to be timed on the first rows only; ours is timed on the whole test set.
"""

import time

import pytest
import shap
import ydf
from sklearn import ensemble

import edutree
from benches.datasets import THREADS, split

# The rows that the peers explain, which take them about a second.
TABLES = {"student-por": 195, "dropout": 40, "wine-white": 40, "bank": 6}
SHARED = {"n_jobs": THREADS, "random_state": 0}


def milliseconds_a_row(explain, rows):
    explain(rows[:THREADS])
    started = time.perf_counter()
    explain(rows)
    return 1000 * (time.perf_counter() - started) / len(rows)


@pytest.mark.parametrize("table", TABLES)
def test_tree_shap(record, table):
    X, X_test, y, _ = split(table, one_hot=True)
    few = X_test[: TABLES[table]]
    ours = edutree.RandomForestClassifier(**SHARED).fit(X, y)
    explainer = shap.TreeExplainer(ensemble.RandomForestClassifier(**SHARED).fit(X, y))
    full_trees = {"max_depth": -1, "min_examples": 1, "winner_take_all": False}
    learner = ydf.RandomForestLearner(
        "y", num_trees=100, compute_oob_performances=False, num_threads=THREADS, **full_trees
    )
    theirs = learner.train({"X": X, "y": y}, verbose=0)
    times = {
        "edutree": milliseconds_a_row(ours.explain, X_test),
        "shap": milliseconds_a_row(explainer.shap_values, few) / THREADS,
        "YDF": milliseconds_a_row(
            lambda X: theirs.predict_shap({"X": X}, num_threads=THREADS), few
        ),
    }
    ratio = min(times["shap"], times["YDF"]) / times["edutree"]
    record("TreeSHAP, milliseconds a row", table, **times, ratio=ratio)
