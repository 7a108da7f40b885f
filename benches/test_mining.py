"""K-means and ID3 against scikit-learn and oneDAL."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier
from sklearnex import cluster as onedal_cluster

from benches.datasets import THREADS, split, table
from benches.timing import least_seconds
from edutree import ID3Classifier, ImprovedKMeans


@cache
def points(name):
    shape = {"blobs": (500_000, 20), "wide": (2_000, 2_000)}.get(name)
    X = make_blobs(*shape, centers=8, random_state=0)[0] if shape else table(name)[0]
    return np.ascontiguousarray(scale(X))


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


def fit_from_a_sample(maker, X):
    """As edutree does: 21 starts on at most 10,000 rows, and then the best of them on all."""
    sample = X[:: -(-len(X) // 10_000)]
    model = maker(8, n_init=21, random_state=0).fit(sample)
    if len(sample) < len(X):
        maker(8, init=model.cluster_centers_, n_init=1).fit(X)


@pytest.mark.parametrize("name", ["dropout", "dry-bean", "blobs", "wide"])
def test_kmeans_fit(record_seconds, name):
    """edutree also looks for outliers, which the peers do not."""
    X = points(name)
    calls = {
        "edutree": partial(ImprovedKMeans(8, random_state=0, n_jobs=THREADS).fit, X),
        "scikit-learn": partial(fit_from_a_sample, KMeans, X),
        "oneDAL": partial(fit_from_a_sample, onedal_cluster.KMeans, X),
    }
    record_seconds("K-means fit, the same starts", name, least_seconds(calls, rounds=1))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("name", ["dropout", "dry-bean", "blobs", "wide"])
def test_kmeans_predict(record_seconds, name, form):
    X = form(points(name))
    models = {
        "edutree": ImprovedKMeans(8, n_init=1, scale=False, n_jobs=THREADS),
        "scikit-learn": KMeans(8),
        "oneDAL": onedal_cluster.KMeans(8),
    }
    for side, model in models.items():
        # One after another, as each library's threads spin for a while after its work.
        seconds = least_seconds({side: partial(model.fit(X[:500]).predict, X)}, rounds=10)
        record_seconds("K-means predict", f"{name}, {type(X).__name__}", seconds)


@cache
def categories(name):
    """Nursery, or 200,000 of its rows drawn at random, with `noise` of the labels shuffled."""
    X, y = table("nursery")
    if name.startswith("200,000"):
        rng = np.random.default_rng(0)
        rows = rng.integers(len(X), size=200_000)
        is_noise = rng.random(len(rows)) < (0.1 if "noisy" in name else 0)
        X = X.iloc[rows].reset_index(drop=True)
        y = y.iloc[np.where(is_noise, rng.permutation(rows), rows)]
    X = X if name.endswith("text") else X.astype("category")
    return X, pd.get_dummies(X).to_numpy(dtype=np.float32), pd.factorize(y)[0]


@pytest.mark.parametrize(
    "name", ["nursery", "nursery as text", "200,000", "200,000 as text", "200,000, noisy"]
)
def test_id3(record_seconds, name):
    """Both grow a whole tree on one thread. scikit-learn's is binary, on columns encoded before."""
    frame, one_hot, y = categories(name)
    calls = {
        "edutree": partial(ID3Classifier.published(n_jobs=1).fit, frame, y),
        "scikit-learn": partial(DecisionTreeClassifier(criterion="entropy").fit, one_hot, y),
    }
    record_seconds("ID3 fit, one thread", name, least_seconds(calls, rounds=2))


@pytest.mark.parametrize("seed", range(3))
def test_id3_on_nursery(record, seed):
    X_train, X_test, y_train, y_test = split("nursery", seed)
    model = ID3Classifier().fit(X_train, y_train)
    accuracy = model.score(X_test, y_test)
    record("ID3 on nursery", f"split {seed}", accuracy=accuracy, leaves=model.n_leaves_)
    assert accuracy >= 0.95
