"""The default cascade's test loss, beside fixed marks and beside peers fitted in the same run."""

from statistics import mean

import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benches.datasets import THREADS, seeds, split
from edutree import CascadeClassifier, CascadeRegressor

# Test log loss under the same splits: the best of six single models (chosen on the test set),
# AutoGluon 1.6.3 at medium quality, and one blended layer of stock libraries.
MARKS = {
    "student-mat": (0.6434, 0.6675, 0.6548),
    "student-por": (0.6648, 0.6179, 0.6059),
    "xAPI": (0.5120, 0.5433, 0.4943),
    "dropout": (0.5686, 0.5468, 0.5372),
    "wine-red": (0.8297, 0.8421, 0.8044),
    "wine-white": (0.8016, 0.8283, 0.8031),
    "dry-bean": (0.1880, 0.1738, 0.1843),
    "adult": (0.2785, 0.2756, 0.2756),
    "bank": (0.1937, 0.1922, 0.1936),
}
OTHER_TABLES = ["higher-education", "covenant", "yeast", "bank-small", "oulad"]
NUMBERS = ["student-mat-mark", "student-por-mark", "covenant-year-5", "wine-red", "wine-white"]
QUIET = {"thread_count": THREADS, "verbose": 0, "allow_writing_files": False}


def loss(model, table, seed, *, classes=True, one_hot=False):
    X, X_test, y, y_test = split(table, seed, classes=classes, one_hot=one_hot)
    model.fit(X, y)
    if not classes:
        return root_mean_squared_error(y_test, model.predict(X_test))
    return log_loss(y_test, model.predict_proba(X_test), labels=np.unique(y))


def our_losses(maker, table, splits, **options):
    def at_depth(**depth):
        return mean(
            loss(maker(random_state=s, n_jobs=THREADS, **depth), table, s, **options)
            for s in splits
        )

    ours = at_depth()
    return ours, ours / at_depth(max_layers=3)


@pytest.mark.parametrize("table", MARKS)
def test_log_loss(record, table):
    ours, depth = our_losses(CascadeClassifier, table, seeds(table))
    single, automl, stock = MARKS[table]
    figures = {"to the better": ours / min(single, automl), "to stock": ours / stock}
    record("cascade log loss", table, edutree=ours, **figures, **{"to three layers at most": depth})


@pytest.mark.parametrize("table", ["dropout", *OTHER_TABLES])
def test_log_loss_on_other_splits_and_tables(record, table):
    splits = [10 + seed for seed in seeds(table)]
    ours, depth = our_losses(CascadeClassifier, table, splits)
    peers = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "forest": RandomForestClassifier(n_jobs=THREADS, random_state=0),
        "LightGBM": LGBMClassifier(n_jobs=THREADS, verbose=-1),
        "CatBoost": CatBoostClassifier(**QUIET),
    }
    theirs = {n: mean(loss(m, table, s, one_hot=True) for s in splits) for n, m in peers.items()}
    ratios = {"to the best": ours / min(theirs.values()), "to three layers at most": depth}
    record("cascade log loss, other splits", table, edutree=ours, **theirs, **ratios)


@pytest.mark.parametrize("table", NUMBERS)
def test_rmse(record, table):
    ours, depth = our_losses(CascadeRegressor, table, seeds(table), classes=False)
    peers = {
        "ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 4, 13))),
        "forest": RandomForestRegressor(n_jobs=THREADS, random_state=0),
        "LightGBM": LGBMRegressor(n_jobs=THREADS, verbose=-1),
        "CatBoost": CatBoostRegressor(**QUIET),
    }
    theirs = {
        name: mean(loss(model, table, s, classes=False, one_hot=True) for s in seeds(table))
        for name, model in peers.items()
    }
    ratios = {"to the best": ours / min(theirs.values()), "to three layers at most": depth}
    record("cascade RMSE", table, edutree=ours, **theirs, **ratios)
