"""`explain` as users call it. The forests' TreeSHAP is tested with the forests."""

from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edutree
from edutree import InputError
from edutree.mining.tree import LEAF
from edutree.plots.style import to_svg
from tests.storage import kinds

STUDENTS = kinds.students()
X = STUDENTS[kinds.COLUMNS]
VERSION_1 = Path(kinds.__file__).parent / "version_1"
MFNN = pytest.param("MFNNRegressor", marks=pytest.mark.jax)
fit = cache(kinds.fit)


def assert_adds_up(model, rows, **options):
    found = model.explain(rows, **options)
    predicted = getattr(model, "predict_proba", model.predict)(rows)
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), predicted, atol=1e-9)
    assert found.values.shape == (len(rows), model.n_features_in_, *predicted.shape[1:])
    return found


@pytest.mark.parametrize(
    "kind", ["CascadeClassifier", "CascadeRegressor", "AdaMDFClassifier", "ID3Classifier", MFNN]
)
def test_values_add_up_and_survive_saving(kind, tmp_path):
    model, rows = fit(kind), STUDENTS[STUDENTS.columns[::-1]].head(4).copy()
    rows.loc[0, "school"], rows.loc[1, "maths_3"] = "a new school", np.nan
    found = assert_adds_up(model, rows)
    assert found.feature_names == kinds.COLUMNS
    pd.testing.assert_frame_equal(found.data, rows[kinds.COLUMNS])
    edutree.save(model, tmp_path / "model.edutree")
    again = edutree.load(tmp_path / "model.edutree").explain(rows[2:])
    np.testing.assert_allclose(again.values, found.values[2:], atol=1e-5)


def test_real_probabilities_are_explained_where_they_are_predicted():
    model = kinds.fit("AdaMDFClassifier").set_params(probabilities="real")
    assert_adds_up(model, X[:2])


def test_a_linear_truth_is_found():
    table = np.random.default_rng(0).normal(size=(400, 3))
    model = edutree.CascadeRegressor(members=["linear"], max_layers=1, n_folds=2)
    found = model.fit(table, table @ [3, -1, 0] + 50).explain(table[:9])
    np.testing.assert_allclose(found.values, (table[:9] - table.mean(0)) * [3, -1, 0], atol=0.15)
    assert found.feature_names == ["x0", "x1", "x2"]
    assert not (model.background_[:, None] == table.astype(np.float32)).all(axis=2).any()


def test_a_given_background_sets_the_base_value():
    model = fit("CascadeRegressor")
    found = assert_adds_up(model, X[:3], background=X[20:25], n_permutations=2)
    np.testing.assert_allclose(found.base_values, model.predict(X[20:25]).mean(), rtol=1e-6)
    assert "synthetic" in model.explain(X[:1], background=X).method


@pytest.mark.filterwarnings("ignore::edutree.RefitWarning")
@pytest.mark.parametrize("kind", ["DeepForestClassifier", "MFNNRegressor"])
def test_an_older_model_explains_from_the_users_rows(kind):
    model = edutree.load(VERSION_1 / f"{kind}.edutree")
    assert "the rows explained" in assert_adds_up(model, X[:10]).method
    assert_adds_up(model, X[:1], background=X[:5])
    with pytest.raises(InputError, match=r"1 row cannot stand in.*background="):
        model.explain(X[:1])


class TestID3:
    def expected(self, model, codes, known, node=0):
        tree = model.tree_
        if (column := tree.columns[node]) == LEAF:
            return tree.shares()[node]
        if column in known:
            child = tree.destinations(node, model.coding_.sizes[column])[codes[column]]
            return (
                tree.shares()[node] if child == node else self.expected(model, codes, known, child)
            )
        children = tree.children(node)
        parts = [self.expected(model, codes, known, child) for child in children]
        return np.average(parts, axis=0, weights=tree.class_weights[children].sum(axis=1))

    def test_values_are_those_of_the_definition(self):
        table = X[["maths_3", "school", "attendance"]]
        model = edutree.ID3Classifier(pruning=None, class_weight="balanced")
        model.fit(table, STUDENTS["grade_band"])
        rows = table[:6].copy()
        rows.loc[:2, "school"], rows.loc[2:3, "attendance"] = "a new school", np.nan
        assert (model.tree_.columns[model.apply(rows)] != LEAF).any()
        expected = np.zeros((6, 3, len(model.classes_)))
        for row, codes in enumerate(model.coding_.encode(rows, 1).T):
            for order in permutations(range(3)):
                steps = [self.expected(model, codes, order[:n]) for n in range(4)]
                expected[row, order] += np.diff(steps, axis=0) / 6
        np.testing.assert_allclose(assert_adds_up(model, rows).values, expected, atol=1e-12)

    def test_a_tree_of_one_leaf(self):
        model = edutree.ID3Classifier().fit(np.zeros((6, 2)), [0, 1] * 3)
        assert not assert_adds_up(model, np.ones((2, 2))).values.any()


class TestExplanation:
    @pytest.fixture
    def found(self):
        return fit("ID3Classifier").explain(X.set_axis(STUDENTS["student_id"]))

    def test_a_frame_for_each_class(self, found):
        frame = found.to_frame(found.output_names[1])
        assert frame.index.tolist() == STUDENTS["student_id"].tolist()
        np.testing.assert_array_equal(frame, found.values[:, :, 1])
        with pytest.raises(InputError, match=r"output=None.*choose from"):
            found.to_frame()

    def test_plots_name_the_columns(self, found):
        first = found.importances().index[0]
        one = to_svg(found.plot(3, max_columns=2))
        assert "5 other columns" in one
        assert f"for {fit('ID3Classifier').predict(X[3:4])[0]}" in one
        assert first in to_svg(found.plot())
        assert first in to_svg(found.plot(output=found.output_names[0]))
        with pytest.raises(InputError, match="row"):
            found.plot(len(X))

    def test_names_stay_text_in_a_notebook(self):
        table = pd.DataFrame({"<i>": [0, 1] * 5})
        shown = edutree.ID3Classifier().fit(table, [0, 1] * 5).explain(table)._repr_html_()
        assert "&lt;i&gt;" in shown and "<i>" not in shown
