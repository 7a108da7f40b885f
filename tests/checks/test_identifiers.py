import numpy as np
import pandas as pd
import pyreadstat
import pytest

from edutree import InputError, read_table
from edutree.checks.preparation import prepare

ROWS = 300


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
def test_identifiers_are_left_out(found, table, name, values):
    prepared = prepare(table.assign(**{name: values}), "result")
    assert list(prepared.X) == ["mark", "hours"]
    assert found(prepared, "identifier") == [name]
    assert name in prepare(table.assign(**{name: values}), "result", keep=name).X


def test_a_name_that_repeats_with_the_id_is_left_out(table):
    student = np.arange(ROWS) // 6
    table["known as"] = [f"{chr(65 + n % 26)}{'a' * (n // 26 + 1)}" for n in student]
    table["course"] = [f"CS{100 + n % 40}" for n in range(ROWS)]
    table["resit"] = np.resize([None, "June", "May"], ROWS)
    table["key"], table["student_id"] = student, student
    for prepared in (prepare(table, "result", drop="key"), prepare(table, "result", id="key")):
        assert list(prepared.X) == ["mark", "hours", "course", "resit"]


def test_amounts_that_never_repeat_are_not_identifiers(found, table):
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


def test_the_id_is_chosen_before_names_and_record_numbers(table):
    table["Last name"] = [f"{chr(65 + n % 26)}{'o' * (n // 26)}n" for n in range(ROWS)]
    table["ID number"] = 48_000 + np.arange(ROWS) * 37
    prepared = prepare(table, "result")
    assert (prepared.id, prepared.uses["Last name"]) == ("ID number", "name")
    table["id"], table["student_id"] = np.arange(ROWS), np.arange(ROWS) // 3
    assert prepare(table.drop(columns="ID number"), "result").id == "student_id"


@pytest.mark.parametrize("ids", [["2.02501E+11", "2.02502E+11"], [2.02501e11, 2.02502e11]])
def test_ids_that_a_spreadsheet_cut_short_are_refused(table, ids):
    with pytest.raises(InputError, match="cut short"):
        prepare(table.assign(student_id=np.resize(ids, ROWS)), "result")


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("school", "{}"),
        ("school_id", "10{:04d}"),
        ("teacher name", "Ms {}"),
        ("班主任", "T{:03d}"),
        ("urn", "10{:04d}"),
        ("lehrkraft", "T{:03d}"),
    ],
)
def test_hundreds_of_schools_are_categories(rng, name, spelling):
    schools = pd.Series(rng.integers(500, size=3_000)).map(spelling.format)
    table = pd.DataFrame({"student": np.arange(3_000), "y": rng.integers(2, size=3_000)})
    table[name] = schools.astype(int) if schools[0].isdecimal() else schools
    prepared = prepare(table, "y")
    assert prepared.id == "student"
    assert prepared.X[name].dtype == "category"
    # Only the schools with one student are pooled.
    assert prepared.X[name].nunique() == (schools.value_counts() > 1).sum() + 1


def test_a_few_students_with_many_rows_are_few(table):
    assert prepare(table.assign(student_id=np.arange(ROWS) // 60), "result").id == "student_id"
    assert prepare(table.assign(student=np.resize([0, 1], ROWS)), "result").id is None


def test_a_complete_column_is_the_id_before_a_patchy_one(table):
    table["ID number"] = pd.Series(48_000 + np.arange(100) * 37)
    table["Email address"] = [f"p{n}@example.org" for n in range(ROWS)]
    assert prepare(table, "result").id == "Email address"


@pytest.mark.parametrize("suffix", ["csv", "sav"])
def test_a_surveys_columns_are_judged_by_their_questions(table, rng, tmp_path, suffix):
    asked = {
        "Q1": ("What is your student number?", rng.permutation(90_000)[:ROWS] + 10_000),
        "Q2": ("How old are you?", rng.integers(17, 25, ROWS)),
        "Q3": ("Are you a boy or a girl?", rng.integers(1, 3, ROWS)),
        "Q4": ("", rng.choice(["Male", "Female", "Prefer not to say"], ROWS)),
        "Q5": ("Hours of sleep, as a number", rng.integers(300, 600, ROWS)),
        "RecipientLastName": ("Last name", rng.choice(["Kim", "Ito", "Khan"], ROWS)),
        "LocationLatitude": ("Location Latitude", rng.normal(51, 1, ROWS)),
    }
    table = table.assign(**{name: answers for name, (_, answers) in asked.items()})
    questions = [asked[name][0] if name in asked else name for name in table]
    path = tmp_path / f"survey.{suffix}"
    if suffix == "sav":
        pyreadstat.write_sav(table, path, column_labels=questions)
    else:
        pd.concat([pd.DataFrame([questions], columns=table.columns), table]).to_csv(
            path, index=False
        )
    data = prepare(read_table(path), "result")
    assert (data.id, data.audit) == ("Q1", ["Q2", "Q3", "Q4"])
    assert list(data.X) == ["mark", "hours", "Q5"]
