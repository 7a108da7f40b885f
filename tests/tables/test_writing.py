import csv
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from edutree import InputError, read_table, write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"]
HARMLESS = ["-1", "007", "https://example.org", "{=1}", "<r><t>a</r>", 'a,"b"\nc', "a\r=1", "数学"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".CSV"])
def test_what_is_written_reads_back(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "学号": ["007", "008", "120"],
            "p": [0.125, np.nan, -1e-7],
            "rank": [1, 2, 3],
            "review": [True, False, True],
            "born": np.array(["2010-02-01", "NaT", "2011-01-01"], "M8[us]"),
            "reason": ['missed = 2, "often"', None, "é"],
        },
        index=[7, 7, 1],
    )
    write_table(frame, tmp_path / f"out{suffix}")
    pd.testing.assert_frame_equal(
        read_table(tmp_path / f"out{suffix}"), frame.reset_index(drop=True)
    )


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_csv_cells_cannot_run(tmp_path, dtype):
    write_table(
        pd.DataFrame({"=x": pd.Series(FORMULAS + HARMLESS, dtype=dtype)}), tmp_path / "t.csv"
    )
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == ["'" + text for text in ["=x", *FORMULAS]] + HARMLESS


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Series([1.0, -1e-7, 1e16, -np.inf, np.nan]), ["1", "-1e-7", "1e+16", "-inf", ""]),
        (pd.Series([0.1, -2e-9, None], dtype="float32"), ["0.1", "-2e-9", ""]),
        (pd.Series([-0.5, None], dtype="Float64"), ["-0.5", ""]),
        (pd.Series([-(2**62) - 1, None], dtype="Int64"), [str(-(2**62) - 1), ""]),
        (pd.Series([2**64 - 1], dtype="uint64"), [str(2**64 - 1)]),
        (pd.Series([True, None], dtype="boolean"), ["True", ""]),
        (pd.Series([-1e-7, 2, None], dtype="category"), ["-1e-7", "2", ""]),
        (pd.Series(["skipped", "é", None, "", "b"])[1:], ["é", "", "", "b"]),
        (pd.Series([None, None]), ["", ""]),
    ],
)
def test_csv_spelling(tmp_path, values, expected):
    write_table(pd.DataFrame({"x": values, "": 7}), tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["x,", *(f"{text},7" for text in expected)]


def test_what_a_workbook_cannot_hold_as_a_number_is_text(tmp_path):
    days = pd.to_datetime(["1850-01-02 00:00", "2024-03-01 09:30", None])
    frame = pd.DataFrame(
        {
            "x": [np.inf, 1.5, None],
            "day": days,
            "local": days.tz_localize("Etc/GMT-8"),
            "ok": pd.array([False, True, None]),
            "id": pd.array([10**17 + 1, 1, None]),
        }
    )
    write_table(frame, tmp_path / "t.xlsx")
    _, first, second = openpyxl.load_workbook(tmp_path / "t.xlsx").active.values
    assert first == ("inf", "1850-01-02", f"{days[0]}+08:00", False, "100000000000000001")
    assert second == (1.5, days[1], days[1], True, "1")


def test_whole_numbers_stay_whole_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({"id": [20240001]}), tmp_path / "t.xlsx")
    assert str(openpyxl.load_workbook(tmp_path / "t.xlsx").active["A2"].value) == "20240001"


def test_workbook_cells_stay_text(tmp_path):
    texts = [text for text in FORMULAS + HARMLESS if "\r" not in text]
    frame = pd.DataFrame({"=x": texts, "id": 110101200001011234, "p": 0.5})
    write_table(frame, tmp_path / "t.xlsx", formats={"p": "0%"}, notes=["=note"])
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    sheet = book["Results"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (t, "s") for t in ["=x", *texts]
    ]
    assert sheet["B2"].value == "110101200001011234"
    assert (sheet["C2"].value, sheet["C2"].number_format) == (0.5, "0%")
    assert sheet.freeze_panes == "A2"
    assert book["Notes"]["A1"].data_type == "s"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_an_empty_list_keeps_its_header(tmp_path, suffix):
    write_table(pd.DataFrame({"id": ["a"], "p": [0.5]}).iloc[:0], tmp_path / f"t{suffix}")
    with pytest.raises(InputError, match="no rows"):
        read_table(tmp_path / f"t{suffix}")


def test_further_sheets_get_names_that_excel_allows(tmp_path):
    frame = pd.DataFrame({"id": ["007"], "mark": [61.54]})
    names = ["9/A", "9-a", "History", "notes", "'", "x" * 40, "x" * 41]
    more = dict.fromkeys(names, frame)
    write_table(frame, tmp_path / "t.xlsx", more_sheets=more, decimals={"mark": 1}, model="m")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert book.sheetnames[1:6] == ["9-A", "9-a (2)", "History (2)", "notes (2)", "Sheet"]
    assert book.sheetnames[6:] == ["x" * 31, "x" * 27 + " (2)", "Notes"]
    for sheet in (0, "9-A"):
        assert read_table(tmp_path / "t.xlsx", sheet).iloc[0].tolist() == ["007", 61.5]


def test_a_workbook_is_laid_out_for_people(tmp_path):
    frame = pd.DataFrame({"name": ["Ann", "Bo"], "mark": [61.5, 70], "risk": [1 / 3, 0.5]})
    write_table(frame, tmp_path / "t.xlsx", decimals={"risk": 2}, model="m", source="new.csv")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    header, first, _ = book["Results"].rows
    for row in (header, first):
        assert [cell.alignment.horizontal for cell in row] == ["left", "right", "right"]
    assert [(c.value, c.number_format) for c in first[1:]] == [(61.5, "0.0"), (0.33, "0.00")]
    origin = [cell.value for cell in book["Notes"]["A"]]
    assert origin == [f"Date: {date.today()}", "Model: m", "Source file: new.csv"]


def test_a_row_is_as_tall_as_its_wrapped_text(tmp_path):
    write_table(pd.DataFrame({"reason": ["short", "word " * 20]}), tmp_path / "t.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "t.xlsx").active.row_dimensions
    assert (rows[2].height, rows[3].height) == (None, 45)


def test_parquet_takes_mixed_and_binned_columns(tmp_path):
    frame = pd.DataFrame({"mixed": [1, "a"], "band": pd.cut([1, 7], [0, 5, 10])})
    write_table(frame, tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").iloc[1].tolist() == ["a", "(5, 10]"]


def test_refusals_leave_nothing(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.tsv, \.xlsx"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.xls")
    with pytest.raises(InputError, match="40,000 characters"):
        write_table(pd.DataFrame({"a": ["x" * 40_000]}), tmp_path / "new" / "t.xlsx")
    assert not list(tmp_path.iterdir())
