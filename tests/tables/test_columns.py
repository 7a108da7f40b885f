"""What a column's values are taken to mean."""

from math import inf, nan

import numpy as np
import pandas as pd
import pytest

from edutree import InputError

MARKS = [f"{n}.5" for n in range(40, 60)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["12", "12.0", "+3", "1.5e1"], [12, 12, 3, 15]),
        (["1e-05", ".5", "inf"], [1e-05, 0.5, inf]),
        (["1,234.5", "2,000", "1,20,000"], [1234.5, 2000, 120000]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1\xa0234,5", "2'000"], [1234.5, 2000]),
        (["69,5", "70.25"], [69.5, 70.25]),
        (["−2.5", "６９．５"], [-2.5, 69.5]),
        (["87.2%", "90 %", "85"], [87.2, 90, 85]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["85分", "90分"], [85, 90]),
        (["08,5", "12", "05"], [8.5, 12, 5]),
        (["3", "Absent", "ABS", "缺考", "#DIV/0!", ""], [3, nan, nan, nan, nan, nan]),
        ([*MARKS, "on leave"], [*map(float, MARKS), nan]),
        (["12 / 20", "7.5 / 20", "-- / 20"], [12, 7.5, nan]),
        (["74*", "‡", "80 (late)"], [74, nan, 80]),
        (["EX", "Needs Grading(8.00)", "7"], [nan, nan, 7]),
        ([*map(str, range(11)), "frei"], [*range(11), nan]),
        ([*MARKS, *["à noter"] * 30], [*map(float, MARKS), *[nan] * 30]),
        (["1,5", "2,5", "3"] * 9, [1.5, 2.5, 3] * 9),
        (["NA", "", "?"], [nan, nan, nan]),
    ],
)
def test_numbers(column, values, expected):
    np.testing.assert_array_equal(column(values)[0], np.array(expected), strict=True)


@pytest.mark.parametrize(
    "values",
    [
        ["007", "101", "2000"],
        ["110101200001011234", "11010120000101123X", "110101200001011235"],
        [*map(str, range(2023001, 2023030)), "T0012"],
        ["1", "2", "3", "more"] * 5,
        ["1.10", "1.1", "intro", "end", "other"],
        ["2014J", "2014J"],
        ["9E1", "9E2"],
        ["None", "unknown", "absent", "present"],
        ["2007/08", "2008/09"],
        ["0-10%", "10-20"],
        ["yes", "no"],
        ["1,2,4", "1,2", "3"],
        ["1,2", "1,10", "3"],
        ["1,2", "2,4", "3"] * 5,
        ["7d", "7h"],
    ],
)
def test_labels_stay_as_written(column, values):
    assert column(values)[0].tolist() == values


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["56", "1,234"], "line 3 has '1,234' in column 'x', which could be 1.234 or 1234"),
        ([*MARKS, "6o.5"], "line 22 has '6o.5'"),
        ([*MARKS, "<5"], "line 22 has '<5'"),
        (["80%", "0.85"], "line 2 has '80%'.*0.85"),
        (["$5", "€6"], "line 3 has '€6'"),
        (["01/01/2024", "01/02/2024"], "line 3 has '01/02/2024'.*`day_first=True`"),
        (["31/01/2024", "01/31/2024"], "line 3 has '01/31/2024'"),
        (["2024-01-31"] * 9 + ["2024-02-31"], "line 11 has '2024-02-31'"),
    ],
)
def test_doubt_is_named_with_its_line(column, values, cause):
    with pytest.raises(InputError, match=cause):
        column(values)


def test_what_settles_a_decimal_mark(read, column):
    assert read("a;b\n1.234;69,5\n56;70")["a"].tolist() == [1234, 56]
    assert read("a;b\n1,234;69,5\n56;70")["a"].tolist() == [1.234, 56]
    assert read('a,b\n"1,234",69.5\n56,70')["a"].tolist() == [1234, 56]
    assert column(["1.234", "56"], ",")[0].tolist() == [1.234, 56]
    assert column(["1.234", "56"], ";", decimal=",")[0].tolist() == [1234, 56]
    with pytest.raises(InputError, match="`decimal="):
        column(["1.234", "56"], ";")


@pytest.mark.parametrize(
    "text",
    ["2024/01/31 1:00:00 AM GMT+1", "Wednesday, 31 January 2024, 12:00 AM", "31 janvier 2024 00:00",
     "2024-01-30 16:00:00 -0800", "2024/1/31 上午12:00:00",
     "2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24",
     "31st January 2024", "Jan 31, 2024", "2024年1月31日", "1/31/2024 12:00 AM",
     "2024-01-31T01:00:00+01:00"],
)  # fmt: skip
def test_dates(column, text):
    assert column([text, "n/a", "0000-00-00"])[0].tolist() == [
        pd.Timestamp("2024-01-31"),
        pd.NaT,
        pd.NaT,
    ]


def test_what_settles_the_order_of_a_date(read, column):
    assert column(["01/02/2024", "13/02/2024"])[0][0].month == 2
    assert column(["01/02/2024"], day_first=False)[0][0].month == 1
    assert read("a,b\n01/02/2024,01/13/2024\n")["a"][0].month == 1


@pytest.mark.parametrize(
    "text",
    ["26:03:04", "1 day 2 hours 3 mins 4 secs", "1 j 2 h 3 min 4 s", "P1DT2H3M4S", "1.02:03:04",
     "1 days 02:03:04", "1天2小时3分4秒"],
)  # fmt: skip
def test_lengths_of_time(column, text):
    values, notes = column([text, "-"])
    assert values.tolist() == [pd.Timedelta(hours=26, minutes=3, seconds=4), pd.NaT]
    assert "lengths of time" in notes


@pytest.mark.parametrize(
    ("values", "remedy", "expected"),
    [
        (["1,2", "1,10"], {"decimal": ","}, 1.2),
        (["1,2", "2,4"], {"types": {"x": "category"}}, "1,2"),
    ],
)
def test_choices_or_decimals_get_a_remedy_that_works(column, values, remedy, expected):
    assert f"`{next(iter(remedy))}=" in column(values)[1]
    assert column(values, **remedy)[0][0] == expected


@pytest.mark.parametrize("marker", ["NaN", "NA", "absent"])
def test_a_marker_far_below_the_first_lines_is_noted(column, marker):
    values, notes = column([*MARKS * 15, marker], ",")
    assert values.isna().sum() == 1 and f"1 {marker!r}" in notes


def test_booleans(column):
    assert column(["TRUE", "false"])[0].dtype == bool
    assert column(["True", "", "False"])[0].tolist() == [True, pd.NA, False]


def test_missing_values_in_text_are_noted(column):
    values, notes = column(["a", "?", "None", "?"])
    assert values.isna().tolist() == [False, True, False, True]
    assert "2 '?' in 'x' were taken as missing values" in notes


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("text", ["1.50", "NA", "007"], ["1.50", "NA", "007"]),
        ("category", ["1", "2.0", "2.50"], ["1", "2", "2.50"]),
        ("number", ["05", "12"], [5, 12]),
        ("boolean", ["Yes", "0", "1.0"], [True, False, True]),
        ("date", ["45322"], [pd.Timestamp("2024-01-31")]),
    ],
)
def test_given_types(column, kind, values, expected):
    assert column(values, types={"x": kind, "absent": "number"})[0].tolist() == expected


@pytest.mark.parametrize("kind", ["number", "boolean", "date", "category", "text"])
def test_a_given_type_may_be_empty_but_not_wrong(column, kind):
    assert column(["", ""], types={"x": kind})[0].isna().all()
    if kind not in ("category", "text"):
        with pytest.raises(InputError, match="line 2 has 'high'"):
            column(["high", "low"], types={"x": kind})


def test_unused_columns_cannot_get_in_the_way(read):
    types = {"maths_mark": "number"}
    frame = read("Maths Mark,born\n70,01/02/2010\n", types=types, other_columns="text")
    assert frame.to_dict("records") == [{"maths_mark": 70, "born": "01/02/2010"}]


def test_the_frame_can_be_changed(read):
    frame = read("a,b,c\n1.5,2,x\n")
    frame.loc[0] = [2.5, 3, "y"]
    assert frame.iloc[0].tolist() == [2.5, 3, "y"]
