import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

from edutree import InputError, make_students, synthetic
from edutree.evaluation.baselines import FormulaClassifier, FormulaRegressor, LastExamRegressor
from edutree.evaluation.models import MODELS, make_model, model_names

STUDENTS = make_students(240)
HISTORY = synthetic.EXAMS[1:]
X = STUDENTS[["track", *HISTORY[0], *HISTORY[1]]]
LEVEL = STUDENTS[HISTORY[1]].mean(axis=1)
TARGETS = {"classification": LEVEL < 70, "regression": LEVEL}


@pytest.mark.parametrize(
    ("task", "name"), [(task, name) for task in TARGETS for name in model_names(task)]
)
def test_every_name_makes_a_model_that_learns_from_text_and_gaps(task, name):
    model = clone(make_model(name, task, history=HISTORY, random_state=0, n_jobs=1))
    assert is_classifier(model) == (task == "classification")
    # edutree's own models are trained in their own tests.
    if not MODELS[name].storable and name not in ("most-common", "mean"):
        y = TARGETS[task]
        score = model.fit(X[:160], y[:160]).score(X[160:], y[160:])
        assert score > 0.6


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
