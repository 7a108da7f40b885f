"""The default cascade on synthetic schools and remarks, beside the usual encoders for them."""

from statistics import mean

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from benches.datasets import THREADS
from edutree import CascadeClassifier

TEST_ROWS = 10_000


def schools(rows, random):
    """500 schools, whose effect is as large as that of the marks."""
    school = random.integers(500, size=rows)
    return [f"school {number}" for number in school], random.normal(size=500)[school]


def remarks(rows, random):
    """Twelve words from 2,000 with Zipf's frequencies, of which one in ten says something."""
    frequencies = 1 / np.arange(10, 2010)
    words = random.choice(2000, (rows, 12), p=frequencies / frequencies.sum())
    effects = random.normal(0, 1.5, 2000) * (random.random(2000) < 0.1)
    return [" ".join(f"word{n}" for n in row) for row in words], effects[words].sum(axis=1)


def aucs(make_column, encoder, rows, seed):
    random = np.random.default_rng(seed)
    column, effect = make_column(rows + TEST_ROWS, random)
    X = pd.DataFrame(random.normal(size=(len(effect), 4)), columns=list("abcd")).assign(key=column)
    y = random.random(len(X)) < expit(effect - effect.mean() + 0.8 * X["a"] - 0.6 * X["b"] - 1)
    encoded = make_column_transformer(encoder, remainder="passthrough")
    models = {
        "edutree": CascadeClassifier(n_jobs=THREADS, random_state=seed),
        "encoder and logistic": make_pipeline(encoded, LogisticRegression()),
        "encoder and LightGBM": make_pipeline(encoded, LGBMClassifier(n_jobs=THREADS, verbose=-1)),
    }
    return {
        name: roc_auc_score(y[rows:], model.fit(X[:rows], y[:rows]).predict_proba(X[rows:])[:, 1])
        for name, model in models.items()
    }


@pytest.mark.parametrize("rows", [3000, 10_000])
@pytest.mark.parametrize(
    ("make_column", "encoder"),
    [(schools, (TargetEncoder(), ["key"])), (remarks, (TfidfVectorizer(), "key"))],
)
def test_auc(record, make_column, encoder, rows):
    runs = [aucs(make_column, encoder, rows, seed) for seed in range(3)]
    means = {name: mean(run[name] for run in runs) for name in runs[0]}
    record("schools and text: AUC", f"{make_column.__name__}, {rows} rows", **means)
