"""From raw records to a list: how right it is on OULAD, and how fast the snapshots are."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from benches import event_logs
from benches.datasets import THREADS, data_file
from edutree import Records, jobs, read_table, write_table
from edutree.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")

AT_RISK = "Fail,Withdrawn"
OULAD = """
[students]
file = "studentInfo.csv"
join = ['{folder}/studentRegistration.csv.gz']
id = "id_student"
course = "code_module"
cohort = "code_presentation"
joined = "date_registration"
left = "date_unregistration"

[events.marks]
file = '{folder}/studentAssessment.csv.gz'
time = "date_submitted"
values = ["score"]
item = "id_assessment"
schedule = '{folder}/assessments.csv'
due = "date"
weight = "weight"
"""
MOODLE = """
[students]
file = '{folder}/Demographics.csv.gz'
join = ['{folder}/Results.csv.gz']
id = "user"
start = 2019-09-09

[events.site]
file = '{folder}/Events.csv.gz'
time = "timecreated"
kind = "Action"
"""


def later_cohorts(folder, present, days):
    """For each day, the AUC and the top tenth of cohorts whose results `fit` has never seen."""
    data = data_file("education/oulad").resolve()
    students = read_table(data / "studentInfo.csv.gz", types={"id_student": "text"})
    hidden = students["final_result"].mask(students["code_presentation"].isin(present))
    write_table(students.assign(final_result=hidden), folder / "studentInfo.csv")
    (folder / "records.toml").write_text(OULAD.format(folder=data))

    records = Records.from_file(folder / "records.toml")
    study = jobs.fit_records(records, "final_result", days, outcome=AT_RISK, n_jobs=THREADS)
    for day in days:
        results = {
            "all": study.predict(records, day=day),
            "list": study.flag(records, AT_RISK, day=day),
        }
        follow_up = jobs.evaluate(results, students, "final_result", outcome=AT_RISK)
        figures = json.loads(jobs.write_evaluate(follow_up, folder / str(day))[1].read_text())
        yield {
            "students": len(results["all"]),
            "auc": figures["all"]["auc"],
            "top tenth at risk": figures["list"]["precision"],
            "stated": results["list"]["probability"].mean(),
        }


def test_oulad_2014j(tmp_path, record):
    targets = {28: (0.75, 0.85), 56: (0.815, 0.92), 84: (0.84, 0.95)}
    found = dict(zip(targets, later_cohorts(tmp_path, ["2014J"], list(targets)), strict=True))
    for day, figures in found.items():
        record("records: OULAD", f"2014J, day {day}", **figures)
    for day, (auc, at_risk) in targets.items():
        assert found[day]["top tenth at risk"] >= at_risk
        assert abs(found[day]["stated"] - found[day]["top tenth at risk"]) <= 0.05
        assert found[day]["auc"] >= auc


def test_oulad_from_2013_to_2014(tmp_path, record):
    (figures,) = later_cohorts(tmp_path, ["2014B", "2014J"], [55])
    record("records: OULAD", "2014B and 2014J, day 55", **figures)
    assert figures["auc"] > 0.805


def test_the_moodle_course_as_it_is(tmp_path):
    """The course is synthetic, so its scores say nothing."""
    file = tmp_path / "records.toml"
    file.write_text(MOODLE.format(folder=data_file("education/moodle-course").resolve()))
    with pytest.raises(SystemExit) as stop:
        main(
            ["fit", str(file), "--target", "Final_grade", "--day", "14,28", "--out", str(tmp_path)]
        )
    assert stop.value.code == 0
    for figures in json.loads((tmp_path / "metrics.json").read_text())["days"].values():
        assert figures["rows"] == 130
        assert not [name for name in figures["predictors"] if name.startswith("Grade")]


@pytest.fixture(scope="module")
def clicks():
    return event_logs.clicks(10_000_000)


@pytest.mark.parametrize("side", ["edutree", "polars"])
def test_thirty_weeks(timed, clicks, side):
    students = event_logs.roster()
    calls = {
        "edutree": lambda: event_logs.with_edutree(students, clicks)["site: number so far"],
        "polars": lambda: event_logs.with_polars(clicks)["count"],
    }
    counts = timed("records", "30 weeks of 10 million events", side, calls[side], rounds=2)
    assert counts.sum() == len(clicks)


def test_thirty_weeks_in_featuretools(record, clicks, tmp_path):
    setting = "EDUTREE_FEATURETOOLS_PYTHON"
    python = os.environ.get(setting) or pytest.skip(f"{setting} is not set")
    clicks.write_parquet(tmp_path / "clicks.parquet")
    script = Path(__file__).with_name("featuretools_weeks.py")
    command = [python, script, tmp_path / "clicks.parquet", *map(str, event_logs.WEEKS)]
    seconds, counted = map(float, subprocess.check_output(command).split())
    record("records: Featuretools", "30 weeks of 10 million events", seconds=seconds)
    assert counted == len(clicks)


def test_a_hundred_million_events(record, fresh_process, tmp_path):
    n_events, n_students = 100_000_000, 300_000
    event_logs.write_clicks(tmp_path / "clicks.parquet", n_events, n_students)
    seconds, peak, counted = fresh_process(
        event_logs.from_parquet, tmp_path / "clicks.parquet", n_students
    )
    record("records: scale", "30 weeks of 100 million events", seconds=seconds, gigabytes=peak)
    assert counted == n_events
    assert peak < 4
