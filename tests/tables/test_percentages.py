import openpyxl
import pytest

from edutree import InputError, read_table


def attendance(workbook, cells, finish=None):
    """Read a sheet whose second column holds these pairs of value and number format."""

    def fill(book):
        sheet = book.get_worksheet_by_name("A")
        for row, (value, code) in enumerate(cells, 1):
            style = book.add_format({"num_format": code})
            sheet.write(row, 0, f"s{row}")
            sheet.write(row, 1, value, style, *([0.5] if str(value).startswith("=") else []))

    path = workbook(fill, A=[["id", "attendance"]])
    if finish:
        finish(path)
    return read_table(path)


@pytest.mark.parametrize("code", [9, 10, "0.0%", "[Red]0.0 %;-0.0 %"])
def test_a_percentage_reads_as_in_csv(workbook, read, code):
    values = [0.87, 0.07125, "=1/2", "absent", None, 1, -1e-9]
    frame = attendance(workbook, [(value, code) for value in values])
    text = read("id,attendance\ns1,87%\ns2,7.125%\ns3,50%\ns4,absent\ns5,\ns6,100%\ns7,-1e-7%")
    assert frame.equals(text)
    assert frame.attrs["notes"] == text.attrs["notes"]


def test_cells_as_another_program_writes_them(workbook):
    frame = attendance(workbook, [(0.87, 9), (0.5, 9)], lambda p: openpyxl.load_workbook(p).save(p))
    assert frame["attendance"].tolist() == [87, 50]


@pytest.mark.parametrize("code", ['0"%"', r"0\%", "0_%", "0.00"])
def test_a_sign_that_is_only_shown_scales_nothing(workbook, code):
    assert attendance(workbook, [(87, code), (0.5, 9)])["attendance"].tolist() == [87, 50]


def test_percentages_beside_bare_shares_are_refused(workbook):
    with pytest.raises(InputError, match=r"beside shares such as 0\.5"):
        attendance(workbook, [(0.87, 9), (0.5, "General")])
