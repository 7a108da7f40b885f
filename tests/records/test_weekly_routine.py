"""From records to a model for each day, a weekly list, and whether it was right."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import edutree
from edutree import DataWarning, Events, InputError, Records, jobs
from edutree.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")

TABLES = edutree.make_records(900)
STUDENTS = TABLES["students"]
QUICK = {
    "model": edutree.RandomForestClassifier(20, min_samples_leaf=8, random_state=0),
    "n_jobs": 1,
}
TOML = """
[students]
file = "students.csv"
id = "student_id"
course = "course"
cohort = "cohort"
start = "term_start"
left = "left_on"

[events.marks]
file = "marks.csv"
time = "handed_in"
values = "mark"
item = "assignment"
schedule = "work.csv"
due = "due"

[events.visits]
file = "visits.csv"
time = "date"
kind = "page"
"""


def records_of(without=(), roles=None, **changes):
    tables = TABLES | changes
    work = {"item": "assignment", "schedule": tables["work"], "due": "due"}
    events = {
        "marks": Events(tables["marks"], time="handed_in", values="mark", **work),
        "visits": Events(tables["visits"], time="date", kind="page"),
    }
    named = {"course": "course", "cohort": "cohort", "start": "term_start", "left": "left_on"}
    events = {name: table for name, table in events.items() if name not in without}
    return Records(tables["students"], events, id="student_id", **named | (roles or {}))


def said(results):
    return " ".join(map(str, getattr(results, "findings", None) or results.attrs["findings"]))


def run(command):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    return stop.value.code


@pytest.fixture(scope="module")
def records():
    return records_of()


@pytest.fixture(scope="module")
def study(records):
    return jobs.fit_records(records, "at_risk", [56, 28], **QUICK)


@pytest.fixture
def folder(tmp_path, monkeypatch, study):
    monkeypatch.chdir(tmp_path)
    for name, table in TABLES.items():
        table.to_csv(f"{name}.csv", index=False)
    (tmp_path / "records.toml").write_text(TOML)
    edutree.save(study, "m.edutree")
    return tmp_path


def test_each_day_is_tested_on_those_of_the_latest_finished_cohort_who_were_enrolled(study):
    overall = study.lists.query("group == ''").set_index("day")
    stay = (STUDENTS["left_on"] - STUDENTS["term_start"]).dt.days
    for day, one in study.studies.items():
        enrolled = STUDENTS[~(stay <= day) & (STUDENTS["cohort"] < 2025)]
        tested = enrolled[enrolled["cohort"] == 2024]
        assert (one.assessment.latest_cohort, one.assessment.n_rows) == ("2024", len(enrolled))
        assert overall.at[day, "students"] == len(tested)
        assert overall.at[day, "real"] == pytest.approx((tested["at_risk"] == "yes").mean())
    assert set(study.lists["group"]) == {"", *STUDENTS["course"]}


def test_models_see_percentiles_and_never_the_leaving_date(study):
    predictors = set(study.studies[56].predictors)
    assert {"marks: mean mark (class percentile)", "marks: work missed", "course"} <= predictors
    assert not predictors & {"marks: mean mark", "left_on", "term_start", "cohort", "day", "gender"}


def test_the_present_students_are_ranked_well_on_a_day_between_the_fitted_ones(study, records):
    predictions = study.predict(records, day=42)
    present = STUDENTS[STUDENTS["at_risk"].isna()]
    assert predictions["student_id"].tolist() == present["student_id"].tolist()
    assert list(predictions)[:3] == ["student_id", "course", "cohort"]
    assert "nearest model, of day 56" in said(predictions) and "known by now" in said(predictions)
    truth = predictions.merge(TABLES["outcomes"])["at_risk"] == "yes"
    assert roc_auc_score(truth, predictions["p_yes"]) > 0.7
    assert_frame_equal(study.predict(records, date="2025-10-13"), predictions)


def test_a_more_lenient_year_changes_no_prediction(study, records):
    lenient = records_of(marks=TABLES["marks"].assign(mark=TABLES["marks"]["mark"] / 2 + 50))
    assert_frame_equal(study.predict(lenient, day=28), study.predict(records, day=28))


def test_a_reason_quotes_the_students_own_figure_beside_the_classs(study, records):
    contacts = study.flag(records, "yes", day=56)
    own = records.snapshot(56, figures="own").query("cohort == 2025").set_index("student_id")
    pattern, checked = r"(\w+: .*?) = ([\d.]+), where ([\d.]+) is typical", 0
    for row in contacts.itertuples():
        assert "percentile" not in row.reason_1 + row.reason_2 + row.reason_3
        if found := re.match(pattern, row.reason_1):
            figures = own.loc[own["course"] == row.course, found[1]]
            assert float(found[2]) == pytest.approx(figures[row.student_id], abs=0.51)
            assert float(found[3]) == pytest.approx(figures.median(), abs=0.51)
            checked += 1
    assert checked >= 5


def test_missed_work_is_named_once_and_no_false_alarm_is_raised(study, records):
    contacts = study.flag(records, "yes", day=49, top="30%")
    texts = contacts["reason_1"] + contacts["reason_2"] + contacts["reason_3"]
    assert texts.str.count("marks: [a-z ]*(missed|overdue|number|total|weighted)").max() == 1
    assert texts.str.contains("marks: work missed = [12], where most have 0").any()
    assert (contacts["reason_1"] != "").all() and (contacts["caution"] == "").all()
    assert not [finding for finding in contacts.attrs["findings"] if finding.warning]


def test_a_new_course_is_judged_like_the_others_and_named(study, records):
    is_new = (STUDENTS["cohort"] == 2025) & (STUDENTS["course"] == "History")
    renamed = records_of(students=STUDENTS.assign(course=STUDENTS["course"].mask(is_new, "Law")))
    before, after = study.predict(records, day=56), study.predict(renamed, day=56)
    assert "Law" in said(after) and (after["course"] == "Law").sum() > 50
    assert np.corrcoef(before["p_yes"], after["p_yes"])[0, 1] > 0.95


def test_courses_that_began_weeks_apart_share_one_list_but_not_a_model(study, records):
    is_later = (STUDENTS["cohort"] == 2025) & (STUDENTS["course"] == "History")
    later = set(STUDENTS.loc[is_later, "student_id"])

    def moved(table, *columns):
        shift = pd.to_timedelta(28 * table["student_id"].isin(later), "D")
        return table.assign(**{name: table[name] + shift for name in columns})

    work = moved(STUDENTS[["student_id", "cohort"]].merge(TABLES["work"]), "due")
    staggered = records_of(
        students=moved(STUDENTS, "term_start", "left_on"),
        marks=moved(TABLES["marks"], "handed_in"),
        visits=moved(TABLES["visits"], "date"),
        work=work,
    )
    early, late = (study.predict(records, day=day).set_index("student_id") for day in (28, 56))
    expected = late["p_yes"].mask(late["course"] == "History", early["p_yes"])
    predicted = study.predict(staggered, date="2025-10-27").set_index("student_id")
    assert predicted["p_yes"].to_dict() == pytest.approx(expected.to_dict())
    contacts = study.flag(staggered, "yes", date="2025-10-27", top=30).set_index("student_id")
    assert contacts["probability"].to_dict() == pytest.approx(expected.nlargest(30).to_dict())
    assert set(contacts["day"]) == {28, 56} and (contacts["reason_1"] != "").all()


def test_records_that_do_not_fit_the_model_are_refused(study, records):
    past = STUDENTS[STUDENTS["cohort"] < 2025]
    for other, when, message in [
        (records, {}, "Say when"),
        (records, {"day": 105}, "Day 105 is outside the records, which run from day 0 to day 56"),
        (records.snapshot(28), {"day": 28}, "fitted on records"),
        (records_of(without=["visits"]), {"day": 28}, r"\[events.visits\], which these"),
        (records_of(students=past), {"day": 28}, "no present students"),
        (records_of(students=STUDENTS.drop(columns="tutor")), {"day": 28}, "not give 'tutor'"),
    ]:
        with pytest.raises(InputError, match=message):
            study.predict(other, **when)


def test_an_old_export_and_a_far_day_are_warned_of(study, records):
    visits = TABLES["visits"]
    with pytest.warns(DataWarning, match="visits.* has no event in the 14 days before day 56"):
        study.predict(records_of(visits=visits[visits["date"] <= "2025-10-13"]), day=56)
    with pytest.warns(DataWarning, match="of day 28. That is far off"):
        study.predict(records, day=7)


def test_what_fit_needs_is_named(records):
    present = records_of(students=STUDENTS[STUDENTS["cohort"] == 2025])
    for given, day, message in [
        (records, [], "need `day=`"),
        (records, 400, "Day 400 is outside"),
        (present, 28, "No class has finished"),
    ]:
        with pytest.raises(InputError, match=message):
            jobs.fit_records(given, "at_risk", day)
    with pytest.raises(InputError, match="fit_records"):
        jobs.fit(records, "at_risk")


def test_a_leaving_date_that_was_not_declared_is_no_predictor_and_is_asked_for():
    checked = jobs.check_records(records_of(roles={"left": None}), "at_risk", 28, n_jobs=1)
    assert any(f.warning and 'left = "left_on"' in f.text for f in checked.findings)
    assert checked.uses["left_on"] == "not used"


def test_columns_go_by_their_plain_names_and_rare_kinds_stay_out_of_the_file(tmp_path):
    visits = TABLES["visits"].copy()
    visits.loc[visits["student_id"] == "S000002", "page"] = "Ann's counselling"
    columns = ["marks: mean mark", "visits: number of 'forum'", "entry_grade"]
    study = jobs.fit_records(records_of(visits=visits), "at_risk", 28, columns=columns, **QUICK)
    expected = {"entry_grade", *(f"{name} (class percentile)" for name in columns[:2])}
    assert set(study.studies[28].predictors) == expected
    edutree.save(study, tmp_path / "m.edutree")
    assert b"counselling" not in zipfile.ZipFile(tmp_path / "m.edutree").read("manifest.json")


def test_the_weekly_routine_by_command(folder, study, records, capsys):
    flag = "flag m.edutree records.toml --outcome yes --per course"
    assert run(f"{flag} --day 49 --out week7.csv") == 0
    assert run(f"{flag} --date 2025-10-27 --previous week7.csv --out week8.csv") == 0
    week7, week8 = pd.read_csv("week7.csv"), pd.read_csv("week8.csv")
    expected = study.flag(records, "yes", day=56, per="course")
    assert week8["student_id"].tolist() == expected["student_id"].tolist()
    assert ((week8["status"] == "new") == ~week8["student_id"].isin(week7["student_id"])).all()

    evaluate = "evaluate week7.csv week8.csv --outcomes records.toml --target at_risk --out review"
    assert run(evaluate) == 2
    ends = TABLES["outcomes"].set_index("student_id")["at_risk"]
    finished = STUDENTS.assign(at_risk=STUDENTS["student_id"].map(ends).fillna(STUDENTS["at_risk"]))
    finished.to_csv("students.csv", index=False)
    assert run(evaluate) == 0
    scores = json.loads((folder / "review/metrics.json").read_text())["week8.csv"]
    assert scores["precision"] == pytest.approx((ends[week8["student_id"]] == "yes").mean())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict m.edutree records.toml --out p.csv", "either --day"),
        ("predict m.edutree students.csv --out p.csv", "needs their .toml file"),
        ("predict m.edutree records.toml --day 28 --out marks.csv --overwrite", "own input"),
        ("fit students.csv --target at_risk --day 28 --out run", "--day is for records"),
        ("fit records.toml --target at_risk --out run", "such as --day 28,56,84"),
        ("fit records.toml --target at_risk --day soon --out run", "whole days"),
        ("compare records.toml --target at_risk --out run", "edutree snapshot"),
    ],
)
def test_the_commands_say_what_is_wrong(folder, capsys, command, message):
    assert run(command) == 2
    assert message in capsys.readouterr().err


def test_check_says_what_did_not_match_and_what_each_table_adds(folder, capsys):
    noise = STUDENTS.sample(9000, replace=True, random_state=0, ignore_index=True)
    days = pd.to_timedelta(np.arange(9000) % 57, "D")
    noise = noise[["student_id"]].assign(date=noise["term_start"] + days, page="forum")
    noise.loc[:2, "student_id"] = "X1"
    checked = jobs.check_records(records_of(visits=noise), "at_risk", 56, n_jobs=1)
    assert "3 events" in said(checked) and "1 unknown student" in said(checked)
    assert checked.tables["used"].tolist() == [len(TABLES["marks"]), len(noise) - 3]
    scores = checked.scores.set_index("predictors")["auc on day 56"]
    assert scores["students and marks"] > scores["students and visits"] + 0.05
    noise.to_csv("visits.csv", index=False)
    assert run("check records.toml") == 0
    printed = capsys.readouterr().out
    assert "visits.csv: 'X1'" in printed and "work missed" in printed


def test_a_count_that_has_grown_is_no_changed_scale(study):
    work = TABLES["work"]
    this_year = work[work["cohort"] == work["cohort"].max()]
    copies = [this_year.assign(assignment=this_year["assignment"] + f" {n}") for n in range(9)]
    marks = TABLES["marks"]
    recent = marks[marks["student_id"].isin(STUDENTS["student_id"][STUDENTS["at_risk"].isna()])]
    more = [recent.assign(assignment=recent["assignment"] + f" {n}") for n in range(9)]
    records = records_of(work=pd.concat([work, *copies]), marks=pd.concat([marks, *more]))
    kinds = {finding.kind for finding in study.flag(records, "yes", day=56).attrs["findings"]}
    assert "range" in kinds
    assert "scale" not in kinds


def test_a_list_is_not_evaluated_before_its_class_has_finished(study, records):
    contacts = study.flag(records, "yes", day=28)
    with pytest.raises(InputError, match="once their results are known"):
        jobs.evaluate(contacts, records.final_outcomes("at_risk"), "at_risk")


def test_a_model_in_the_place_of_the_students_is_named(folder, capsys):
    assert run("predict records.toml m.edutree --day 28 --out p.csv") == 2
    assert "swap the two" in capsys.readouterr().err


@pytest.mark.parametrize("when", ["--day 56", "--date 2025-10-27"])
def test_a_list_is_judged_among_those_enrolled_on_its_day(folder, capsys, when):
    for name in ("w.xlsx", "w.csv"):
        assert run(f"flag m.edutree records.toml --outcome yes {when} --out {name}") == 0
    ends = TABLES["outcomes"].set_index("student_id")["at_risk"]
    finished = STUDENTS.assign(at_risk=STUDENTS["student_id"].map(ends).fillna(STUDENTS["at_risk"]))
    finished.to_csv("students.csv", index=False)
    assert run("evaluate w.xlsx w.csv --outcomes records.toml --target at_risk --out review") == 0
    scores = json.loads((folder / "review/metrics.json").read_text())
    cases = finished.query("cohort == 2025")["at_risk"] == "yes"
    gone = (finished["left_on"] <= "2025-10-27")[cases.index]
    assert gone.any()
    assert scores["w.xlsx"]["base_rate"] == pytest.approx(cases[~gone].mean())
    assert scores["w.csv"]["base_rate"] == pytest.approx(cases.mean())
    for text in (capsys.readouterr().out, (folder / "review/report.html").read_text()):
        assert "w.xlsx is judged among those" in text and "also count any who had left" in text
