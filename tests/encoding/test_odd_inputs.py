from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from edutree import InputError, MultiGrainedScanner, RandomForestClassifier, RandomForestRegressor
from edutree.encoding import Encoder, row_weights
from edutree.splits import group_codes

pytestmark = pytest.mark.filterwarnings("error")
Y = np.arange(40) % 2
X = np.column_stack([Y, np.arange(40) // 2])


def forest(**parameters):
    return RandomForestClassifier(10, max_features=None, random_state=0, **parameters)


def one_column(values, dtype=None):
    return pd.DataFrame({"a": pd.Series(values, dtype=dtype)})


@pytest.mark.parametrize("gap", [None, np.nan])
def test_text_that_was_all_gaps_at_fitting_may_appear_later(gap):
    encoder = Encoder.of(one_column([gap] * 3, object))
    assert encoder.transform(one_column(["asthma", None])).tolist() == [[0], [1]]


@pytest.mark.parametrize("cells", [[Decimal("1.5"), 2.0, None], [1.5, 2, pd.NaT]])
def test_numbers_of_mixed_types_are_numbers(cells):
    frame = one_column(cells, object)
    assert_array_equal(Encoder.of(frame).transform(frame)[:, 0], [1.5, 2, np.nan])


def test_numbers_in_an_array_of_text_are_numbers():
    cells = np.array([[71.5, "01"], ["", "x"]])
    assert_array_equal(forest().fit(cells, Y[:2]).encoder_.transform(cells[:1]), [[71.5, 0]])


@pytest.mark.parametrize("names", [[2023, 2024], [1, 0], [("mark", 1), ("mark", 2)]])
def test_columns_are_matched_by_names_that_are_not_text(names):
    frame = pd.DataFrame(X, columns=pd.Index(names))
    model = forest().fit(frame, Y)
    assert_array_equal(model.predict(frame.iloc[:, ::-1]), Y)
    assert_array_equal(model.predict(X), Y)


@pytest.mark.parametrize("rows", [2, 40])
def test_dates_and_numbers_do_not_pass_for_each_other(rows):
    dates, years = one_column([pd.Timestamp("2024-09-01")] * rows), one_column([2024] * rows)
    for fitted, given in [(dates, years), (years, dates)]:
        encoder = Encoder.of(fitted)
        with pytest.raises(InputError, match="'a' held"):
            encoder.transform(given)
        assert np.isnan(encoder.transform(given.mask(given.notna()))).all()


@pytest.mark.parametrize(
    ("table", "remedy"),
    [
        (pl.DataFrame({"a": pl.Series(["x", 1], dtype=pl.Object)}), "cast it"),
        (pl.DataFrame({"a": pl.Series([1, 2], dtype=pl.Int128)}), "cast it"),
        (pl.LazyFrame({"a": [1, 2]}), "collect"),
        ({"a": [1, 2]}, "DataFrame"),
    ],
)
def test_tables_that_cannot_be_read_name_the_remedy(table, remedy):
    with pytest.raises(InputError, match=remedy):
        Encoder.of(table)


def test_bands_from_cut_are_scored():
    bands = pd.cut(pd.Series(Y), 2)
    model = forest(oob_score=True).set_params(n_estimators=40).fit(X, bands)
    assert model.oob_score_ == model.score(X, bands) == 1


@pytest.mark.parametrize(
    "y", [np.ma.array(Y, mask=Y), [[1], [1, 2]] * 20, pd.Series([[1], [2]] * 20)]
)
def test_masked_or_compound_outcomes_are_refused(y):
    for model in (forest(), RandomForestRegressor(2)):
        with pytest.raises(InputError, match=r"^y "):
            model.fit(X, y)


def test_durations_are_not_regressed_in_an_unknown_unit():
    with pytest.raises(InputError, match="such as days"):
        RandomForestRegressor(2).fit(X, pd.to_timedelta(Y, unit="D"))


@pytest.mark.parametrize(
    ("weights", "by_class"), [([1e308] * 2, None), (None, {0: "a"}), (None, pd.Series([1, 2]))]
)
def test_unusable_weights_are_refused(weights, by_class):
    with pytest.raises(InputError, match="_weight"):
        row_weights(weights, 2, class_weight=by_class, classes=Y[:2], codes=Y[:2])


@pytest.mark.parametrize(
    "groups",
    [
        ["a", "b", "a", np.nan, np.nan],
        pd.Series([2**60, 2**60 + 1, 2**60, None, None], dtype="Int64"),
        pl.Series([2**60, 2**60 + 1, 2**60, None, None]),
        [("east", 1), ("east", 2), ("east", 1), ("west", 1), ("west", 2)],
    ],
)
def test_groups_stay_apart(groups):
    assert group_codes(groups, 5).tolist() == [0, 1, 0, 2, 3]


def test_a_scanner_takes_decimal_marks_as_numbers():
    marks = [Decimal(n) / 4 for n in range(40)]
    assert MultiGrainedScanner(2, n_estimators=2).fit_transform(X, marks).shape == (40, 2)


@pytest.mark.parametrize(("windows", "sizes"), [((2, 3), [(2, 3)]), ([2, 3, 2], [(2, 2), (3, 3)])])
def test_a_pair_is_one_window_on_an_image(windows, sizes):
    scanner = MultiGrainedScanner(windows, shape=(3, 4), n_estimators=2).fit(np.tile(X, 6), Y)
    assert [size for size, _, _ in scanner.windows_] == sizes


@pytest.mark.parametrize("day", ["2024-12-31", "31/12/2024"])
def test_among_dates_as_text_a_blank_is_missing_and_other_text_is_named(day):
    encoder, matrix = Encoder.learn(one_column([" ", day, "NaT", None]))
    assert encoder.schema.columns[0].kind == "date"
    assert np.isnan(matrix[:, 0]).tolist() == [True, False, True, True]
    with pytest.raises(InputError, match=rf"\('unknown' is not a date written like {day}\)"):
        encoder.transform(one_column([day, "unknown"]))
