"""Nothing that happened, or became known, after a day may change that day's snapshot."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from edutree import Events, InputError, Records

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")

WORK = pd.DataFrame({"piece": [*"pqrs"], "due": [5, 14, 25, 38], "weight": [1, 0, 2, 3]})


def school(seed, kinds):
    """One class too small to rank within, and one large enough."""
    rng = np.random.default_rng(seed)
    students = pd.DataFrame({"id": range(30), "course": ["small"] * 6 + ["large"] * 24})
    students["joined"] = rng.choice([-3, -3, 0, 8, 20], 30)
    students["left"] = rng.choice([np.nan, np.nan, np.nan, 4, 15, 21, 33], 30)
    log = pd.DataFrame({"id": rng.integers(30, size=250), "day": rng.integers(-4, 40, 250)})
    return students, log.assign(
        piece=rng.choice([*"pqrs", "extra"], 250),
        kind=rng.choice(kinds, 250),
        mark=rng.integers(10, size=250) / 10,
        known=log["day"] + rng.choice([0, 2, 9, np.nan], 250),
    )


def records_of(students, log):
    common = {"time": "day", "values": "mark", "kind": "kind"}
    work = {"item": "piece", "schedule": WORK, "due": "due", "weight": "weight"}
    events = {
        "marks": Events(log, known="known", **common, **work),
        "card": Events(log, known="known", **common),
        "slow": Events(log, time="day", kind="kind", delay=3),
    }
    return Records(students, events, id="id", course="course", joined="joined", left="left")


@settings(max_examples=15, deadline=None)
@given(seed=st.integers(0, 10**6), day=st.integers(0, 35))
def test_another_future_gives_the_same_snapshot(seed, day):
    students, log = school(seed, [f"kind {n}" for n in range(25)])
    other_students, other_log = school(seed + 1, ["kind 3", "new", "newer"])
    past = log[log["day"] <= day]
    unmarked = ~(past["known"] <= day)
    past = past.assign(mark=past["mark"].mask(unmarked, 99), known=past["known"].mask(unmarked, 50))
    changed_log = pd.concat([other_log[other_log["day"] > day], past]).sample(
        frac=1, random_state=0
    )
    later = other_students["left"].where(other_students["left"] > day)
    changed = students.assign(left=students["left"].where(students["left"] <= day, later))
    # Those who join later are unknown on the day.
    changed = changed[changed["joined"] <= day]

    expected = records_of(students, log).snapshot(day)
    assert_frame_equal(records_of(changed, changed_log).snapshot(day), expected, check_exact=True)


def test_many_days_at_once_equal_each_day_alone():
    records = records_of(*school(0, [*"abc"]))
    frames = list(records.snapshots([30, 3, 17, 18]))
    for day, frame in zip([3, 17, 18, 30], frames, strict=True):
        assert_frame_equal(frame, records.snapshot(day), check_exact=True)


def test_declared_outcomes_are_in_no_snapshot_but_as_its_target(build, tables):
    records = build(students=tables["students"].assign(grade=1), outcomes=["result", "grade"])
    assert not {"result", "grade", "left"} & set(records.snapshot(5))
    assert {"result", "grade", "left"} & set(records.snapshot(5, target="grade")) == {"grade"}
    with pytest.raises(InputError, match="leaving date"):
        records.snapshot(5, target="left")


@pytest.mark.parametrize("results_first", [False, True])
def test_columns_that_come_with_the_target_in_a_table_of_results_go(build, tables, results_first):
    results = pd.DataFrame({"id": [*"abcd"], "exam": [9, 2, 0, 7], "final": [8, 3, 0, 7]})
    both = [tables["students"].drop(columns="result").assign(entry=3), results]
    first, second = both[::-1] if results_first else both
    frame = build(students=first, join=[second]).snapshot(5, target="final")
    assert "exam" not in frame and "final" in frame and "entry" in frame
    assert "'exam'" in frame.attrs["findings"][-1].text


def test_a_column_that_is_empty_for_the_present_students_is_an_outcome(build, tables):
    present = tables["students"].assign(id=[*"efgh"], year=2025, result=None, entry=2)
    students = pd.concat([tables["students"].assign(exam=[9, 2, 0, 7], entry=3), present])
    frame = build(students=students).snapshot(5, target="result")
    assert "exam" not in frame and "entry" in frame
