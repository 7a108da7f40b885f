"""Tables that trees alone learn badly: many schools, free text, changes, smooth outcomes, dates."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score, root_mean_squared_error

import edutree
from edutree import CascadeClassifier, CascadeRegressor
from edutree.encoding import Column

FILLER = [f"filler{n}" for n in range(200)]


def schools(rows, seed, strength=1.0):
    effects = np.random.default_rng(0).normal(0, strength, 150)
    random = np.random.default_rng(seed)
    school, mark = random.integers(150, size=rows), random.normal(size=rows)
    X = pd.DataFrame({"school": [f"school {n}" for n in school], "mark": mark})
    risk = expit(effects[school] - mark)
    return X, (random.random(rows) < risk).astype(int), risk


def remarks(rows, seed, words=("struggling", "thriving"), filler=FILLER, space=" "):
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    said = np.where(random.random(rows) < 0.9, y, 1 - y)
    texts = [space.join([*random.choice(filler, 9), words[n]]) for n in said]
    return pd.DataFrame({"remark": texts, "mark": random.normal(size=rows)}), y


def exams(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(60, 15, (rows, 4)), columns=["first", "b", "c", "d"])
    X["second"] = X["first"] + random.normal(0, 3, rows)
    return X, ((X["second"] - X["first"]).abs() > 2).astype(int)


def smooth(rows, seed):
    x = np.random.default_rng(seed).uniform(-1, 1, (rows, 3))
    return x, np.sin(3 * x[:, 0] + 2 * x[:, 1]) + x[:, 2] ** 2


def reloaded(model, folder):
    edutree.save(model, folder / "model.edutree")
    return edutree.load(folder / "model.edutree")


def test_every_school_is_learnt(tmp_path):
    (X, y, _), (X_new, y_new, risk) = schools(4000, 1), schools(4000, 2)
    model = CascadeClassifier(random_state=0).fit(X, y)
    predicted = model.predict_proba(X_new)[:, 1]
    assert roc_auc_score(y_new, predicted) > roc_auc_score(y_new, risk) - 0.03
    assert model.feature_importances_[0] > 0.25
    assert np.array_equal(reloaded(model, tmp_path).predict_proba(X_new)[:, 1], predicted)
    unknown = pd.DataFrame({"school": ["new school", None], "mark": 0.0})
    assert model.predict_proba(unknown)[:, 1] == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("options", [{}, {"min_layers": 2}, {"sampler": "smote"}])
def test_schools_that_say_nothing_validate_at_chance(options):
    X = schools(900, 1)[0][["school"]]
    model = CascadeClassifier(random_state=0, **options)
    # By chance, one draw of the labels moves the AUC by 0.02.
    draws = [np.random.default_rng(seed).random(900) < 0.4 for seed in (3, 4, 5)]
    aucs = [roc_auc_score(y, model.fit(X, y).oof_predictions_[:, 1]) for y in draws]
    assert np.mean(aucs) < 0.55


@pytest.mark.parametrize(
    "language",
    [{}, {"words": "差好", "filler": list(map(chr, range(0x4E00, 0x4E80))), "space": ""}],
)
def test_free_text_is_learnt_and_no_word_is_stored(language, tmp_path):
    (X, y), (X_new, y_new) = remarks(600, 1, **language), remarks(500, 2, **language)
    X.loc[:20, "remark"] = X.loc[0, "remark"]
    X_new.loc[0, "remark"] = None
    model = reloaded(CascadeClassifier(random_state=0).fit(X, y), tmp_path)
    assert model.score(X_new, y_new) > 0.85
    many = model.predict_proba(pd.concat([X_new] * 60))
    assert np.allclose(many[-500:], model.predict_proba(X_new))
    manifest = zipfile.ZipFile(tmp_path / "model.edutree").read("manifest.json").decode()
    assert "filler" not in manifest and X.loc[0, "remark"] not in manifest
    assert (model.background_[:, 2:] < 0).all()
    explanation = model.explain(X_new[:20])
    assert np.abs(explanation.values).mean(axis=(0, 2)).argmax() == 0


def test_a_change_between_exams_is_found(tmp_path):
    (X, y), (X_new, y_new) = exams(800, 1), exams(1000, 2)
    model = CascadeClassifier(members=["lightgbm"], random_state=0)
    assert reloaded(model.fit(X, y), tmp_path).score(X_new, y_new) > 0.97
    assert model.feature_importances_[[0, 4]].sum() > 0.9
    model.set_params(member_params={"lightgbm": {"max_pairs": 0}})
    assert model.fit(X, y).score(X_new, y_new) < 0.85


def test_no_pair_is_chosen_for_noise():
    X, y = exams(800, 1)[0], np.random.default_rng(3).integers(2, size=800)
    model = CascadeClassifier(members=["lightgbm"], random_state=0).fit(X, y)
    assert model.stack_.layers[0].predictors[0].pairs is None


def test_a_smooth_outcome_gets_a_kernel_that_holds_no_row(tmp_path):
    (X, y), (X_new, y_new) = smooth(500, 1), smooth(500, 2)
    model = reloaded(CascadeRegressor(random_state=0).fit(X, y), tmp_path)
    without = CascadeRegressor(members=["lightgbm", "mlp"], random_state=0).fit(X, y)
    error, other = (root_mean_squared_error(y_new, m.predict(X_new)) for m in (model, without))
    assert error < other / 2
    kernel = model.stack_.layers[0].predictors[-1]
    rows = kernel.scale(X.astype(np.float32)) * kernel.relevance
    assert not np.isclose(rows[:, None], kernel.centres).all(axis=2).any()


def test_a_noisy_or_linear_outcome_pays_for_no_kernel():
    X, y = smooth(400, 1)
    noise = np.random.default_rng(2).normal(size=400)
    for target in (y + noise, X.sum(axis=1) + noise / 10):
        history = CascadeRegressor(random_state=0).fit(X, target).history_
        assert "kernel_ridge" not in set(history["member"])


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d %b %Y"])
def test_dates_as_text_are_read_as_dates(spelling):
    dates = pd.Series(pd.date_range("2024-01-01", periods=60))
    column, days = Column.learn("joined", dates.dt.strftime(spelling))
    assert column.kind == "date"
    assert np.array_equal(days, Column.learn("joined", dates)[1])
    assert np.array_equal(column.read(dates), days)


@pytest.mark.parametrize(
    "texts",
    [["01/02/2024", "03/04/2024"], ["2013J", "2014B"], ["2023-24", "2024-25"], ["2024-01-05", "?"]],
)
def test_ambiguous_dates_and_codes_stay_categories(texts):
    assert Column.of("joined", pd.Series(texts)).kind == "category"
