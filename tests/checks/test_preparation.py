import numpy as np
import pandas as pd
import polars as pl
import pytest

from edutree import InputError, make_students
from edutree.checks.cohorts import cohort_split
from edutree.checks.preparation import prepare
from edutree.checks.spellings import known_categories
from edutree.evaluation.splits import held_out_splits

ROWS = 300


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    mark = rng.normal(60, 12, ROWS).round(1)
    passed = mark + rng.normal(0, 10, ROWS) > 55
    hours = rng.gamma(3, 3, ROWS).round(2)
    return pd.DataFrame({"mark": mark, "hours": hours, "result": np.where(passed, "pass", "fail")})


def found(prepared, kind):
    return [name for f in prepared.findings if f.kind == kind for name in f.columns]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("StudentNo", np.arange(ROWS)[::-1] * 7 % 211),
        ("学号", [f"{n:06d}" for n in range(ROWS)]),
        ("who", [f"person {n}" for n in range(ROWS)]),
        ("n", np.arange(ROWS) % 100),
        ("who", [f"P-{n // 5:03d}" for n in range(ROWS)]),
        ("Last name", [f"{chr(65 + n % 26)}son" for n in range(ROWS)]),
        ("matricule", 20_240_000 + np.arange(ROWS) % 60 * 13),
        ("ref", 20_240_000 + np.arange(ROWS)[::-1] * 13),
    ],
)
def test_identifiers_are_left_out(table, name, values):
    prepared = prepare(table.assign(**{name: values}), "result")
    assert list(prepared.X) == ["mark", "hours"]
    assert found(prepared, "identifier") == [name]
    assert name in prepare(table.assign(**{name: values}), "result", keep=name).X


def test_a_name_that_repeats_with_the_id_is_left_out(table):
    student = np.arange(ROWS) // 6
    table["known as"] = [f"{chr(65 + n % 26)}{'a' * (n // 26 + 1)}" for n in student]
    table["course"] = [f"CS{100 + n % 20}" for n in range(ROWS)]
    table["resit"] = np.resize([None, "June", "May"], ROWS)
    table["key"], table["student_id"] = student, student
    for prepared in (prepare(table, "result", drop="key"), prepare(table, "result", id="key")):
        assert list(prepared.X) == ["mark", "hours", "course", "resit"]


@pytest.mark.parametrize("count", [3, 15])
def test_remarks_on_a_few_students_are_neither_predictor_nor_id(table, count):
    table["remark"] = pd.Series([f"{'very ' * n}ill" for n in range(count)])
    prepared = prepare(table, "result")
    assert (list(prepared.X), prepared.id) == (["mark", "hours"], None)


def test_spellings_of_a_category_are_one(table):
    table["side"] = np.resize(["North", "north ", "South", "North", None], ROWS)
    table["sex"] = np.resize([*"FMFMFMFMFMm"], ROWS)
    table["set"] = np.resize([*"AaB"], ROWS)
    prepared = prepare(table, "result", audit="sex")
    assert prepared.X["side"].value_counts().to_dict() == {"North": 180, "South": 60}
    assert set(prepared.table["sex"]) == {"F", "M"}
    assert found(prepared, "spelling") == ["side", "sex"]


def test_answers_are_known_in_other_words():
    answers = known_categories(["Y", "FALSE", "no", "maybe"], ["yes", "no"])
    assert answers == {"Y": "yes", "FALSE": "no"}
    assert known_categories(["Y", "07"], ["yes", "7"]) == {"07": "7"}


def test_amounts_that_never_repeat_are_not_identifiers(table):
    rng = np.random.default_rng(1)
    table["income"] = rng.choice(np.arange(10_000, 900_000), ROWS, replace=False)
    table["class_rank"] = rng.permutation(ROWS) + 1
    table["school_id"] = rng.integers(12, size=ROWS)
    prepared = prepare(table, "result")
    assert {"income", "class_rank", "school_id"} <= set(prepared.X)
    assert found(prepared, "codes") == ["school_id"]
    settled = prepare(table, "result", categorical="school_id")
    assert not found(settled, "codes")
    assert settled.X["school_id"].dtype == "category"


def test_copies_and_near_copies_are_left_out(table):
    passed = table["result"] == "pass"
    table["same"], table["coded"] = table["result"], passed.astype(int)
    table["nearly"] = passed ^ (np.arange(ROWS) % 60 == 0)
    table["left_on"] = np.where(table["nearly"], np.nan, table["hours"] + 1)
    prepared = prepare(table, "result")
    assert found(prepared, "copy") == ["same", "coded"]
    assert found(prepared, "settles") == ["nearly", "left_on"]
    assert list(prepared.X) == ["mark", "hours"]


@pytest.mark.parametrize("target", ["final_score", "grade_band", "at_risk"])
def test_a_mark_and_the_grades_cut_from_it_are_copies(target):
    prepared = prepare(make_students(ROWS), target)
    assert {target, *found(prepared, "copy")} == {"final_score", "grade_band", "at_risk"}


def test_a_rescaled_mark_is_a_copy_also_under_bands(table):
    table["share"] = table["mark"] / 100
    assert found(prepare(table, "mark", bands="60"), "copy") == ["share"]


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([3, 7, 20], "classification"),
        ([0.0, 1.0], "classification"),
        ([True, False], "classification"),
        (list(range(20)), "regression"),
        ([1.5, 2.5, 4.0], "regression"),
    ],
)
def test_the_task_is_told_from_the_target(table, values, task):
    table["y"] = np.random.default_rng(0).choice(values, ROWS)
    assert prepare(table, "y").target.task == task
    assert prepare(table, "y", task="regression").target.task == "regression"


@pytest.mark.parametrize("bands", ["F:0,C:60,A:85", "A:85，C：60, F:0", {"F": 0, "C": 60, "A": 85}])
def test_a_mark_on_a_cut_off_is_in_the_band_above(table, bands):
    table.loc[:2, "mark"] = [59.9, 60, 85]
    prepared = prepare(table, "mark", bands=bands)
    assert prepared.y[:3].tolist() == prepared.y.cat.categories.tolist() == ["F", "C", "A"]
    assert prepared.target.ordered


def test_rows_without_a_target_spellings_and_tiny_classes(table):
    table.loc[:5, "result"] = [None, " ", "Pass", "PASS", "merit", "merit"]
    prepared = prepare(table, "result", order=["fail", "pass", "merit"])
    assert len(prepared.X) == ROWS - 2
    assert prepared.target.classes == ("fail", "pass", "merit")
    assert [f.kind for f in prepared.findings] == ["spelling", "no_target", "tiny_class"]


def test_repeated_students_and_copied_rows_stay_on_one_side(table):
    table["student_id"] = np.arange(ROWS) // 3
    twice = pd.concat([table, table[:30].assign(student_id=range(1000, 1030))], ignore_index=True)
    prepared = prepare(twice, "result")
    assert prepared.id == "student_id"
    for train, test in held_out_splits(prepared, 0):
        assert not set(twice["student_id"][train]) & set(twice["student_id"][test])
        assert not set(twice["hours"][train] + twice["mark"][train] * 1e4) & set(
            twice["hours"][test] + twice["mark"][test] * 1e4
        )


def test_rows_alike_by_chance_are_not_grouped(table):
    coarse = table.assign(mark=table["mark"] // 20, hours=table["hours"] > 9)
    assert prepare(coarse, "result").groups is None


def test_a_column_is_found_in_any_capitals(table):
    assert prepare(table.rename(columns=str.upper), "result").target.name == "RESULT"
    assert prepare(table.rename(columns={"result": "At Risk"}), "at_risk").target.name == "At Risk"


def test_polars_frames_are_taken(table):
    assert list(prepare(pl.from_pandas(table), "result").X) == ["mark", "hours"]


@pytest.mark.parametrize(
    ("target", "roles", "message"),
    [
        ("resutl", {}, "closest is 'result'"),
        ("result", {"audit": ["sex"]}, "'sex', given for `audit=`"),
        ("result", {"drop": ["mark", "hours"]}, "No column is left"),
        ("result", {"drop": "result"}, "both `target=` and `drop=`"),
        ("result", {"order": ["fail", "passed"]}, "does not do for 'pass'"),
        ("result", {"task": "regression"}, "needs ordinary numbers"),
        ("mark", {"bands": "F:50,P:60"}, "below the lowest band"),
        ("mark", {"bands": "F:0,P"}, "not understood"),
        ("mark", {"bands": "F:0,P:500"}, "only one class"),
        ("hours", {"task": "classification"}, "too many to be classes"),
    ],
)
def test_refusals(table, target, roles, message):
    with pytest.raises(InputError, match=message):
        prepare(table, target, **roles)


@pytest.mark.parametrize(
    "cohorts",
    [
        [9, 10],
        ["2013J", "2014B", "2014J"],
        ["Spring 2023", "Fall 2023", "Autumn 2024"],
        ["term 9", "term 10"],
        ["2007\\2008", "2008\\2009"],
        ["12/2023", "1/2024"],
    ],
)
def test_the_latest_cohort(cohorts):
    values = pd.Series(cohorts[::-1] * 10)
    name, (train, test) = cohort_split(values)
    assert name == str(cohorts[-1])
    assert set(values[test]) == {cohorts[-1]}
    assert set(values[train]) == set(cohorts[:-1])


@pytest.mark.parametrize(
    "cohorts", [["Spring 2024", "Fall 2024"], ["old", "new"], ["2024春", "2024秋"]]
)
def test_an_unclear_latest_cohort_is_asked_for(cohorts):
    values = pd.Series(cohorts * 10)
    with pytest.raises(InputError, match="latest="):
        cohort_split(values)
    assert cohort_split(values, cohorts[1])[0] == cohorts[1]
