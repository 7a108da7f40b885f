import numpy as np
import pandas as pd
import pytest

from edutree import Events, Records, make_students
from edutree.checks.preparation import prepare

ROWS = 300


def test_copies_and_near_copies_are_left_out(found, table):
    passed = table["result"] == "pass"
    table["same"], table["coded"] = table["result"], passed.astype(int)
    table["nearly"] = passed ^ (np.arange(ROWS) % 60 == 0)
    table["left_on"] = np.where(table["nearly"], np.nan, table["hours"] + 1)
    prepared = prepare(table, "result")
    assert found(prepared, "copy") == ["same", "coded"]
    assert found(prepared, "settles") == ["nearly", "left_on"]
    assert list(prepared.X) == ["mark", "hours"]


@pytest.mark.parametrize("target", ["final_score", "grade_band", "at_risk"])
def test_a_mark_and_the_grades_cut_from_it_are_copies(found, target):
    prepared = prepare(make_students(ROWS), target)
    assert {target, *found(prepared, "copy")} == {"final_score", "grade_band", "at_risk"}


def test_a_rescaled_mark_is_a_copy_also_under_bands(found, table):
    table["share"] = table["mark"] / 100
    assert found(prepare(table, "mark", bands="60"), "copy") == ["share"]


@pytest.fixture
def marks(rng):
    """Three subjects in ten classes of unlike strength."""
    classes = np.arange(ROWS) % 10
    ability = rng.normal(0, 10, ROWS) + classes * 2
    subjects = {name: (50 + ability + rng.normal(0, 7, ROWS)).round() for name in "abc"}
    return pd.DataFrame({"class": classes, **subjects})


@pytest.mark.parametrize(
    ("yes", "no"),
    [(pd.Timestamp("2024-03-01"), None), (12.0, np.nan), (250, 0), ("left", "here"), (None, 3.0)],
)
def test_a_column_that_settles_one_outcome_is_left_out(found, table, yes, no):
    left = (table["result"] == "fail") & (np.arange(ROWS) % 2 == 0)
    table["x"] = pd.Series([yes if has_left else no for has_left in left]).infer_objects()
    prepared = prepare(table, "result")
    assert (found(prepared, "settles"), list(prepared.X)) == (["x"], ["mark", "hours"])
    kept = prepare(table, "result", keep="x")
    assert (found(kept, "nearly"), list(kept.X)) == (["x"], ["mark", "hours", "x"])


def test_ranks_and_totals_of_a_mark_are_left_out(found, marks):
    marks["sum"] = marks[[*"abc"]].sum(axis=1)
    marks["p"], marks["q"] = (marks.groupby("class")[n].rank(ascending=False) for n in ("c", "sum"))
    marks["rank in a"] = marks.groupby("class")["a"].rank()
    passes = marks.assign(passed=marks["c"] >= 55)
    for prepared in (
        prepare(marks, "c"),
        prepare(marks, "c", bands="55"),
        prepare(passes, "passed"),
        prepare(passes, "passed", drop="c"),
    ):
        assert list(prepared.X) == ["class", "a", "b", "rank in a"]
        assert (found(prepared, "total"), found(prepared, "rank")) == (["sum"], ["p", "q"])


def test_a_rank_gives_a_pass_away_without_its_mark(marks):
    for name in "ac":
        marks[f"rank {name}"] = marks.groupby("class")[name].rank()
    marks["c"] = marks["c"] >= 55
    assert list(prepare(marks, "c").X) == ["class", "a", "b", "rank a"]


def test_a_grade_cut_from_the_target_is_left_out_despite_appeals(marks):
    marks["grade"] = pd.cut(marks["c"], [0, 50, 60, 70, 200], labels=[*"DCBA"]).astype(str)
    marks.loc[marks["c"].eq(50).idxmax(), "grade"] = "C"
    assert "grade" not in prepare(marks, "c").X


def test_the_parts_of_a_target_stay(marks):
    assert prepare(marks.assign(y=marks[[*"abc"]].mean(axis=1)), "y").X.shape[1] == 4


@pytest.mark.parametrize("n_rows", [40, 300, 3_000])
@pytest.mark.parametrize("cut_off", [None, 40, 60])
def test_strong_earlier_results_stay(rng, n_rows, cut_off):
    ability = rng.normal(60, 15, n_rows)
    first, second, final = (ability + rng.normal(0, 4, (3, n_rows))).round()
    bands = np.digitize(second, [40, 50, 60, 70])
    table = pd.DataFrame(
        {
            "first": first,
            "second": second,
            "mean so far": (first + second) / 2,
            "rank": pd.Series(second).rank(),
            "letter": np.array([*"FDCBA"])[bands],
            "points": bands,
            "y": final if cut_off is None else final >= cut_off,
        }
    )
    prepared = prepare(table, "y")
    assert prepared.X.shape[1] == 6
    assert [f for f in prepared.findings if f.kind == "nearly"] == []


def test_in_a_grid_of_cases_no_column_came_after_the_outcome():
    grid = pd.MultiIndex.from_product([[*"pqrs"]] * 4, names=[*"abcd"]).to_frame(index=False)
    grid["y"] = (grid["a"] == "p") | ((grid["b"] == "p") & (grid["c"] == "p"))
    assert list(prepare(grid, "y").X) == [*"abcd"]


def test_the_figures_of_a_snapshot_are_trusted(table):
    table["student_id"] = range(ROWS)
    silent = (table["result"] == "fail") & (table["student_id"] % 2 == 0)
    marks = table[~silent].assign(day=table["student_id"] % 7)
    events = {"marks": Events(marks, time="day", values=["mark"])}
    records = Records(table[["student_id", "result"]], events, id="student_id")
    snapshot = records.snapshot(6, target="result")
    assert "marks: mean mark" in prepare(snapshot, "result").X
    assert "mean" not in prepare(table.assign(mean=snapshot["marks: mean mark"]), "result").X


def test_two_totals_do_not_hide_each_other(marks):
    marks["Current Score"] = (marks[[*"abc"]] @ [0.2, 0.3, 0.5]).round(2)
    marks["Final Score"] = marks["Current Score"] - 8 * (np.arange(ROWS) % 40 == 0)
    assert list(prepare(marks, "c").X) == ["class", "a", "b"]


def test_a_flag_made_from_earlier_marks_stays_where_a_leak_does_not(rng):
    mock, final = rng.normal(60, 14, 1_000) + rng.normal(0, 4, (2, 1_000))
    table = pd.DataFrame({"mock": mock, "passed mock": mock >= 50, "prize": mock >= 80})
    table["y"] = final >= 65
    table["left"] = ~table["y"] & (rng.random(1_000) < 0.3)
    assert list(prepare(table, "y").X) == ["mock", "passed mock", "prize"]
