"""What AssociationReducer does to ID3's time, size and accuracy: python -m benches.reduction."""

import time

import pandas as pd

from benches.datasets import THREADS, seeds, split
from edutree import AssociationReducer, ID3Classifier

TABLES = ["student-mat", "student-por", "xAPI", "dropout", "oulad", "nursery", "adult", "dry-bean"]
REDUCERS = {"none": None, "default": {}, "published": {"min_coverage": 0}}


def best_of_three(fit, *data):
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        model = fit(*data)
        seconds.append(time.perf_counter() - start)
    return model, 1000 * min(seconds)


def measure(name, seed, options):
    X, X_test, y, y_test = split(name, seed)
    reducing = 0
    if options is not None:
        reducer, reducing = best_of_three(AssociationReducer(n_jobs=THREADS, **options).fit, X, y)
        X, X_test = reducer.transform(X), reducer.transform(X_test)
    tree, growing = best_of_three(ID3Classifier(n_jobs=THREADS).fit, X, y)
    return {
        "columns": X.shape[1],
        "reduction_ms": reducing,
        "id3_ms": growing,
        "leaves": tree.n_leaves_,
        "accuracy": tree.score(X_test, y_test),
    }


if __name__ == "__main__":
    runs = pd.DataFrame(
        {"table": name, "reducer": reducer, **measure(name, seed, options)}
        for name in TABLES
        for seed in seeds(name)
        for reducer, options in REDUCERS.items()
    )
    print(runs.groupby(["table", "reducer"], sort=False).mean().round(3).to_string())
