"""Tables on which a figure or a verdict used to mislead."""

import numpy as np
import pandas as pd
import pytest

import edutree
from edutree import DataWarning, RandomForestClassifier, jobs
from edutree.report.doubts import doubts
from edutree.report.study_report import study_report
from tests.truth.population import Population

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")
MEASURES = ["attendance", "homework", "quiz"]


def population(*switches):
    return Population(frozenset(switches), seed=0)


def said(study):
    return " ".join(doubts(study))


@pytest.mark.parametrize("by", ["left", "gender"])
@pytest.mark.parametrize("ascending", [True, False])
def test_figures_average_over_ties(by, ascending):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"late": rng.random(6000) < 0.5, "gender": rng.choice([*"fm"], 6000)})
    table["left"] = rng.random(6000) < np.where(table["late"], 0.4, 0.1)
    study = jobs.fit(table.sort_values(by, ascending=ascending), "left", model="logistic")
    tables = study.assessment.tables
    assert tables["lists"]["precision"].item() == pytest.approx(0.4, abs=0.05)
    assert np.ptp(tables["reach"].query("share <= 0.4")["precision"]) < 1e-9
    assert np.ptp(tables["calibration"]["real"][:4]) < 1e-9
    assert tables["audit"]["flag_rate"].tolist() == pytest.approx([0.1, 0.1], abs=0.015)


@pytest.mark.parametrize("share", [0.08, 0.01])
def test_sets_hold_their_level_among_the_few_at_risk(share):
    past, fresh = population().past(12_000), population().fresh(40_000)
    mark = fresh["score"].quantile(share)
    study = jobs.fit(past[MEASURES].assign(y=past["score"] < mark), "y", model="logistic")
    sets = study.predict(fresh)["plausible"]
    assert 0.85 < sets[fresh["score"] < mark].str.contains("True").mean() < 0.96
    assert sets[fresh["score"] >= mark].str.contains("False").mean() > 0.87


def test_widths_and_chances_follow_the_student(tmp_path):
    students = population("unequal_noise")
    study = jobs.fit(students.past(12_000)[[*MEASURES, "job", "score"]], "score", model="ridge")
    edutree.save(study, tmp_path / "model.edutree")
    study, fresh = edutree.load(tmp_path / "model.edutree"), students.fresh(20_000)
    predicted = study.predict(fresh)
    covered = fresh["score"].between(predicted["low"], predicted["high"])
    weakest = predicted["prediction"].rank(pct=True) < 0.1
    for rows in (weakest, ~weakest, fresh["job"], ~fresh["job"]):
        assert covered[rows].mean() == pytest.approx(0.9, abs=0.04)
    contacts = study.flag(fresh[:3000], f"below {students.pass_mark}")
    assert contacts["probability"].is_monotonic_decreasing
    real = fresh["chance"][contacts.index].mean()
    assert contacts["probability"].mean() == pytest.approx(real, abs=0.05)


@pytest.mark.parametrize("target", ["score", "at_risk"])
def test_too_few_rows_for_a_confidence(target):
    table = population().past(25)[[*MEASURES, target]]
    with pytest.warns(DataWarning, match="needs at least 99 rows"):
        study = jobs.fit(table, target, model="random-forest", confidence=0.99)
    assert study.predict(table).notna().all(axis=None)
    assert "needs at least 99 rows" in study_report(study)


def test_a_class_weighted_model_gives_real_probabilities(tmp_path):
    students, fresh = population("rare"), population("rare").fresh(3000)
    forest = RandomForestClassifier(50, class_weight="balanced", min_samples_leaf=30)
    study = jobs.fit(students.past(3000)[[*MEASURES, "at_risk"]], "at_risk", model=forest)
    edutree.save(study, tmp_path / "model.edutree")
    contacts = edutree.load(tmp_path / "model.edutree").flag(fresh, "yes")
    real = fresh["chance"][contacts.index].mean()
    assert contacts["probability"].mean() == pytest.approx(real, abs=0.05)
    own = study.estimator.predict_proba(fresh.loc[contacts.index, MEASURES])[:, 1]
    assert own.mean() > real + 0.3
    assert study.assessment.beats_guessing


def test_a_cohort_that_is_marked_more_kindly_is_in_the_doubts():
    table = population("cohorts").past(1500)[[*MEASURES, "year", "score"]]
    latest = table["year"] == 2023
    table["score"] = (table["score"] + 14 * latest).clip(lower=45 * latest)
    scores = jobs.fit(table, "score", model="ridge")
    assert "too low on average" in said(scores)
    # Its errors are no smaller than the mean's, but it still ranks the students.
    assert scores.scores.at["r2", "value"] < 0 and scores.assessment.beats_guessing
    bands = {"fail": 0, "pass": 45, "merit": 70}
    grades = jobs.fit(table, "score", bands=bands, model="logistic")
    assert "Untested: 'fail'" in said(grades)
    assert "underestimates score = merit for the latest cohort" in said(grades)


def test_a_sound_model_raises_none_of_these_doubts():
    table = population("cohorts").past(1500)[[*MEASURES, "year", "at_risk"]]
    text = said(jobs.fit(table, "at_risk", model="logistic"))
    assert not any(word in text for word in ("estimates", "Untested", "guessing"))


def test_lists_are_judged_within_each_group_and_new_schools_are_spoken_of():
    table = population("schools").past(1500)[[*MEASURES, "school", "score"]]
    study = jobs.fit(table, "score", model="random-forest", per="school")
    lists = study.assessment.tables["lists"]
    assert lists["students"][1:].sum() == lists["students"][0] == 1500
    assert lists["auc"][0] > lists["auc"][1:].mean() > 0.6
    assert "whose 'school' is new to it" in said(study)


def test_a_model_without_error_is_still_unsure_of_a_new_category():
    table = pd.DataFrame({"band": [*"pqrstu"] * 50, "room": [1, "x", None] * 100})
    table["fee"] = table["band"].map(ord) * 1.5
    study = jobs.fit(table, "fee", columns="band", per="room", model="decision-tree")
    predicted = study.predict(pd.DataFrame({"band": ["p", "z"]}))
    known, new = predicted["high"] - predicted["low"]
    assert known < 0.01 and new > 5
    assert study.assessment.tables["lists"]["group"].tolist() == ["", "1", "x"]
