"""How near each kernel runs to what the machine can do, measured in the same run."""

import timeit
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import edutree
from benches.datasets import THREADS, split
from edutree import _core, primitives


def seconds(call):
    return min(timeit.repeat(call, number=1, repeat=3))


@pytest.fixture(scope="module")
def bytes_a_second():
    halves = np.ones((THREADS, 200_000_000), dtype=np.uint8)
    with ThreadPoolExecutor(THREADS) as pool:
        return halves.size / seconds(lambda: list(pool.map(np.max, halves)))


def test_streaming_kernels(record, bytes_a_second, tmp_path):
    """The limit is to move the input and output through memory once."""
    X = np.random.default_rng(0).normal(size=(1_000_000, 20))
    codes, path = (X * 2).astype(np.int64), tmp_path / "table.csv"
    edutree.write_table(pd.DataFrame(X.round(2)).rename(columns="c{}".format), path)
    kernels = {
        "seeding, 8 centres": (X.nbytes, lambda: primitives.seed_centroids(X, 8)),
        "information gain": (X.nbytes, lambda: primitives.information_gain(codes, codes[:, 0])),
        "reading a CSV": (path.stat().st_size + X.nbytes, lambda: edutree.read_table(path)),
    }
    record("streaming", "memory", **{"GB/s": bytes_a_second / 1e9})
    for name, (size, call) in kernels.items():
        rate = size / seconds(call)
        record("streaming", name, **{"GB/s": rate / 1e9, "share": rate / bytes_a_second})


def test_dense_engine(record):
    """The limit is one thread of BLAS, which also has fused multiply-add."""
    x, layer = np.ones((4096, 128), np.float32), np.ones((129, 96), np.float32)
    with threadpool_limits(1):
        limit = seconds(lambda: x @ layer[1:])
    share = limit / seconds(lambda: _core.predict_dense([[layer]], x, 1, 1))
    record("dense engine", "4,096 x 128 x 96", share=share)


def steps(forest, X):
    """The splits that all rows meet in all trees."""
    state, leaves = forest.trees_.__getstate__(), forest.apply(X)
    trees = np.split(state["children"].reshape(-1, 2), np.cumsum(state["split_counts"])[:-1])
    total = 0
    for children, reached in zip(trees, leaves.T, strict=True):
        depths, level = np.zeros(len(children)), np.zeros(1, dtype=int)
        while len(level):
            depths[level] = depths.max() + 1
            level = children[level][children[level] > 0]
        total += depths[reached // 2].sum()
    return total


@pytest.mark.parametrize("table", ["dry-bean", "bank"])
@pytest.mark.parametrize("kind", ["RandomForest", "CompletelyRandomForest"])
def test_forest_steps(record, kind, table):
    """Nanoseconds on one thread for one row to pass one split."""
    X, X_test, y, _ = split(table, one_hot=True)
    forest = getattr(edutree, f"{kind}Classifier")(bootstrap=False, n_jobs=1, random_state=0)
    fit = seconds(lambda: forest.fit(X, y)) / steps(forest, X)
    predict = seconds(lambda: forest.predict_proba(X_test)) / steps(forest, X_test)
    record("nanoseconds a row and split", f"{table}, {kind}", fit=fit * 1e9, predict=predict * 1e9)
