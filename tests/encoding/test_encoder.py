import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from edutree import InputError
from edutree.encoding import Encoder, Schema, encode_classes, encode_numbers, row_weights
from edutree.encoding.columns import MISSING, UNSEEN, Column
from edutree.encoding.targets import in_declared_order

CELLS = {
    "mark": [1.5, None, 3.0, 4.0] * 10,
    "campus": ["east", "west", None, "south"] * 10,
    "boarder": [True, False, None, True] * 10,
    "joined": [dt.date(2024, 9, 1), None, dt.date(2025, 9, 1), dt.date(1970, 1, 3)] * 10,
    "late": [dt.timedelta(days=2), None, dt.timedelta(hours=12), dt.timedelta(0)] * 10,
}


def test_each_kind_of_column_becomes_numbers():
    encoder = Encoder.of(pd.DataFrame(CELLS))
    kinds = [column.kind for column in encoder.schema.columns]
    assert kinds == ["number", "category", "boolean", "date", "number"]
    matrix = encoder.transform(pd.DataFrame(CELLS))
    assert_array_equal(matrix[3], [4, 0, 1, 0, 0, 1, 2, 2, 0])
    assert_array_equal(encoder.sources, [0, 1, 1, 1, 1, 2, 3, 3, 4])


@pytest.mark.parametrize("rows", [1, 2, 4, 40])
@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda cells: pd.DataFrame(cells).convert_dtypes(),
        lambda cells: pd.DataFrame(cells).convert_dtypes(dtype_backend="pyarrow"),
        lambda cells: pd.DataFrame(cells, dtype=object),
        lambda cells: [list(row) for row in zip(*cells.values(), strict=True)],
    ],
)
def test_every_container_gives_the_same_matrix(make, rows):
    expected = Encoder.of(pd.DataFrame(CELLS)).transform(pd.DataFrame(CELLS))[:rows]
    assert_array_equal(Encoder.of(make(CELLS)).transform(make(CELLS)[:rows]), expected)


def test_thousands_of_categories_stay_narrow_and_single_values_are_forgotten():
    frame = pd.DataFrame({"school": [f"s{n % 3000}" for n in range(9000)] + ["only once"]})
    encoder = Encoder.of(frame)
    assert encoder.transform(frame).shape[1] == 33
    assert "only once" not in encoder.schema.columns[0].categories


def test_categories_match_by_value_and_unseen_ones_match_nothing():
    encoder = Encoder.of(pd.DataFrame({"set": pd.Categorical([1, 2, 3])}))
    new = pd.DataFrame({"set": [3.0, 9.0, np.nan]})
    assert_array_equal(encoder.transform(new), [[0, 0, 1], [0, 0, 0], [0, 0, 0]])


def test_an_ordered_category_also_gives_its_rank():
    bands = pd.Categorical(["high", "low", "middle"], ["low", "middle", "high"], ordered=True)
    frame = pd.DataFrame({"band": bands})
    assert_array_equal(Encoder.of(frame).transform(frame)[:, -1], [2, 0, 1])


@pytest.mark.parametrize(("rows", "count", "threads_each"), [(1000, 4, 2), (8192, 32, 1)])
def test_batches_join_up_to_the_whole(rows, count, threads_each):
    frame = pd.DataFrame(CELLS).sample(rows, replace=True, random_state=0)
    encoder = Encoder.of(frame)
    batches, threads = zip(*encoder.map_batches(lambda *given: given, frame, 10**6, 2), strict=True)
    assert threads == (threads_each,) * count
    assert_array_equal(np.concatenate(batches), encoder.transform(frame))


@pytest.mark.parametrize("dtype", ["string[pyarrow]", pd.ArrowDtype(pa.string())])
def test_text_held_by_arrow_is_read_as_python_s_is(dtype):
    known = ["", "a", "a\0", "é", "学生", *("x" * length for length in (14, 15, 16, 17, 40))]
    cells = [*known, None, "b", "x" * 18, "x" * 14 + "y", "x" * 39 + "y"] * 3 + ["a"]
    column = Column("text", "category", (*known, "\ud800"))
    chunked = pd.concat([pd.Series(cells, dtype=dtype)] * 2)
    for part in (chunked, chunked.iloc[3:40], chunked[chunked.isna()].repeat(4)):
        assert_array_equal(column.read(part), column.read(part.astype(object)))
    assert column.read(chunked)[:12].tolist() == [*range(10), MISSING, UNSEEN]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (pd.DataFrame({"a": [1]}), "lacks: 'b'"),
        (pd.DataFrame({"a": [1], "b": [np.inf]}), "'b' holds infinity"),
        (pd.DataFrame({"a": [1e300], "b": [1]}), "'a' holds infinity"),
        (pd.DataFrame({"a": ["absent"], "b": [1]}), "'a' held numbers.*absent"),
        (pd.DataFrame([[1, 2, 3]], columns=list("abb")), "named 'b'"),
        (np.ones((2, 3)), "3 features.*expecting 2"),
        ([[1, 2], [3]], "differ in length"),
    ],
)
def test_bad_tables_are_refused_by_name(new, message):
    with pytest.raises(InputError, match=message):
        Encoder.of(pd.DataFrame({"a": [1, 2], "b": [3, 4]})).transform(new)


@pytest.mark.parametrize(
    ("encode", "y", "message"),
    [
        (encode_classes, ["a", "a"], "only one class"),
        (encode_classes, ["a", np.nan], "missing"),
        (encode_classes, [0.5, 1.0], "continuous"),
        (encode_classes, ["a", 1], "mixes"),
        (encode_numbers, ["a", "b"], "not all numbers"),
        (encode_numbers, [1, np.inf], "infinity"),
        (encode_numbers, [1, 2, 3], "each of the 2 rows"),
    ],
)
def test_bad_outcomes_are_refused(encode, y, message):
    with pytest.raises(InputError, match=message):
        encode(y, 2)


def test_balanced_weights_give_each_class_the_same_total():
    classes, codes = encode_classes(list("aaab"), 4)
    weights = row_weights([1, 1, 2, 1], 4, class_weight="balanced", classes=classes, codes=codes)
    assert_array_equal(np.bincount(codes, weights), [2.5, 2.5])


@pytest.mark.parametrize("categorical", ["course", ["course"], [1], [-1], [False, True]])
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_codes_named_as_categorical_are_categories(make, categorical):
    table = make({"mark": [1.5, 2, 3, 4.0], "course": [9853, 9238, 33, 9853]})
    encoder, matrix = Encoder.learn(table, categorical)
    assert encoder.feature_names == ["mark", "course=9853", "course=33", "course=9238"]
    assert_array_equal(matrix[:, 1:], np.eye(3)[[0, 2, 1, 0]])
    assert_array_equal(encoder.transform(np.array([[1.0, 33], [1, 34]]))[:, 2], [1, 0])
    assert Schema.learn(table, categorical=categorical)[0] == encoder.schema


def test_an_array_has_categorical_columns_by_position():
    encoder, matrix = Encoder.learn(np.array([[1, 5], [2, 6], [np.nan, 7], [3, 8]]), [0])
    assert encoder.feature_names == ["x0=1", "x0=2", "x0=3", "x0 (missing)", "x1"]
    assert_array_equal(matrix[2], [0, 0, 0, 1, 7])


@pytest.mark.parametrize(
    ("categorical", "message"), [("corse", "closest is 'course'"), ([2], "0 to 1"), ([True], "1 b")]
)
def test_unknown_categorical_columns_are_refused(categorical, message):
    with pytest.raises(InputError, match=message):
        Encoder.of(pd.DataFrame({"mark": [1], "course": [2]}), categorical)


@pytest.mark.parametrize(
    "values",
    [
        20_240_001 + np.arange(1000),
        1_700_000_000.0 + np.arange(1000),
        np.array([-1, 10_000_001, 10_000_002, 99_000_001, 99_000_002, 9e11 + 1, 9e11 + 2, np.nan]),
        1 + np.arange(50) * 1e-9,
        pd.date_range("2025-06-01", periods=100, freq="s"),
    ],
)
def test_numbers_that_single_precision_would_merge_stay_apart(values):
    frame = pd.DataFrame({"a": values})
    encoder, matrix = Encoder.learn(frame)
    assert (np.diff(matrix[frame["a"].notna(), 0]) > 0).all()
    assert_array_equal(encoder.transform(frame[3:5]), matrix[3:5])


def test_ordinary_numbers_are_not_shifted():
    incomes = np.random.default_rng(0).lognormal(8, 4, size=(5000, 3))
    encoder, matrix = Encoder.learn(incomes)
    assert not encoder.shifts
    assert_array_equal(matrix, incomes.astype(np.float32))


@pytest.mark.parametrize("rows", [4, 40])
def test_a_string_view_column_is_text(rows):
    texts = pa.table({"campus": pa.array(CELLS["campus"][:rows], pa.string_view())})
    frame, plain = texts.to_pandas(types_mapper=pd.ArrowDtype), pd.DataFrame(CELLS)[["campus"]]
    assert_array_equal(Encoder.of(frame).transform(frame), Encoder.learn(plain)[1][:rows])


@pytest.mark.parametrize(
    "make",
    [
        lambda labels, order: pd.Categorical(labels, order, ordered=True),
        lambda labels, order: pl.Series(labels, dtype=pl.Enum(order)),
    ],
)
def test_classes_can_keep_their_declared_order(make):
    y = make(["high", "low", "middle", "low"], ["none", "low", "middle", "high"])
    classes, codes = in_declared_order(y, *encode_classes(y, 4))
    assert (classes.tolist(), codes.tolist()) == (["low", "middle", "high"], [2, 0, 1, 0])
