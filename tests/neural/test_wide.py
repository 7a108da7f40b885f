import numpy as np
import pandas as pd
import polars as pl
import pytest

from edutree import InputError, long_to_wide

NAN = np.nan


def results(first=1, second=2):
    rows = [
        ("007", second, "maths", 70),
        ("007", first, "maths", 60),
        ("007", first, "art", 50),
        ("008", first, "maths", 40),
    ]
    return pd.DataFrame(rows, columns=["student", "exam", "subject", "score"])


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_row_a_student_and_a_column_a_paper(convert):
    wide, history = long_to_wide(convert(results()))
    assert history == [["art_1", "maths_1"], ["art_2", "maths_2"]]
    assert wide.index.tolist() == ["007", "008"] and wide.index.name == "student"
    np.testing.assert_array_equal(wide, [[50, 60, NAN, 70], [NAN, 40, NAN, NAN]])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("mock 2", "mock 10"),
        ("2023-12-01", "2024-01-15"),
        (pd.Timestamp("2023-12-01"), pd.Timestamp("2024-01-15")),
    ],
)
def test_exams_run_in_time_order(first, second):
    assert long_to_wide(results(first, second))[0].iloc[0, [1, 3]].tolist() == [60, 70]


@pytest.mark.parametrize("exams", [("spring", "autumn"), ("02/01/2024", "01/02/2024")])
def test_an_order_is_never_guessed(exams):
    table = results(*exams)
    with pytest.raises(InputError, match="give order="):
        long_to_wide(table)
    given = long_to_wide(table, order=exams)[0]
    assert given.iloc[0, [1, 3]].tolist() == [60, 70]
    table["exam"] = pd.Categorical(table["exam"], exams, ordered=True)
    pd.testing.assert_frame_equal(long_to_wide(table)[0], given)


def test_order_can_leave_out_the_exam_to_forecast():
    assert long_to_wide(results(), order=[1])[1] == [["art_1", "maths_1"]]


def test_histories_can_end_together():
    maths = results().query("subject == 'maths'").assign(course="A")
    wide, history = long_to_wide(maths, ["course", "student"], subject=None, align="latest")
    assert history == [["score_1"], ["score_2"]]
    np.testing.assert_array_equal(wide.loc["A"], [[60, 70], [NAN, 40]])


def test_a_resit_needs_a_rule():
    table = pd.concat([results(), results().tail(1).assign(score=45)])
    with pytest.raises(InputError, match=r"1 row.*'008'.*repeats="):
        long_to_wide(table)
    assert long_to_wide(table, repeats="max")[0].loc["008", "maths_1"] == 45


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"exam": "date"}, "no exam column 'date'"),
        ({}, {"order": [1, 3]}, "order names .*3"),
        ({"student": None}, {}, "'student' has 4 missing values"),
        ({"score": "absent"}, {}, "'score' is not numeric"),
        ({"score": NAN}, {}, "'score' is empty"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(InputError, match=message):
        long_to_wide(results().assign(**change), **options)
