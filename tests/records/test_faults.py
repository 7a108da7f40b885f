"""Each fault of a description or a table gets a message, and nothing is dropped in silence."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from edutree import DataWarning, Events, InputError, Records
from edutree.records import sources

TOML = """
[students]
file = "students.csv"
id = "id"
course = "course"
cohort = "year"
joined = "joined"
left = "left"

[events.marks]
file = "marks.csv"
time = "day"
values = ["mark"]
item = "piece"
schedule = "work.csv"
due = "due"
weight = "weight"
"""


@pytest.fixture
def described(tmp_path, tables):
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)

    def read(old="", new=""):
        (tmp_path / "records.toml").write_text(TOML.replace(old, new, 1), encoding="utf-8-sig")
        return Records.from_file(tmp_path / "records.toml")

    return read


def test_files_give_what_frames_give(described, build):
    assert_frame_equal(described().snapshot(25), build().snapshot(25))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("marks.csv", "mark.csv", r"no file 'mark.csv'.*\[events.marks\].*closest is 'marks.csv'"),
        ('"day"', '"dya"', r"marks.csv has no column 'dya', given for 'time'.*closest is 'day'"),
        ('"due"', '"deadline"', "work.csv has no column 'deadline'"),
        ('"year"', '"term"', r"students.csv has no column 'term', given for 'cohort'"),
        ("values", "value", "unknown key 'value'. The closest is 'values'"),
        ("[students]", "[student]", "unknown section or key 'student'"),
        ("[events.marks]", "[events]", "a name of its own"),
        ('time = "day"', "", r"\[events.marks\] in records.toml needs 'time'"),
        ('"id"', "id", "Cannot read records.toml.*line 4"),
        ('["mark"]', "[3]", "'values' must be text"),
        ('["mark"]', '["piece"]', "piece"),
        ('time = "day"', 'time = "piece"', "should hold day numbers or dates, but has 'p'"),
        ('item = "piece"', "", "'schedule' but no 'item'"),
        ('schedule = "work.csv"', "", "'due' but no 'schedule'"),
        ("item", "delay = -1\nitem", "delay = -1 is not allowed"),
        ("item", 'delay = 1\nknown = "day"\nitem', "both 'delay' and 'known'"),
        ("left", 'start = "autumn"\nleft', "no column 'autumn', given for 'start'"),
        ("left", 'start = "joined"\nleft', "should hold dates"),
        ("left", 'join = "marks.csv"\nleft', "Joining marks.csv on 'id' would multiply"),
        ("left", 'join = "work.csv"\nleft', "work.csv shares no column"),
    ],
)
def test_a_fault_in_the_description_is_named(described, old, new, message):
    with pytest.raises(InputError, match=message):
        described(old, new)


def test_codes_with_a_stray_label_can_be_declared(described, tables, tmp_path):
    students = pd.concat([tables["students"]] * 10).assign(room=[*np.arange(39) + 1.5, "near 2.5"])
    students.assign(id=[*"abcd", *range(36)]).to_csv(tmp_path / "students.csv", index=False)
    with pytest.raises(InputError, match=r"'near 2.5'.*list it as 'categorical'"):
        described()
    records = described("left", 'categorical = "room"\nleft')
    assert records.snapshot(15)["room"].iloc[-1] == "near 2.5"


def test_a_fault_in_a_column_that_is_not_used_stops_nothing(described, build, tables, tmp_path):
    marks = pd.concat([tables["marks"]] * 8).assign(pages=[*range(47), "about 3"])
    marks.rename(columns=str.upper).to_csv(tmp_path / "marks.csv", index=False)
    assert (
        described()
        .snapshot(25)["marks: mean mark"]
        .equals(build().snapshot(25)["marks: mean mark"])
    )


def test_an_infinite_value_is_refused(build, tables):
    with pytest.raises(InputError, match=r"'mark' in .* holds infinity"):
        build(marks=tables["marks"].assign(mark=np.inf))


def test_dates_need_a_start(build, tables):
    for name, column in [("marks", "day"), ("work", "due"), ("students", "left")]:
        with pytest.raises(InputError, match=f"'{column}' in .* holds dates.*'start'"):
            build(**{name: tables[name].assign(**{column: pd.Timestamp("2024-09-09")})})


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ({"day": 400}, "Day 400 is outside the records, which run from day 0 to day 24"),
        ({"day": -1}, "outside the records"),
        ({"day": 2.5}, "not a day"),
        ({"date": "2030-01-01"}, "outside the records.*last event was on 2024-09-26"),
        ({"date": "1/2/2024"}, "not a date"),
        ({"day": 3, "date": "2024-09-09"}, "either"),
        ({}, "either"),
    ],
)
def test_a_day_outside_the_records_is_refused(build, when, message):
    with pytest.raises(InputError, match=message):
        build(start="2024-09-02").snapshot(**when)


def test_events_that_are_left_out_are_counted(build, tables):
    extra = [("z", "p", 3, 1), ("z", "q", 3, 1), ("a", "p", None, 1), ("a", "bonus", 3, 1)]
    marks = pd.concat([tables["marks"], pd.DataFrame(extra, columns=tables["marks"].columns)])
    with pytest.warns(DataWarning):
        records = build(marks=marks)
    said = " ".join(finding.text for finding in records.findings)
    assert "2 events of the table of [events.marks] for 1 unknown student" in said
    assert "1 row of the table of [events.marks] with nothing in 'day'" in said
    assert "1 event for work that is not in" in said and "'bonus'" in said
    assert (records.logs[0].n_rows, records.logs[0].n_used) == (10, 7)
    with pytest.raises(InputError, match=r"No event .* IDs are like 'xa'"):
        build(marks=tables["marks"].assign(id="x" + tables["marks"]["id"]))


def test_a_join_names_the_rows_of_each_side_without_a_match(build):
    extra = pd.DataFrame({"ID": ["b", "a", "z", "y", "x"], "age": [18, 19, 1, 2, 3]})
    with pytest.warns(DataWarning) as caught:
        frame = build(join=extra).snapshot(15)
    assert frame["age"].tolist() == pytest.approx([19, 18, np.nan, np.nan], nan_ok=True)
    assert "for 2 rows" in str(caught[0].message) and "3 rows" in str(caught[1].message)


def test_rows_that_would_multiply_are_refused(build, tables):
    students, work = tables["students"], tables["work"]
    with pytest.raises(InputError, match="several rows for 'a', 'maths' and '2024'"):
        build(students=pd.concat([students, students.assign(joined=1)]))
    with pytest.raises(InputError, match=r"'p' several deadlines.*Add 'course' and 'year'"):
        build(work=pd.concat([work, work.assign(due=3)]))
    for role, column in {"cohort": "year", "course": "course"}.items():
        again = students.assign(**{column: students[column] * 2})
        with pytest.raises(InputError, match=f"more than one {role}.*Add the column '{column}'"):
            build(students=pd.concat([students, again]))


def test_the_schedule_says_for_which_course_a_mark_is(build, tables):
    students = pd.concat([tables["students"], tables["students"].assign(course="art")])
    work = tables["work"].assign(course=["maths", "art", "art", "art"])
    frame = build(students=students, work=work).snapshot(25).set_index(["id", "course"])
    assert frame.loc["a", "marks: total mark"].to_dict() == {"maths": 80, "art": 110}


def test_a_gradebook_can_be_its_own_schedule():
    book = pd.DataFrame({"id": [1, 2, 3], "piece": "p", "due": [5, 5, 9], "in": [4, None, None]})
    events = Events(book, time="in", item="piece", schedule=book, due="due")
    frame = Records(book[["id"]], {"book": events}, id="id").snapshot(6)
    assert frame["book: work missed"].tolist() == [0, 1, 0]


@pytest.mark.parametrize("ids", [[7, 12], [7.0, 12.0], [" 007", "12.0"], pd.Categorical([7, 12])])
def test_ids_match_however_they_were_saved(ids):
    events = {"e": Events(pd.DataFrame({"user": ids, "day": [1, 2]}), time="day", id="user")}
    frame = Records(pd.DataFrame({"id": ["007", "012"]}), events, id="id").snapshot(2)
    assert frame.set_index("id")["e: days since the last"].to_dict() == {"007": 1, "012": 0}


def test_a_course_typed_another_way_is_the_same_class(build, tables):
    typed = ["maths", "maths", "Maths.", "\uff4daths"]
    marks = tables["marks"].assign(course="MATHS.")
    records = build(students=tables["students"].assign(course=typed), marks=marks)
    assert_frame_equal(records.snapshot(15), build().snapshot(15))


def test_ids_that_differ_only_in_zeros_stay_apart():
    events = {"e": Events(pd.DataFrame({"id": ["07"], "day": 1}), time="day")}
    frame = Records(pd.DataFrame({"id": ["7", "07"]}), events, id="id").snapshot(2)
    assert frame["e: number so far"].tolist() == [0, 1]


def test_a_long_parquet_file_read_in_batches_gives_the_same(build, tables, tmp_path, monkeypatch):
    expected = build({"kind": "piece"}).snapshot(25)
    tables["marks"].to_parquet(tmp_path / "marks.parquet")
    monkeypatch.setattr(sources, "_BATCH_ROWS", 2)
    records = build({"kind": "piece"}, marks=tmp_path / "marks.parquet")
    assert_frame_equal(records.snapshot(25), expected)


def test_the_moodle_course_works_as_it_is(data_dir):
    folder = data_dir / "education/moodle-course"
    log = Events(folder / "Events.csv.gz", time="timecreated", kind="Action")
    students, results = folder / "Demographics.csv.gz", folder / "Results.csv.gz"
    records = Records(students, {"log": log}, id="user", join=results, start="2019-09-09")
    frame = records.snapshot(date="2019-10-07", target="Final_grade").set_index("user")
    raw = pd.read_csv(folder / "Events.csv.gz").query("timecreated < '2019-10-08'")
    assert frame["log: number so far"].to_dict() == raw["user"].value_counts().to_dict()
    assert list(frame.filter(regex="(?i)grade")) == ["Final_grade"]
