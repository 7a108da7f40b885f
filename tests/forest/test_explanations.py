"""TreeSHAP and the Treelite export, against shap's and Treelite's own results."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier, export_graphviz

import edutree

FORESTS = [
    edutree.RandomForestClassifier(5, random_state=0),
    edutree.RandomForestClassifier(5, max_leaf_nodes=9, class_weight="balanced", random_state=0),
    edutree.RandomForestClassifier(2, min_samples_split=1000, random_state=0),
    edutree.CompletelyRandomForestClassifier(5, random_state=0),
    edutree.RandomForestRegressor(5, random_state=0),
]


def table(classes):
    random = np.random.default_rng(classes)
    X = pd.DataFrame(random.normal(size=(400, 12))).rename(columns=str)
    y = pd.qcut(X["0"] * X["1"] + X["2"] + random.normal(size=400), classes, labels=False)
    return X.mask(random.random(X.shape) < 0.05).assign(course=random.choice(list("abcd"), 400)), y


def outputs(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


@pytest.mark.parametrize("classes", [2, 3, 10])
@pytest.mark.parametrize("model", FORESTS)
def test_values_equal_shaps_and_add_up_to_the_prediction(model, classes):
    shap, treelite = pytest.importorskip("shap"), pytest.importorskip("treelite")
    X, y = table(classes)
    model, new = clone(model).fit(X[:350], y[:350]), X[350:]
    found = model.explain(new)
    assert found.feature_names == list(X)
    assert_allclose(found.base_values + found.values.sum(axis=1), outputs(model, new), atol=1e-5)
    explainer = shap.TreeExplainer(treelite.sklearn.export_model(model.to_treelite()))
    expected = explainer.shap_values(model.encode(new), check_additivity=False)
    assert_allclose(found.values, expected, atol=1e-5)


@pytest.mark.parametrize("model", FORESTS)
def test_treelite_and_scikit_learn_predict_as_the_forest_does(model):
    treelite = pytest.importorskip("treelite")
    X, y = table(3)
    model = clone(model).fit(X[:300], y[:300])
    exported, encoded, expected = model.to_treelite(), model.encode(X), outputs(model, X)
    assert_allclose(treelite.gtil.predict(exported, encoded).squeeze(), expected, atol=1e-5)
    converted = treelite.sklearn.export_model(exported)
    assert_allclose(outputs(converted, encoded), expected, atol=1e-5)
    assert converted.estimators_[0].tree_.n_node_samples[0] == pytest.approx(300, rel=0.2)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_estimators_are_the_trees_that_scikit_learn_would_draw(criterion):
    pytest.importorskip("treelite")
    X, y = load_wine(return_X_y=True)
    shared = {"criterion": criterion, "max_depth": 1, "max_features": None}
    forest = edutree.RandomForestClassifier(1, bootstrap=False, warm_start=True, **shared).fit(X, y)
    ours, theirs = forest.estimators_[0], DecisionTreeClassifier(**shared).fit(X, y)
    for name in ("feature", "value", "impurity", "n_node_samples"):
        assert_allclose(getattr(ours.tree_, name)[0], getattr(theirs.tree_, name)[0], atol=1e-6)
    assert f"{criterion} = {theirs.tree_.impurity[1]:.2f}" in export_graphviz(ours, precision=2)
    assert len(forest.set_params(n_estimators=2).fit(X, y).estimators_) == 2


def test_a_rows_values_depend_on_neither_threads_nor_other_rows():
    X, y = table(3)
    model = clone(FORESTS[0]).fit(X, y)
    alone = model.set_params(n_jobs=1).explain(X[40:41]).values
    assert_array_equal(model.set_params(n_jobs=3).explain(X).values[40:41], alone)


def test_the_training_rows_as_background_give_the_trees_own_counts():
    X, y = table(3)
    model = clone(FORESTS[3]).fit(X, y)
    assert_allclose(model.explain(X[:9], background=X).values, model.explain(X[:9]).values)


@pytest.mark.filterwarnings("ignore::edutree.RefitWarning")
def test_a_forest_from_a_version_1_file_explains_from_given_rows():
    from tests.storage import kinds

    model = edutree.load(Path(kinds.__file__).parent / "version_1/RandomForestClassifier.edutree")
    X = kinds.students()
    for rows, background in [(X, None), (X[:1], X)]:
        found = model.explain(rows, background=background)
        total = found.base_values + found.values.sum(axis=1)
        assert_allclose(total, model.predict_proba(rows), atol=1e-5)
    with pytest.raises(edutree.InputError, match="background="):
        model.explain(X[:1])
