import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from edutree import DataWarning, InputError, jobs
from edutree.report.follow_up_report import cautions


@pytest.fixture
def outcomes():
    """The first 100 of 400 students left, and the courses alternate."""
    rows = np.arange(400)
    return pd.DataFrame(
        {
            "student": [f"{n:04d}" for n in rows],
            "course": np.resize(["AAA", "BBB"], 400),
            "left": np.where(rows < 100, "yes", "no"),
            "mark": rows / 4,
        }
    )


def list_of(outcomes, rows, probability=0.75):
    listed = outcomes.loc[rows, ["student", "course"]]
    return listed.assign(rank=range(1, len(listed) + 1), probability=probability)


def test_lists_are_scored_overall_by_group_and_over_time(outcomes, tmp_path):
    lists = {"week4": list_of(outcomes, range(70, 110)), "week8": list_of(outcomes, range(40, 80))}
    follow_up = jobs.evaluate(lists, outcomes.sample(frac=1, random_state=0), "left")
    scores = follow_up.scores
    assert scores["precision"].tolist() == [0.75, 1]
    assert scores["recall"].tolist() == [0.3, 0.4]
    assert scores["recall_so_far"].tolist() == [0.3, 0.6]
    assert scores["base_rate"].tolist() == [0.25, 0.25]
    wrong = "week8 expected 75% on average, and the truth was 100%."
    assert cautions(follow_up) == [
        wrong,
        f"Where course is 'AAA', {wrong} It was also off in 'BBB'.",
    ]
    report, metrics = jobs.write_evaluate(follow_up, tmp_path)
    figures = json.loads(metrics.read_text())
    assert list(figures) == ["week4", "week8"]
    assert figures["week4"]["groups"]["BBB"]["precision"] == 0.75
    assert "75% of the 40 students listed" in report.read_text()
    with pytest.raises(InputError, match="overwrite"):
        jobs.write_evaluate(follow_up, tmp_path)


def test_predictions_are_scored_as_scikit_learn_does(outcomes):
    noise = np.random.default_rng(0).normal(0, 20, 400)
    predicted = outcomes["mark"] + noise
    p_yes = (1 - predicted / 100).clip(0, 1).round(1)
    said = np.where(p_yes > 0.5, "yes", "no")
    ids = outcomes[["student"]]
    classes = ids.assign(prediction=said, p_no=1 - p_yes, p_yes=p_yes, plausible=said)
    figures = jobs.evaluate(classes, outcomes, "left").scores.iloc[0]
    assert figures["auc"] == pytest.approx(roc_auc_score(outcomes["left"] == "yes", p_yes))
    moved = classes.iloc[:, ::-1].rename(columns=str.upper)
    assert jobs.evaluate(moved, outcomes, "left").scores["auc"].item() == figures["auc"]
    assert figures["accuracy"] == figures["coverage"] == (said == outcomes["left"]).mean()
    marks = ids.assign(prediction=predicted, low=predicted - 30, high=predicted + 30)
    figures = jobs.evaluate(marks, outcomes, "mark", outcome="below 25").scores.iloc[0]
    assert figures["rmse"] == pytest.approx(np.sqrt(np.mean(noise**2)))
    assert figures["coverage"] == (np.abs(noise) <= 30).mean()
    assert figures["auc"] == pytest.approx(roc_auc_score(outcomes["mark"] < 25, -predicted))


def test_a_list_that_staff_have_worked_in_scores_the_same(outcomes):
    listed = list_of(outcomes, range(70, 110))
    edited = listed.assign(student=listed["student"].astype(int), probability=75)[::-1]
    edited.insert(0, "phoned", np.resize(["yes", None], 40))
    edited = edited.iloc[:, ::-1].rename(columns=str.title)
    renamed = outcomes.rename(columns={"student": "SIS number"})
    pd.testing.assert_frame_equal(
        jobs.evaluate(edited, renamed, "left", id="SIS number").scores,
        jobs.evaluate(listed, outcomes, "left").scores,
    )


def test_a_student_is_judged_on_the_listed_course(outcomes):
    other = outcomes.assign(course="CCC", left="no")
    follow_up = jobs.evaluate(list_of(outcomes, range(40)), pd.concat([other, outcomes]), "left")
    assert follow_up.scores["precision"].item() == 1
    years = pd.concat([outcomes.assign(year=2024), outcomes.assign(year=2025, left="no")])
    with pytest.raises(InputError, match=r"more than one result .* differ in 'year'"):
        jobs.evaluate(list_of(outcomes, range(40)), years, "left")


def test_a_list_is_scored_within_its_own_cohort(outcomes):
    listed = list_of(outcomes, range(70, 110))
    # Some students took the course the year before too.
    earlier = outcomes[90:].assign(year=2023, left="yes")
    earlier = pd.concat([earlier, earlier.assign(student=earlier["student"] + "x")])
    follow_up = jobs.evaluate(listed, pd.concat([earlier, outcomes.assign(year=2024)]), "left")
    pd.testing.assert_frame_equal(follow_up.scores, jobs.evaluate(listed, outcomes, "left").scores)
    assert any("year = 2024" in finding.text for finding in follow_up.findings)


def test_students_without_an_outcome_are_left_out_and_counted(outcomes):
    listed = list_of(outcomes, range(70, 110))
    outcomes.loc[100:104, "left"] = None
    with pytest.warns(DataWarning, match="left out 10 rows of 40"):
        follow_up = jobs.evaluate(listed, outcomes.drop(range(105, 110)), "left")
    assert follow_up.scores["precision"].item() == 1


def test_no_figure_tells_what_became_of_a_few_in_a_group(outcomes):
    listed = list_of(outcomes, [*range(0, 40, 2), 1, 3])
    by_group = jobs.evaluate(listed, outcomes, "left").by_group.droplevel("result")
    assert by_group["precision"].isna().to_dict() == {"AAA": False, "BBB": True}


def test_what_cannot_be_scored_is_refused_with_the_cause(outcomes):
    listed = list_of(outcomes, range(40))
    for result, table, target, message in [
        (outcomes, outcomes, "left", "neither a list nor predictions"),
        (listed[["rank", "probability"]], outcomes, "left", "has no ID column"),
        (listed, outcomes.drop(columns="student"), "left", "Name theirs in `id=`"),
        (listed, outcomes[200:].assign(left=["yes", "no"] * 100), "left", "No student"),
        (listed, outcomes, "mark", "Say in `outcome=`"),
        (listed, outcomes.assign(left=None), "left", "is empty"),
    ]:
        with pytest.raises(InputError, match=message):
            jobs.evaluate(result, table, target)


def test_a_new_tutor_loses_no_student(outcomes):
    """Some students have two rows, which only the tutor tells apart."""
    outcomes["tutor"] = "Wu"
    twice = pd.concat([outcomes, outcomes[:5].assign(tutor="Ito", left="no")], ignore_index=True)
    contacts = list_of(outcomes, range(40)).assign(tutor="Wu")
    twice.loc[20:399, "tutor"] = "Ng"
    scores = jobs.evaluate(contacts, twice, "left").scores.iloc[0]
    assert (scores["students"], scores["precision"]) == (40, 1)
