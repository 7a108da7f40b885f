import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

from edutree import InputError, jobs, load, make_students, save, synthetic
from edutree.evaluation.baselines import FormulaClassifier, FormulaRegressor, LastExamRegressor
from edutree.evaluation.library_models import LibraryClassifier, LibraryModel, LibraryRegressor
from edutree.evaluation.models import MODELS, make_model, model_names

STUDENTS = make_students(240)
HISTORY = synthetic.EXAMS[1:]
X = STUDENTS[["track", *HISTORY[0], *HISTORY[1]]]
LEVEL = STUDENTS[HISTORY[1]].mean(axis=1)
TARGETS = {"classification": LEVEL < 70, "regression": LEVEL}


@pytest.mark.parametrize(
    ("task", "name"), [(task, name) for task in TARGETS for name in model_names(task)]
)
def test_every_name_makes_a_model_that_learns_from_text_and_missing_values(task, name):
    model = clone(make_model(name, task, history=HISTORY, random_state=0, n_jobs=1))
    assert is_classifier(model) == (task == "classification")
    # edutree's own models are trained in their own tests.
    if isinstance(model, LibraryModel | LastExamRegressor):
        y = TARGETS[task]
        assert model.fit(X[:160], y[:160]).score(X[160:], y[160:]) > 0.6


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(
    "name",
    [name for name, model in MODELS.items() if model.storable and "name" in model.parameters],
)
def test_a_saved_library_model_predicts_as_the_library_does(name, n_classes, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(900, 2))).add_prefix("x").assign(c=[*"abc"] * 300)
    y = table["x0"] + table["x1"] * (table["c"] == "a") + rng.normal(size=900)
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    # The first column has missing values only among the new rows.
    table.loc[::7, "x1"] = table.loc[800:, "x0"] = np.nan
    maker = LibraryClassifier if n_classes else LibraryRegressor
    model = maker(MODELS[name].parameters["name"], random_state=0, n_jobs=1)
    save(model.fit(table[:300], y[:300]).storable(), tmp_path / "model.edutree")
    method = "predict_proba" if n_classes else "predict"
    own, saved = (getattr(m, method)(table) for m in (model, load(tmp_path / "model.edutree")))
    np.testing.assert_allclose(saved, own, atol=2e-5)


@pytest.mark.filterwarnings("ignore::edutree.DataWarning")
@pytest.mark.parametrize(
    ("task", "name"),
    [("classification", name) for name in ("logistic", "most-common")]
    + [("regression", name) for name in ("ridge", "mean", "most-common", "last-exam")],
)
def test_fit_saves_the_simple_models(task, name, tmp_path):
    study = jobs.fit(X.assign(y=TARGETS[task]), "y", model=name, history=HISTORY)
    save(study, tmp_path / "model.edutree")
    saved = load(tmp_path / "model.edutree")
    pd.testing.assert_frame_equal(saved.predict(X), study.predict(X))
    assert saved.assessment.beats_guessing == (name not in ("mean", "most-common"))


def test_refusals():
    with pytest.raises(InputError, match="history="):
        make_model("mfnn", "regression")
    with pytest.raises(InputError, match="no setting 'time_limit'"):
        make_model("ridge", "regression", time_limit=3)


def test_the_last_exam_is_the_last_one_sat_in_the_outcomes_subject():
    scores = pd.DataFrame(
        [[10, 1, 20, 2], [30, 3, np.nan, 4], [np.nan] * 4], columns=["m1", "e1", "m2", "e2"]
    )
    model = LastExamRegressor([["m1", "e1"], ["m2", "e2"]])
    assert model.fit(scores, [19, 29, 12]).predict(scores).tolist() == [20, 30, 20]
    assert model.fit(scores, [23, 34, 3]).predict(scores).tolist() == [22, 34, 20]


def test_a_formulas_own_labels_stand_even_where_they_are_wrong():
    y = np.array(["high"] * 6 + ["low"] * 2)
    table = pd.DataFrame({"formula": ["low"] * 4 + ["high", None, "high", "high"]})
    model = FormulaClassifier("formula").fit(table, y)
    assert model.predict(table).tolist() == ["low"] * 4 + ["high"] * 4


def test_a_formulas_points_are_cut_into_classes():
    table = pd.DataFrame({"points": np.arange(90.0)})
    y = np.repeat([0, 1, 2], 30)
    model = FormulaClassifier("points").fit(table, y)
    assert not model.as_given_ and model.score(table, y) > 0.9


def test_a_formulas_numbers_stand_unless_they_are_on_another_scale():
    y = np.arange(50.0)
    table = pd.DataFrame({"same": y + 2, "other": y * 15})
    assert (FormulaRegressor("same").fit(table, y).predict(table) == y + 2).all()
    assert FormulaRegressor("other").fit(table, y).predict(table) == pytest.approx(y, abs=0.01)
