import numpy as np
import polars as pl
import pytest

from edutree import InputError
from edutree.checks.preparation import prepare
from edutree.checks.spellings import known_categories

ROWS = 300


def test_spellings_of_a_category_are_one(found, table):
    table["side"] = np.resize(["North", "north ", "South", "North.", None], ROWS)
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
