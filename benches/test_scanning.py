"""Scanning, beside NumPy windows with scikit-learn forests and beside the pure-Python twins."""

import gzip

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from benches.datasets import THREADS, data_file, split
from benches.memory import peak_megabytes
from edutree import DeepForestClassifier, MultiGrainedScanner, primitives, reference


def series(name):
    path = data_file(f"sequence/{name}")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        rows = [line.strip().split(":") for line in lines if line.strip() and line[0] not in "#@"]
    return np.array([row[0].split(",") for row in rows], float), np.array([row[1] for row in rows])


def stock_scan(X, y, window, stride=1, pool=1):
    """The same forests as the scanner's, on copied windows, with out-of-bag vectors."""
    slices = sliding_window_view(X.astype(np.float32), window, axis=1)[:, ::stride]
    shared = {"min_samples_split": 20, "bootstrap": True, "oob_score": True, "n_jobs": THREADS}
    starts, vectors = np.arange(0, slices.shape[1], pool), []
    for forest in (
        RandomForestClassifier(40, **shared),
        ExtraTreesClassifier(40, max_features=1, **shared),
    ):
        forest.fit(slices.reshape(-1, window), np.repeat(y, slices.shape[1]))
        by_slice = forest.oob_decision_function_.reshape(*slices.shape[:2], -1)
        sizes = np.diff(starts, append=slices.shape[1])[:, None]
        vectors.append((np.add.reduceat(by_slice, starts, axis=1) / sizes).reshape(len(X), -1))
    return np.hstack(vectors)


def scan(side, name, window):
    X, y = series(name) if name.endswith(".ts") else split(name, one_hot=True)[::2]
    scanner = MultiGrainedScanner(window, n_jobs=THREADS, random_state=0)
    return lambda: scanner.fit_transform(X, y) if side == "edutree" else stock_scan(X, y, window)


CASES = [("OSULeaf_TRAIN.ts", 53), ("optdigits", 16)]


@pytest.mark.parametrize("side", ["edutree", "stock"])
@pytest.mark.parametrize(("name", "window"), CASES)
def test_scanning(timed, name, window, side):
    timed("scanning", name, side, scan(side, name, window), rounds=1, warmup=side == "edutree")


@pytest.mark.parametrize(("name", "window"), CASES)
def test_scanning_memory(record, name, window):
    ours, theirs = (peak_megabytes(scan, side, name, window) for side in ("edutree", "stock"))
    record("scanning, added megabytes", name, edutree=ours, stock=theirs, share=ours / theirs)


def test_deep_forest_on_osu_leaf(record):
    train, test = series("OSULeaf_TRAIN.ts"), series("OSULeaf_TEST.ts.gz")
    for seed in range(3):
        model = DeepForestClassifier(windows="auto", n_jobs=THREADS, random_state=seed).fit(*train)
        record("deep forest on OSULeaf", f"seed {seed}", accuracy=model.score(*test))


@pytest.mark.parametrize("side", ["edutree", "twin"])
@pytest.mark.parametrize("job", ["growing a tree", "scanning rows"])
def test_beside_the_twins(timed, job, side):
    X, _, y, _ = split("optdigits", one_hot=True)
    module, own = (primitives, np.asarray) if side == "edutree" else (reference, np.ndarray.tolist)
    grow = primitives.completely_random_tree
    forest = [grow(X[:, :16], y, shared_bins=True, random_state=seed) for seed in range(10)]
    forest = [tree._make(map(own, tree)) for tree in forest]
    rows, labels = own(X), own(y)
    calls = {
        "growing a tree": lambda: module.completely_random_tree(rows, labels, random_state=0),
        "scanning rows": lambda: module.scan_rows(rows, forest, 16),
    }
    timed(
        "primitives beside their twins",
        job,
        side,
        calls[job],
        rounds=5 if side == "edutree" else 1,
        warmup=0,
    )
