import datetime as dt
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import Ridge

from edutree import InputError, load, save


@pytest.fixture
def round_trip(box, tmp_path):
    def run(value):
        save(box(value), tmp_path / "model.edutree")
        return load(tmp_path / "model.edutree").content

    return run


VALUES = [
    *(None, True, 2**80, 0.1, -0.0, float("nan"), float("-inf"), '数学 a"b', "\ud800", b"\x00\xff"),
    *(
        (1, ("a", None)),
        [[], ()],
        {3},
        {"array": 1},
        {3: "a", (1, 2): [0.5], None: 1},
    ),
    *(np.float32(0.1), np.float64("nan"), np.uint64(2**64 - 1), np.True_, np.str_("é")),
    *(np.datetime64("2020-01-02T03", "ns"), np.datetime64("NaT", "s"), np.timedelta64(3, "D")),
    *(Decimal("1.50"), UUID(int=7), dt.date(2020, 1, 2), dt.time(3, 4), dt.timedelta(1, 2, 3)),
    *(dt.datetime(2020, 1, 2, tzinfo=dt.UTC), pd.Timestamp("2020-07-01", tz="Europe/Zurich")),
    *(pd.Timedelta(5), pd.Period("2020Q3"), pd.Period("2020-01-08", "W"), pd.Interval(0, 9.5)),
    *(pd.NA, pd.NaT),
]


@pytest.mark.parametrize("value", VALUES, ids=ascii)
def test_values_keep_their_type(round_trip, value):
    loaded = round_trip(value)
    assert type(loaded) is type(value)
    assert repr(loaded) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(12, dtype=np.int32).reshape(3, 4).T,
        np.arange(5000)[::-2],
        np.array(3.5),
        np.empty((0, 3), np.float32),
        np.array(["低", "high"]),
        np.array(["2020-01-02", "NaT"], "M8[s]"),
        np.array([["a", 1], [None, 2.5]], object),
        np.fromiter([("a", 1), ("b", 2)], object),
    ],
    ids=lambda array: f"{array.dtype}{array.shape}",
)
def test_arrays(round_trip, array):
    loaded = round_trip(array)
    np.testing.assert_array_equal(loaded, array, strict=True)
    assert loaded.flags.c_contiguous and loaded.flags.writeable


def test_frames(round_trip):
    frame = pd.DataFrame(
        {
            "text": ["a", None],
            3: [0.5, np.nan],
            "whole": pd.array([1, None], "Int64"),
            "band": pd.cut([1, 7], [0, 5, 10]),
            "when": pd.to_datetime(["2020-01-01", None]).tz_localize("UTC"),
            "mixed": [(1, 2), "x"],
            "items": pd.arrays.ArrowExtensionArray(pa.array([["a"], []])),
        }
    )
    two_levels = frame.set_axis(pd.MultiIndex.from_tuples([("a", 1), ("a", 1)], names=["x", None]))
    for table in (frame, two_levels, pd.DataFrame(), frame[["text", "text"]].iloc[:0]):
        pd.testing.assert_frame_equal(round_trip(table), table)
    pd.testing.assert_series_equal(round_trip(two_levels["band"]), two_levels["band"])


def test_a_range_is_stored_as_a_list(round_trip):
    assert round_trip(range(2, 5)) == [2, 3, 4]


def test_a_used_generator_is_stored_as_none(round_trip):
    assert round_trip([np.random.RandomState(0), np.random.default_rng(0)]) == [None, None]


def test_a_foreign_estimator_is_refused_by_name_and_place(box, tmp_path):
    with pytest.raises(InputError, match=r"Box\.content\.members holds a sklearn.*Ridge.*pickle"):
        save(box({"members": [Ridge()]}), tmp_path / "model.edutree")
    assert not list(tmp_path.iterdir())
