import numpy as np
import pandas as pd
import pytest

from edutree import InputError, jobs
from edutree.checks.preparation import prepare

ROWS = 300


@pytest.mark.parametrize(
    ("values", "code"),
    [(range(40, 101), -99), (range(1, 6), 99), (range(1, 6), 9), (range(20, 0, -1), 999)],
)
def test_codes_for_a_missing_value_are_cleared(table, values, code):
    table["x"] = np.resize(values, ROWS)
    table.loc[[2, 17, 40], "x"] = code
    prepared = prepare(table, "result")
    assert np.flatnonzero(prepared.X["x"].isna()).tolist() == [2, 17, 40]
    assert "data rows 3, 18 and 41" in prepared.findings[0].text
    assert prepared.cleaning.apply(table)[0]["x"].isna().sum() == 3
    for options in ({"keep": "x"}, {"missing": "none"}):
        assert prepare(table, "result", **options).X["x"].notna().all()


@pytest.mark.parametrize(
    "values", [range(40, 100), range(-1, 2), range(10), [77] + [*range(30, 0, -1)] * 10]
)
def test_real_values_that_look_like_codes_stay(table, values):
    assert prepare(table.assign(x=np.resize(values, ROWS)), "result").X["x"].notna().all()


def test_declared_codes(table):
    table["x"] = np.resize(["1", "2.5", "abs", "0"], ROWS)
    table.loc[0, "hours"] = 0
    X = prepare(table, "result", missing=["abs", "x=0"]).X
    assert X["x"][:4].tolist() == pytest.approx([1, 2.5, np.nan, np.nan], nan_ok=True)
    assert X["hours"].notna().all()


@pytest.mark.parametrize("wild", [99_999, 750, -400])
def test_a_wild_target_is_named_and_left_out(table, wild):
    table.loc[6, "mark"] = wild
    prepared = prepare(table, "mark")
    assert 6 not in prepared.rows
    assert len(prepared.rows) == ROWS - 1
    assert "data row 7" in prepared.findings[0].text


def test_codes_are_categories_and_amounts_are_not(table, rng):
    table["Course"] = rng.choice([33, 171, 9238, 9853], ROWS)
    table["Marital status"] = rng.choice([1, 2, 3], ROWS)
    table["credits"] = rng.choice([30, 45, 60, 75, 120], ROWS, p=[0.3, 0.02, 0.4, 0.02, 0.26])
    table["days in school"] = rng.integers(5, size=ROWS)
    X = prepare(table, "result").X
    assert list(X.select_dtypes("category")) == ["Course", "Marital status"]
    assert prepare(table, "result", keep="Course").X["Course"].dtype.kind == "i"


@pytest.mark.parametrize("as_given", [pd.Series, lambda dates: dates.dt.strftime("%d/%m/%Y %H:%M")])
def test_the_same_students_a_year_later_get_the_same_predictions(table, rng, as_given):
    late = rng.normal(0, 3, ROWS) + 8 * (table["result"] == "fail")
    dates = pd.Timestamp("2023-12-28") + pd.to_timedelta((late * 24).round(), "h")
    past, new = (table.assign(handed_in=as_given(dates + pd.DateOffset(years=n))) for n in (0, 1))
    study = jobs.fit(past, "result", model="random-forest")
    assert "handed_in" in study.predictors
    pd.testing.assert_frame_equal(study.predict(past), study.predict(new))


def test_only_the_chosen_columns_are_predictors(table):
    table["student_id"], table["sex"] = range(ROWS), np.resize([*"FM"], ROWS)
    table["year"] = np.repeat([2023, 2024], ROWS / 2)
    prepared = prepare(table, "result", columns=["hours"])
    assert list(prepared.X) == ["hours"]
    assert (prepared.id, prepared.audit, prepared.cohort) == ("student_id", ["sex"], "year")


def test_the_last_day_of_all_stands_for_no_date(table):
    left = (table["result"] == "fail") & (np.arange(ROWS) % 2 == 0)
    dates = np.where(left, "2024-03-01", "9999-12-31").astype("datetime64[s]")
    assert "left" not in prepare(table.assign(left=dates), "result").X
    dates = prepare(table.assign(left=dates), "hours").X["left"]
    assert dates.notna().tolist() == left.tolist()


def test_a_name_that_a_file_repeats_is_not_guessed(table):
    with pytest.raises(InputError, match="could be any of 'Comment_1' and 'Comment_2'"):
        prepare(table.assign(Comment_1="a", Comment_2="b"), "result", drop="Comment")
