import json
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from edutree import CascadeClassifier, InputError, jobs, make_students
from edutree.synthetic import EXAMS, NEED_INDICATORS

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")
FOREST = {"model": "random-forest"}


def noise(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(y=rng.choice(["a", "b"], rows))


def test_a_students_repeated_rows_do_not_flatter():
    table = noise(100, 5).assign(student_id=range(100)).loc[np.arange(500) // 5]
    table["x0"] += np.random.default_rng(1).normal(0, 0.01, 500)
    assert jobs.fit(table, "y", **FOREST).scores.at["accuracy", "value"] < 0.65


def test_the_latest_cohort_is_scored_beside_a_random_split():
    table = noise(900, 3).assign(year=np.repeat([2022, 2023, 2024], 300))
    table["y"] = np.where(table["year"] < 2024, table["x0"] > 0, table["x1"] > 0)
    study = jobs.fit(table, "y", cohort="year", **FOREST)
    scores = study.assessment.scores
    assert (study.assessment.latest_cohort, study.assessment.n_held_out) == ("2024", 300)
    assert (
        scores["model"].at["accuracy", "high"] < 0.65 < scores["random_split"].at["accuracy", "low"]
    )
    assert "year" not in study.predictors
    # The margin comes from the latest cohort, on which the model was sure and wrong.
    assert min(study.uncertainty.margins) > 0.9


def test_columns_are_chosen_on_training_rows_only():
    study = jobs.fit(noise(120, 300), "y", max_columns=3, **FOREST)
    assert len(study.predictors) == 3
    assert study.scores.at["accuracy", "value"] < 0.62


def test_the_columns_that_matter_are_chosen():
    table = noise(600, 10)
    rng = np.random.default_rng(2)
    table["town"], table["loan"] = rng.choice([*"abcdef"], 600), rng.random(600) < 0.3
    points = table["x4"] + 1.5 * table["town"].isin(["b", "e"]) + 1.5 * table["loan"]
    table["y"] = points + rng.normal(0, 1, 600) > 1
    study = jobs.fit(table, "y", max_columns=3, **FOREST)
    assert study.predictors == ["x4", "town", "loan"]
    assert "all_columns" in study.assessment.scores
    assert len(study.predict(table[study.predictors])) == 600


def test_ordered_grades_beside_the_present_formula(tmp_path):
    students = make_students(400)
    table = students[NEED_INDICATORS].assign(
        need=students["need_grade"].astype(str), points=students["yearly_income"] * 10
    )
    study = jobs.fit(table, "need", order=["low", "middle", "high"], baseline="points", **FOREST)
    figures = json.loads(jobs.write_fit(study, tmp_path)[-1].read_text())
    assert "points" not in figures["predictors"]
    assert figures["quadratic_kappa"] > figures["formula"]["quadratic_kappa"] > 0
    assert figures["two_grades_off"] < 0.02
    assert figures["intervals"]["accuracy"][0] < figures["accuracy"]
    assert list(study.predict(table).filter(like="p_")) == ["p_low", "p_middle", "p_high"]


def test_the_audit_finds_a_group_that_is_missed_and_hides_small_ones():
    table = noise(1000, 2).assign(group=["seen"] * 600 + ["missed"] * 395 + ["few"] * 5)
    table["y"] = np.where(
        (table["x0"] > 1) | ((table["group"] == "missed") & (table["x1"] > 0.5)), "b", "a"
    )
    study = jobs.fit(table, "y", audit="group", top="15%", model=LogisticRegression())
    audit = study.assessment.tables["audit"].set_index("group")
    assert audit["size"].to_dict() == {"missed": 395, "seen": 600}
    assert audit.at["missed", "miss_rate_low"] > audit.at["seen", "miss_rate_high"]
    assert audit.at["missed", "expected"] < audit.at["missed", "real_low"]
    assert study.predictors == ["x0", "x1"]


def test_a_group_is_small_by_its_students_not_its_rows():
    student = np.arange(480) // 12
    table = noise(480, 2).assign(student_id=student, group=np.where(student < 3, "few", "many"))
    study = jobs.fit(table, "y", audit=["group"], model=LogisticRegression())
    audit = study.assessment.tables["audit"]
    assert audit.query("column == 'group'")["group"].tolist() == ["many"]


def test_a_class_of_one_student():
    table = noise(61, 3).assign(y=[3] * 30 + [7] * 30 + [20])
    predictions = jobs.fit(table, "y", **FOREST).predict(table)
    np.testing.assert_allclose(predictions[["p_3", "p_7", "p_20"]].sum(axis=1), 1, atol=1e-6)


def test_exam_history_adds_ridge_and_the_last_exam():
    students = make_students(300)[[*np.ravel(EXAMS), "final_score"]]
    scores = jobs.fit(students, "final_score", history=EXAMS, **FOREST).assessment.scores
    ridge, last, mean = (scores[k].at["rmse", "value"] for k in ("ridge", "last_exam", "baseline"))
    assert ridge < last < mean


def test_a_sampler_reaches_the_cascades():
    table = noise(120, 2).assign(y=lambda t: t["x0"] > 1)
    cascade = CascadeClassifier(members=["linear"], n_folds=2)
    assert jobs.fit(table, "y", model=cascade, sampler="smote").estimator.sampler == "smote"
    assert cascade.sampler is None
    recalls = [
        jobs.compare(table, "y", models=[cascade, "most-common"], sampler=sampler, n_splits=2)
        .comparison.per_class("CascadeClassifier")["recall"]
        .iloc[1]
        for sampler in (None, "random-under")
    ]
    assert recalls[0] < recalls[1]


def test_the_time_limit_is_shared_among_the_fits():
    limits = []

    class Timed(LogisticRegression):
        def __init__(self, time_limit=None):
            super().__init__()
            self.time_limit = time_limit

        def fit(self, X, y):
            limits.append(self.time_limit)
            time.sleep(self.time_limit)
            return super().fit(X, y)

    jobs.fit(noise(100, 2), "y", model=Timed(), time_limit=0.6)
    assert len(limits) == 6
    assert sum(limits) <= 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "cascad"}, "closest is 'cascade'"),
        ({"model": "svm"}, "only be compared"),
        ({"sampler": "smote", **FOREST}, "for cascades"),
        ({"outcome": "c"}, "Choose from 'a' and 'b'"),
        ({"confidence": 90}, "confidence="),
        ({"max_columns": 0}, "max_columns="),
        ({"time_limit": 5, **FOREST}, "time_limit="),
        ({"history": [["x0"], ["x9"]]}, "'x9'"),
        ({"latest": 2024}, "cohort="),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        jobs.fit(noise(50, 2), "y", **options)
