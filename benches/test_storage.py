"""Saving and loading a forest, beside a pickle of scikit-learn's.

edutree also checks every field and checksum, and waits for the disk. pickle does neither.
"""

import pickle
from functools import cache

import pytest
from sklearn import ensemble

import edutree
from benches.datasets import THREADS, synthetic

CASES = {
    "2 classes": ("RandomForestClassifier", 2),
    "10 classes": ("RandomForestClassifier", 10),
    "numbers": ("RandomForestRegressor", 2),
}
FORMATS = {
    "edutree": (edutree.save, edutree.load),
    "scikit-learn": (
        lambda model, path: path.write_bytes(pickle.dumps(model)),
        lambda path: pickle.loads(path.read_bytes()),
    ),
}


@cache
def forest(case, side):
    name, classes = CASES[case]
    X, y = synthetic(10_000, 20, classes)
    library = edutree if side == "edutree" else ensemble
    model = getattr(library, name)(max_features="sqrt", n_jobs=THREADS, random_state=0)
    return model.fit(X, y + X["0"] if case == "numbers" else y)


@pytest.mark.parametrize("side", FORMATS)
@pytest.mark.parametrize("case", CASES)
def test_save(timed, record, tmp_path, case, side):
    model, path = forest(case, side), tmp_path / "model"
    timed("save a forest", case, side, lambda: FORMATS[side][0](model, path))
    record("saved forest: megabytes", case, **{side: path.stat().st_size / 2**20})


@pytest.mark.parametrize("side", FORMATS)
@pytest.mark.parametrize("case", CASES)
def test_load(timed, tmp_path, case, side):
    (save, load), path = FORMATS[side], tmp_path / "model"
    save(forest(case, side), path)
    assert timed("load a forest", case, side, lambda: load(path)).n_features_in_ == 20
