"""Parquet, SPSS, Stata and SAS, whose columns state their types."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from edutree import InputError, read_table


@pytest.fixture
def parquet(tmp_path):
    def run(columns, types=None, **settings):
        pq.write_table(pa.table(columns), tmp_path / "t.parquet", **settings)
        return read_table(tmp_path / "t.parquet", types=types)

    return run


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (110101200801011234, None, "110101200801011234"),
        (Decimal("110101200801011234"), None, "110101200801011234"),
        (Decimal("2.70"), None, 2.7),
        (2.7, pa.float32(), 2.7),
        (timedelta(hours=26), pa.duration("s"), pd.Timedelta(hours=26)),
        (date(2010, 2, 1), None, pd.Timestamp("2010-02-01")),
        (True, None, True),
        (" a", pa.string_view(), "a"),
        ("a", pa.dictionary(pa.int8(), pa.string()), "a"),
        (UUID(int=2**127).bytes, pa.uuid(), "80000000-0000-0000-0000-000000000000"),
    ],
)
def test_parquet_values_beside_a_null(parquet, value, kind, expected):
    values = parquet({"x": pa.array([value, None], kind)})["x"]
    assert values[0] == expected and pd.isna(values[1])


def test_parquet_takes_given_types(parquet):
    frame = parquet({"id": [101.0, None], "code": [1, None]}, {"id": "text", "code": "category"})
    assert frame.iloc[0].tolist() == ["101", "1"]


def test_a_warehouses_last_day_stays_in_9999(parquet):
    frame = parquet({"left": [datetime(9999, 12, 31)]}, use_deprecated_int96_timestamps=True)
    assert frame["left"][0].year == 9999


def test_times_in_a_zone_become_utc(parquet):
    frame = parquet({"sent": pa.array([0], pa.timestamp("s", "Asia/Shanghai"))})
    assert frame["sent"][0] == pd.Timestamp("1970-01-01")
    assert "'sent' were converted to UTC" in frame.attrs["notes"][0]


def test_nested_values_are_left_out_unless_they_are_needed(parquet):
    frame = parquet({"id": ["a"], "marks": [[1, 2]]})
    assert list(frame) == ["id"] and "Left out 'marks'" in frame.attrs["notes"][0]
    with pytest.raises(InputError, match="'marks' holds list"):
        parquet({"marks": [[1, 2]]}, {"marks": "number"})


@pytest.mark.parametrize("index", [pd.RangeIndex(101, 103), pd.Index(["a7", "b8"])])
def test_an_id_in_pandas_index_is_a_column(tmp_path, index):
    pd.DataFrame({"mark": [5, 6]}, index.rename("id")).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet")["id"].tolist() == list(index)


def test_spss_labels_and_missing_codes(tmp_path):
    frame = pd.DataFrame({"track": [1, 2, 9], "scale": [1, 3, 5], "reading": [54.5, -99, -97]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        variable_value_labels={
            "track": {1: "académique", 2: "vocational", 9: "refused"},
            "scale": {1: "never", 5: "always"},
        },
        missing_ranges={"track": [9], "reading": [{"lo": -99, "hi": -90}]},
    )
    frame = read_table(tmp_path / "t.sav")
    assert frame.fillna({"track": "", "reading": 0}).to_dict("list") == {
        "track": ["académique", "vocational", ""],
        "scale": [1, 3, 5],
        "reading": [54.5, 0, 0],
    }
    assert "1 'refused' in 'track'" in " ".join(frame.attrs["notes"])


def test_stata_labels_and_missing_letters(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"track": [1, 2, 1], "reading": [54.5, "a", 60.0]}),
        tmp_path / "t.dta",
        variable_value_labels={"track": {1: "academic", 2: "vocational"}},
        missing_user_values={"reading": ["a"]},
    )
    frame = read_table(tmp_path / "t.dta")
    assert frame["track"].tolist() == ["academic", "vocational", "academic"]
    assert frame["reading"].fillna(0).tolist() == [54.5, 0, 60]


@pytest.mark.parametrize("kind", ["sav", "por", "dta", "xport"])
def test_statistical_files_are_known_by_their_content(tmp_path, kind):
    frame = pd.DataFrame({"ID": ["007", "008"], "BORN": [date(2010, 2, 1), None], "N": [1.0, 2.0]})
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "t")
    assert read_table(tmp_path / "t").iloc[0].tolist() == ["007", pd.Timestamp("2010-02-01"), 1]
    (tmp_path / "cut").write_bytes((tmp_path / "t").read_bytes()[:150])
    with pytest.raises(InputError, match="cannot be read as a file from"):
        read_table(tmp_path / "cut")
