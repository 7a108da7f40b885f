"""Each public call, with its peers, as functions of a table from `shapes`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import joblib
import numpy as np
import pandas as pd
import polars as pl
import rusket
from catboost import CatBoostClassifier, CatBoostRegressor
from imblearn.over_sampling import ADASYN
from scipy.stats import entropy
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearnex import cluster as onedal_cluster
from sklearnex import ensemble as onedal

import edutree
from benches.datasets import THREADS
from benches.shapes import FORMS
from edutree import primitives

SHARED = {"n_jobs": THREADS, "random_state": 0}
ONE_LAYER = SHARED | {"max_layers": 1}


@dataclass
class Call:
    """`ours(table, X)` and each of `peers(table)` prepare a function, which is then timed."""

    ours: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    part: str = "frame"
    forms: tuple[str, ...] = tuple(FORMS)


def fitting(maker, outcome="y", **settings):
    return lambda table, X: partial(maker(**settings).fit, X, getattr(table, outcome))


def peer_fitting(maker, outcome="y", **settings):
    return lambda table: lambda: maker(**settings).fit(table.matrix(), getattr(table, outcome))


def predicting(maker, method="predict", **settings):
    def prepare(table, X):
        return partial(getattr(maker(**settings).fit(X[:3000], table.y[:3000]), method), X)

    return prepare


def peer_predicting(maker, method="predict", **settings):
    def prepare(table):
        model = maker(**settings).fit(table.matrix()[:3000], table.y[:3000])
        return lambda: getattr(model, method)(table.matrix())

    return prepare


def catboost(maker, table):
    shared = {"thread_count": THREADS, "verbose": 0, "allow_writing_files": False}
    return maker(cat_features=table.texts, **shared)


def catboost_predicting(table):
    model = catboost(CatBoostClassifier, table).fit(table.frame[:3000], table.y[:3000])
    return partial(model.predict_proba, table.frame, thread_count=THREADS)


def history(X):
    """The first nine columns as three exams of three subjects."""
    names = list(getattr(X, "columns", range(9)))
    return [names[first : first + 3] for first in range(0, 9, 3)]


def forecasting(table, X):
    model = edutree.MFNNRegressor(history(X), **SHARED).fit(X[:3000], table.marks[:3000])
    return partial(model.predict, X)


def scanning_rows(table, X):
    rows = np.ascontiguousarray(table.codes[table.numbers.columns][:300].iloc[:, :5])
    grow = partial(primitives.completely_random_tree, rows, table.y[:300], shared_bins=True)
    forest = [grow(random_state=seed) for seed in range(20)]
    return partial(primitives.scan_rows, X, forest, 5, X.shape[1] // 5, n_jobs=THREADS)


def last_column(X):
    return X[:, -1] if isinstance(X, np.ndarray) else X[X.columns[-1]]


def writing(write, suffix):
    return lambda table, *_: partial(write, table.frame, table.folder / f"out{suffix}")


def reading(read, suffix):
    def prepare(table, *_):
        edutree.write_table(table.frame, path := table.folder / f"in{suffix}")
        return partial(read, path)

    return prepare


def polars_writing(method, suffix):
    return writing(lambda frame, path: method(pl.from_pandas(frame), path), suffix)


def file_calls(kind, suffix):
    reader, writer = f"read_{kind}", f"to_{kind}"
    quickest = {"engine": "calamine"} if kind == "excel" else {}
    readers = {
        "pandas": reading(partial(getattr(pd, reader), **quickest), suffix),
        "polars": reading(lambda path: getattr(pl, reader)(path).to_pandas(), suffix),
    }
    writers = {
        "pandas": writing(lambda X, path: getattr(X, writer)(path, index=False), suffix),
        "polars": polars_writing(getattr(pl.DataFrame, f"write_{kind}"), suffix),
    }
    if kind == "excel":
        del readers["polars"]
    return {
        f"read {suffix}": Call(reading(edutree.read_table, suffix), readers, forms=("pandas",)),
        f"write {suffix}": Call(writing(edutree.write_table, suffix), writers, forms=("pandas",)),
    }


def stored_forest(table, _=None, maker=edutree.RandomForestClassifier):
    """A call that saves a forest and loads it again."""
    forest, path = maker(20, **SHARED).fit(table.matrix()[:30_000], table.y[:30_000]), table.folder
    if maker is RandomForestClassifier:
        return lambda: (joblib.dump(forest, path / "model"), joblib.load(path / "model"))
    return lambda: (edutree.save(forest, path / "model"), edutree.load(path / "model"))


ESTIMATORS = {
    "random forest fit": Call(
        fitting(edutree.RandomForestClassifier, n_estimators=20, **SHARED),
        {"oneDAL": peer_fitting(onedal.RandomForestClassifier, n_estimators=20, **SHARED)},
    ),
    "random forest predict": Call(
        predicting(edutree.RandomForestClassifier, "predict_proba", **SHARED),
        {"oneDAL": peer_predicting(onedal.RandomForestClassifier, "predict_proba", **SHARED)},
    ),
    "completely random fit": Call(
        fitting(edutree.CompletelyRandomForestClassifier, n_estimators=20, **SHARED),
        {
            "oneDAL": peer_fitting(
                onedal.ExtraTreesClassifier, n_estimators=20, max_features=1, **SHARED
            )
        },
    ),
    "regression forest fit": Call(
        fitting(edutree.RandomForestRegressor, "marks", n_estimators=4, **SHARED),
        {"oneDAL": peer_fitting(onedal.RandomForestRegressor, "marks", n_estimators=4, **SHARED)},
    ),
    "cascade predict": Call(
        predicting(edutree.CascadeClassifier, "predict_proba", **SHARED),
        {"CatBoost": catboost_predicting},
    ),
    "scanner transform": Call(
        predicting(edutree.MultiGrainedScanner, "transform", **SHARED), part="numbers"
    ),
    "ADASYN": Call(
        lambda table, X: partial(edutree.ADASYN(random_state=0).fit_resample, X, table.uneven),
        {"imblearn": lambda t: lambda: ADASYN(random_state=0).fit_resample(t.matrix(), t.uneven)},
    ),
    "ID3 fit": Call(
        fitting(edutree.ID3Classifier, n_jobs=THREADS),
        {"scikit-learn": peer_fitting(DecisionTreeClassifier, criterion="entropy")},
    ),
    "ID3 predict": Call(
        predicting(edutree.ID3Classifier, n_jobs=THREADS),
        {"scikit-learn": peer_predicting(DecisionTreeClassifier, criterion="entropy")},
    ),
    "K-means fit": Call(
        fitting(edutree.ImprovedKMeans, **SHARED),
        {
            name: peer_fitting(maker, n_clusters=4, n_init=10, random_state=0)
            for name, maker in [("scikit-learn", KMeans), ("oneDAL", onedal_cluster.KMeans)]
        },
        "numbers",
    ),
    "K-means predict": Call(
        predicting(edutree.ImprovedKMeans, **SHARED),
        {"scikit-learn": peer_predicting(KMeans, n_clusters=4)},
    ),
    "reducer fit": Call(fitting(edutree.AssociationReducer, n_jobs=THREADS)),
    "reducer transform": Call(predicting(edutree.AssociationReducer, "transform", n_jobs=THREADS)),
    "MFNN predict": Call(forecasting),
}
FUNCTIONS = {
    "apriori": Call(
        lambda table, X: partial(edutree.apriori, X, 0.02, n_jobs=THREADS),
        {"rusket": lambda table: partial(rusket.eclat, table.flags, 0.02)},
        "flags",
    ),
    "information_gain": Call(
        lambda table, X: partial(primitives.information_gain, X, table.y, n_jobs=THREADS),
        {"scikit-learn": lambda t: lambda: [mutual_info_score(t.y, c) for _, c in t.codes.items()]},
        "codes",
    ),
    "entropy": Call(
        lambda table, X: partial(primitives.entropy, last_column(X)),
        {"SciPy": lambda t: lambda: entropy(t.codes.iloc[:, -1].value_counts(), base=2)},
        "codes",
    ),
    "seed_centroids": Call(
        lambda table, X: partial(primitives.seed_centroids, X, 8, n_jobs=THREADS),
        {"scikit-learn": lambda t: partial(kmeans_plusplus, np.ascontiguousarray(t.numbers), 8)},
        "numbers",
    ),
    "completely_random_tree": Call(
        lambda table, X: partial(primitives.completely_random_tree, X, table.y, random_state=0),
        {"scikit-learn": peer_fitting(ExtraTreeClassifier, max_features=1)},
        "numbers",
    ),
    "count_itemsets": Call(
        lambda t, X: partial(primitives.count_itemsets, X, len(X) // 50, n_jobs=THREADS),
        part="flags",
        forms=("array",),
    ),
    "association_rules": Call(
        lambda table, X: partial(
            edutree.association_rules, edutree.apriori(X, 0.02), 0.5, n_jobs=THREADS
        ),
        part="flags",
        forms=("pandas",),
    ),
    "hit_rate": Call(
        lambda table, X: partial(edutree.hit_rate, table.marks, last_column(X), tolerance=1),
        part="numbers",
    ),
    "make_students": Call(
        lambda table, X: partial(edutree.make_students, len(X)), forms=("pandas",)
    ),
    "scan_rows": Call(scanning_rows, part="numbers"),
    "long_to_wide": Call(
        lambda table, X: partial(edutree.long_to_wide, X, score="value"),
        {
            "pandas": lambda t: partial(
                t.results.pivot, index="student", columns=["exam", "subject"]
            )
        },
        "results",
        ("pandas", "polars"),
    ),
}
FILES = {
    **file_calls("csv", ".csv"),
    **file_calls("parquet", ".parquet"),
    **file_calls("excel", ".xlsx"),
    "save and load": Call(
        stored_forest,
        {"joblib": partial(stored_forest, maker=RandomForestClassifier)},
        forms=("pandas",),
    ),
}
LONG_FITS = {
    "cascade fit": Call(
        fitting(edutree.CascadeClassifier, **SHARED),
        {"CatBoost": lambda t: partial(catboost(CatBoostClassifier, t).fit, t.frame, t.y)},
    ),
    "cascade regressor fit": Call(
        fitting(edutree.CascadeRegressor, "marks", **SHARED),
        {"CatBoost": lambda t: partial(catboost(CatBoostRegressor, t).fit, t.frame, t.marks)},
    ),
    "deep forest fit": Call(fitting(edutree.DeepForestClassifier, **ONE_LAYER)),
    "ADA-MDF fit": Call(fitting(edutree.AdaMDFClassifier, "uneven", **ONE_LAYER)),
    "LIGHT-XDF fit": Call(fitting(edutree.LightXDFClassifier, **ONE_LAYER)),
    "scanner fit": Call(fitting(edutree.MultiGrainedScanner, **SHARED), part="numbers"),
    "compare": Call(
        lambda table, X: partial(
            edutree.compare, ["random-forest", "id3"], X, table.y, n_splits=2, n_jobs=THREADS
        )
    ),
    "MFNN fit": Call(
        lambda table, X: partial(edutree.MFNNRegressor(history(X), **SHARED).fit, X, table.marks)
    ),
}
