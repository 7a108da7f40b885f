"""Seeding, K-means and ID3 against scikit-learn, and the mining primitives against their twins."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.datasets import make_blobs
from sklearn.tree import DecisionTreeClassifier

from benches import baskets
from benches.datasets import THREADS, split, table
from edutree import ID3Classifier, ImprovedKMeans, primitives, reference


@cache
def points(kind):
    if kind == "blobs":
        return make_blobs(500_000, 20, centers=8, random_state=0)[0]
    return np.random.default_rng(0).random((500_000, 20))


@pytest.mark.parametrize("side", ["edutree", "scikit-learn"])
@pytest.mark.parametrize("k", [4, 8])
@pytest.mark.parametrize("kind", ["blobs", "uniform"])
def test_seeding(timed, kind, k, side):
    calls = {
        "edutree": partial(primitives.seed_centroids, n_jobs=THREADS),
        "scikit-learn": partial(kmeans_plusplus, random_state=0),
    }
    timed("seeding, 500,000 x 20", f"{kind}, k={k}", side, partial(calls[side], points(kind), k))


@pytest.mark.parametrize("k", [4, 8])
@pytest.mark.parametrize(
    "name",
    ["student-mat", "xAPI", "dropout", "wine-white", "wine-red", "dry-bean", "oulad", "yeast"],
)
def test_kmeans_quality(record, name, k):
    X = table(name)[0]
    model = ImprovedKMeans(k, scale=True, random_state=0, n_jobs=THREADS).fit(X)
    kept = model.embed(X)[~model.outliers_]
    ratio = model.inertia_ / KMeans(k, n_init=10, random_state=0).fit(kept).inertia_
    published = ImprovedKMeans(k, scale=True, init="published", random_state=0).fit(X)
    record(
        "default K-means",
        f"{name}, k={k}",
        inertia_ratio=ratio,
        outliers=model.outliers_.mean(),
        smallest_group=np.bincount(model.labels_).min(),
        smallest_as_published=np.bincount(published.labels_).min(),
    )
    assert ratio <= 1.02
    assert model.outliers_.mean() <= 0.05


@pytest.mark.parametrize("side", ["edutree", "scikit-learn"])
@pytest.mark.parametrize("name", ["dropout", "blobs"])
def test_kmeans_fit(timed, name, side):
    X = points(name) if name == "blobs" else table(name)[0].to_numpy(dtype=float)
    model = ImprovedKMeans(8, n_jobs=THREADS) if side == "edutree" else KMeans(8, n_init=10)
    fit = partial(model.set_params(random_state=0).fit, X)
    timed("K-means, against ten starts", name, side, fit, rounds=2, warmup=0)


@cache
def categories(name):
    """Nursery, or a million of its rows drawn at random, with `noise` of the labels shuffled."""
    X, y = table("nursery")
    if name.startswith("million"):
        rng = np.random.default_rng(0)
        rows = rng.integers(len(X), size=1_000_000)
        is_noise = rng.random(len(rows)) < (0.1 if "noisy" in name else 0)
        X = X.iloc[rows].reset_index(drop=True)
        y = y.iloc[np.where(is_noise, rng.permutation(rows), rows)]
    X = X if name.endswith("text") else X.astype("category")
    return X, pd.get_dummies(X).to_numpy(dtype=np.float32), pd.factorize(y)[0]


@pytest.mark.parametrize("side", ["edutree", "scikit-learn"])
@pytest.mark.parametrize(
    "name", ["nursery", "nursery as text", "million", "million as text", "million, noisy"]
)
def test_id3(timed, name, side):
    frame, one_hot, y = categories(name)
    if side == "edutree":
        fit = partial(ID3Classifier(n_jobs=THREADS).fit, frame, y)
    else:
        fit = partial(DecisionTreeClassifier(criterion="entropy").fit, one_hot, y)
    timed("ID3 fit", name, side, fit, rounds=15 if len(y) < 20_000 else 2, warmup=0)


@pytest.mark.parametrize("seed", range(3))
def test_id3_on_nursery(record, seed):
    X_train, X_test, y_train, y_test = split("nursery", seed)
    model = ID3Classifier().fit(X_train, y_train)
    accuracy = model.score(X_test, y_test)
    record("ID3 on nursery", f"split {seed}", accuracy=accuracy, leaves=model.n_leaves_)
    assert accuracy >= 0.95


def twin_arguments(name):
    rng = np.random.default_rng(0)
    return {
        "entropy": lambda: [rng.integers(5, size=1_000_000)],
        "information_gain": lambda: [
            rng.integers(6, size=(100_000, 20)),
            rng.integers(4, size=100_000),
        ],
        "seed_centroids": lambda: [rng.normal(size=(50_000, 20)), 4],
        "count_itemsets": lambda: [baskets.lists("mushroom"), 2400],
    }[name]()


@pytest.mark.parametrize("side", ["edutree", "twin"])
@pytest.mark.parametrize(
    "name", ["entropy", "information_gain", "seed_centroids", "count_itemsets"]
)
def test_twins(timed, name, side):
    """Each side gets the form that suits it: arrays for ours, lists for the twin."""
    arguments = twin_arguments(name)
    if side == "edutree":
        call = partial(getattr(primitives, name), *arguments, n_jobs=THREADS)
        timed("mining primitives", name, side, call, rounds=10)
    else:
        lists = [a.tolist() if isinstance(a, np.ndarray) else a for a in arguments]
        call = partial(getattr(reference, name), *lists)
        timed("mining primitives", name, side, call, rounds=2, warmup=0)
