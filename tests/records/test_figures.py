import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from edutree import Events, Records

NAN = np.nan


def figure(frame, name):
    return pytest.approx(frame[name].tolist(), nan_ok=True)


def test_only_those_enrolled_at_the_end_of_the_day_have_a_row(build):
    records = build()
    ids = {day: "".join(records.snapshot(day)["id"]) for day in (11, 12, 19, 20)}
    assert ids == {11: "abc", 12: "abcd", 19: "abcd", 20: "abd"}
    assert "left" not in records.snapshot(11)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "number so far": [3, 1, 1],
        "number in the last 7 days": [2, 0, 1],
        "change from the fortnight before": [1, -1, 1],
        "active weeks": [2, 1, 1],
        "days since the last": [1, 15, 6],
        "longest break in days": [12, 15, 7],
        # d joined after the first deadline.
        "work due": [2, 2, 1],
        "work missed": [0, 1, 0],
        "percent of work missed": [0, 50, 0],
        "weight of the work missed": [0, 3, 0],
        "work missed at the last deadline": [0, 1, 0],
        "days overdue": [0, 6, 0],
        "work handed in late": [1, 0, 0],
        "work handed in before it is due": [1, 0, 0],
        "mean days late": [-5 / 3, 0, -1],
        "mean mark": [190 / 3, 50, 60],
        "lowest mark": [40, 50, 60],
        "last mark": [70, 50, 60],
        "total mark": [190, 50, 60],
        "weighted mark (0 where not handed in)": [340 / 6, 50 / 4, 60],
    }.items(),
)
def test_figures_equal_those_worked_out_by_hand(build, name, expected):
    assert figure(build().snapshot(25), f"marks: {name}") == expected


def test_where_nothing_was_due_nobody_has_missed_anything(build):
    early = build().snapshot(8)
    assert (early.filter(regex="work missed|overdue|work due") == 0).all(axis=None)
    assert early["marks: mean mark"].isna().all()
    assert (early["marks: number so far (class percentile)"] == 50).all()


def test_work_that_no_classmate_has_handed_in_is_not_missed():
    students = pd.DataFrame({"id": range(12)})
    work = pd.DataFrame({"piece": ["done", "called off"], "due": [5, 6]})
    marks = pd.DataFrame({"id": range(11), "piece": "done", "day": 5})
    events = Events(marks, time="day", item="piece", schedule=work, due="due")
    missed = Records(students, {"w": events}, id="id").snapshot(9)["w: work missed"]
    assert missed.tolist() == [0] * 11 + [1]


@pytest.mark.parametrize("settings", [{"delay": 3}, {"known": "marked"}])
def test_work_that_awaits_its_mark_is_handed_in_and_has_no_value(build, tables, settings):
    marks = tables["marks"].assign(marked=tables["marks"]["day"] + 3)
    records = build(settings, marks=marks)
    before, after = records.snapshot(24), records.snapshot(25)
    assert before["marks: work missed"][0] == 0 and before["marks: number so far"][0] == 3
    assert before["marks: mean mark"][0] == before["marks: total mark"][0] == 80
    assert before["marks: weighted mark (0 where not handed in)"][0] == 80
    assert after["marks: mean mark"][0] == 60


def test_a_mark_carried_over_is_neither_early_nor_late_and_hides_no_missed_work(build, tables):
    marks = pd.concat([tables["marks"], pd.DataFrame([{"id": "b", "piece": "r", "day": -1}])])
    b = build(marks=marks).snapshot(25).iloc[1]
    assert b["marks: work from before the start"] == b["marks: work missed"] == 1
    assert b["marks: mean days late"] == 0
    assert b["marks: work handed in before it is due"] == 0


def test_a_second_attempt_gives_the_mark_and_the_first_gives_the_day(build, tables):
    again = pd.DataFrame([("b", "p", 15, 65.0)], columns=tables["marks"].columns)
    records = build(marks=pd.concat([again, tables["marks"]]))
    first, second = (frame.iloc[1] for frame in records.snapshots([14, 15]))
    assert (first["marks: mean mark"], second["marks: mean mark"]) == (50, 65)
    assert second["marks: work handed in late"] == 0


def two_classes(sizes, lenience=0):
    students = pd.DataFrame({"course": np.repeat(["x", "y"], sizes)}).reset_index(names="id")
    marks = students.assign(day=3, piece="p", mark=students.groupby("course").cumcount())
    marks["mark"] += lenience * (marks["course"] == "y")
    events = Events(marks, time="day", values="mark", item="piece")
    return Records(students, {"m": events}, id="id", course="course").snapshot(5)


def test_a_lenient_marker_changes_no_percentile():
    places = two_classes([19, 19], lenience=30)["m: mean mark (class percentile)"]
    assert places.tolist() == pytest.approx(list(range(5, 100, 5)) * 2)


def test_the_only_student_of_a_class_is_compared_with_the_cohort():
    frame = two_classes([19, 1], lenience=-30)
    assert frame["m: mean mark (class percentile)"].iloc[-1] == pytest.approx(100 / 21)
    assert "1 student" in frame.attrs["findings"][0].text


def test_marks_are_compared_on_each_piece_of_work():
    # The first student tops the hard piece, and the others who did the easy one have higher means.
    marks = pd.DataFrame({"id": [*range(10), *range(1, 10)], "piece": ["hard"] * 10 + ["easy"] * 9})
    marks = marks.assign(day=1, mark=[40, *range(30, 39), *range(90, 99)])
    events = Events(marks, time="day", values="mark", item="piece")
    frame = Records(pd.DataFrame({"id": range(10)}), {"m": events}, id="id").snapshot(1)
    assert frame["m: mean mark"].idxmin() == frame["m: mean mark (class percentile)"].idxmax() == 0


def test_any_table_of_events_agrees_with_pandas():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"id": rng.integers(30, size=900), "day": rng.uniform(-9, 70, 900)})
    log = log.assign(paid=rng.gamma(2, 3, 900).round(2), shop=rng.choice(["café", "books"], 900))
    events = Events(pl.from_pandas(log), time="day", values="paid", kind="shop")
    records = Records(pd.DataFrame({"id": range(31)}), {"card": events}, id="id")
    frame = records.snapshot(40, figures="own").set_index("id")
    log = log.assign(day=np.floor(log["day"])).query("day <= 40")
    each, books = log.groupby("id"), log.query("shop == 'books'").groupby("id")
    expected = {
        "number so far": each.size(),
        "number in the last 28 days": (log["day"] > 12).groupby(log["id"]).sum(),
        "active days": each["day"].nunique(),
        "active weeks": (log["day"] // 7).groupby(log["id"]).nunique(),
        "days since the last": 40 - each["day"].max(),
        "mean paid": each["paid"].mean(),
        "highest paid": each["paid"].max(),
        "last paid": log.groupby(["id", "day"])["paid"].mean().groupby("id").last(),
        "number of 'books'": books.size(),
        "mean paid in 'books'": books["paid"].mean(),
    }
    for name, values in expected.items():
        assert figure(frame.iloc[:30], f"card: {name}") == values.tolist(), name
    assert frame.at[30, "card: number so far"] == 0
    assert np.isnan(frame.loc[30, ["card: days since the last", "card: lowest paid"]]).all()


def test_relative_figures_hold_no_raw_mark(build):
    frame = build().snapshot(25, figures="relative")
    assert all(name.endswith("percentile)") for name in frame.filter(regex=": .*mark"))
    assert "marks: work missed" in frame


def test_dates_give_what_day_numbers_give(build, tables):
    start = pd.Timestamp("2024-09-02")

    def dated(name, *columns):
        table = tables[name]
        return table.assign(**{c: start + pd.to_timedelta(table[c], "D") for c in columns})

    marks = dated("marks", "day")
    late = marks["day"] + pd.Timedelta("23:59:00")
    seconds = (late - pd.Timestamp(0)).dt.total_seconds()
    for times in (late, late.astype(str), seconds, late.dt.tz_localize("America/Lima")):
        records = build(
            students=dated("students", "joined", "left"),
            work=dated("work", "due"),
            marks=marks.assign(day=times),
            start="2024-09-02",
        )
        assert_frame_equal(records.snapshot(date="2024-09-24"), build().snapshot(22))


def test_on_a_date_each_running_course_is_at_its_own_day():
    starts = pd.to_datetime(["2023-09-04", "2024-09-02", "2024-09-16", "2025-01-06"])
    students = pd.DataFrame({"id": [1, 1, 2, 3], "term": [*"wxyz"], "start": starts})
    log = pd.DataFrame({"id": [1, 1, 2, 2], "page": [*"abcd"]})
    log["at"] = pd.to_datetime(["2023-09-20", "2024-09-20", "2024-09-20", "2024-10-01"])
    with pytest.warns(match="count for each course that had begun"):
        events = {"site": Events(log, time="at", kind="page")}
        records = Records(students, events, id="id", cohort="term", start="start")
    frame = records.snapshot(date="2024-09-30", figures="own").set_index("term").sort_index()
    assert frame["day"].to_dict() == {"x": 28, "y": 14}
    assert frame.filter(like="number of").T.to_dict("split")["data"] == [[1, 0], [0, 1]]
