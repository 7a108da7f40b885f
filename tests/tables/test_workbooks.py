from datetime import date, datetime

import pandas as pd
import pytest

from edutree import InputError, read_table

A = [["id", "Term 1"], ["007", 70], ["008", 71.5]]
B = [["Class B"], [], ["Term 1", "id"], ["absent", 120], ["1,5", 121]]


def test_cells_of_every_type(workbook):
    rows = [
        ["id", 2024, "born", "paid", "class"],
        [101, 70, date(2010, 2, 1), True, 9],
        [102, "71", datetime(2010, 3, 4, 5, 6), False, "9B"],
    ]
    assert read_table(workbook(Marks=rows), types={"id": "text"}).to_dict("list") == {
        "id": ["101", "102"],
        "2024": [70, 71],
        "born": [pd.Timestamp("2010-02-01"), pd.Timestamp("2010-03-04 05:06")],
        "paid": [True, False],
        "class": ["9", "9B"],
    }


def test_sheets_are_chosen_or_stacked(workbook):
    path = workbook(A=A, B=B, Empty=[])
    with pytest.raises(InputError, match="2 sheets with data: 'A', 'B'"):
        read_table(path)
    with pytest.raises(InputError, match=r"no sheet 'C'\. Its sheets are 'A', 'B', 'Empty'"):
        read_table(path, "C")
    assert list(read_table(path, "A")) == ["id", "Term 1"]
    for sheet in ("all", ["A", "B"]):
        assert read_table(path, sheet).fillna(-1).to_dict("list") == {
            "id": ["007", "008", "120", "121"],
            "Term 1": [70, 71.5, -1, 1.5],
            "sheet": ["A", "A", "B", "B"],
        }


def test_similar_columns_are_not_merged(workbook):
    frame = read_table(workbook(A=A, B=[["id", "Term 2"], ["009", 5]]), "all")
    assert list(frame) == ["id", "Term 1", "Term 2", "sheet"]
    with pytest.raises(InputError, match="mostly different columns"):
        read_table(workbook(A=A, B=[["code", "meaning"], ["a", "b"]]), "all")


def test_hidden_sheets_and_remarks_are_left_out(workbook):
    path = workbook(lambda book: book.worksheets()[1].hide(), A=A, Old=A, About=[["Ask us"]])
    frame = read_table(path)
    assert len(frame) == 2
    assert "'Old'" in frame.attrs["notes"][0] and "'About'" in frame.attrs["notes"][1]


def test_a_cell_merged_down_fills_its_rows(workbook):
    rows = [["class", "mark"], [None, 1], [None, 2], ["9B", 3], [None, 4]]
    path = workbook(lambda book: book.worksheets()[0].merge_range("A2:A3", "9A"), A=rows)
    assert read_table(path)["class"].fillna("").tolist() == ["9A", "9A", "9B", ""]


@pytest.mark.parametrize(("cell", "shape"), [("XFD2", (2, 3)), ("A99999", (2, 2))])
def test_a_far_stray_cell_is_passed_over(workbook, cell, shape):
    path = workbook(lambda book: book.worksheets()[0].write(cell, "Note: checked"), A=A)
    assert read_table(path).shape == shape


def test_messages_name_the_sheet_and_its_row(workbook):
    rows = [[], [], ["id", "mark"], *([n, n + 0.5] for n in range(20)), [20, "6o"]]
    with pytest.raises(InputError, match="row 24 of 'A' has '6o'"):
        read_table(workbook(A=rows))
