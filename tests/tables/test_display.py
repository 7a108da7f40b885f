"""What a user sees in a sheet and calamine does not report."""

import struct
import zipfile

import openpyxl
import pytest
import xlwt

from edutree import InputError, read_table

ROWS = [["id", "class", "room", "mark"], *([f"s{n}", None, None, n + 0.5] for n in range(4))]


def as_xlsx(path):
    book = openpyxl.Workbook()
    for row in [["id", "attendance"], [101, 0.87], [102, 0.5]]:
        book.active.append(row)
    for first, second in book.active["A2:B3"]:
        first.number_format, second.number_format = "000000", "0%"
    book.active.row_dimensions[3].hidden = True
    book.save(path)


def as_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("A")
    for row, values in enumerate([["id", "attendance"], [101, 0.87], [102, 0.5]]):
        for column, code in enumerate(["000000", "0%"]):
            sheet.write(row, column, values[column], xlwt.easyxf(num_format_str=code))
    sheet.row(2).hidden = True
    book.save(path)


def as_xlsb(path):
    """No library writes this format, so its records are put together by their numbers."""

    def record(kind, layout="", *values, texts=()):
        body = struct.pack(f"<{layout}", *values)
        body += b"".join(struct.pack("<I", len(t)) + t.encode("utf-16-le") for t in texts)
        number = [kind] if kind < 128 else [kind % 128 + 128, kind // 128]
        return bytes([*number, len(body)]) + body

    book = record(156, "II", 0, 1, texts=["r1", "A"]) + record(144) + record(132)
    styles = record(615, "I", 1) + record(44, "H", 164, texts=["000000"]) + record(617, "I", 3)
    styles += b"".join(record(47, "HH12x", 0, code) for code in (0, 164, 9))
    sheet = record(148, "4I", 0, 2, 0, 1) + record(145) + record(0, "I13x", 0)
    sheet += record(6, "II", 0, 0, texts=["id"]) + record(6, "II", 1, 0, texts=["attendance"])
    for row, number, share, flags in [(1, 101, 0.87, 0), (2, 102, 0.5, 0x10)]:
        sheet += record(0, "I7xB5x", row, flags)
        sheet += record(5, "IId", 0, 1, number) + record(5, "IId", 1, 2, share)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.bin", book)
        archive.writestr("xl/styles.bin", styles)
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))
        link = '<Relationship Id="r1" Target="worksheets/sheet1.bin"/>'
        archive.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{link}</Relationships>")


def as_ods(path):
    style = (
        '<number:number-style style:name="N"><number:number number:min-integer-digits="6"/>'
        '</number:number-style><style:style style:name="c" style:data-style-name="N"/>'
    )
    cell = '<table:table-cell office:value-type="{}" {}><text:p>{}</text:p></table:table-cell>'
    rows = [("", cell.format("string", "", "id") + cell.format("string", "", "attendance"))]
    for number, share, shown in [(101, 0.87, "visible"), (102, 0.5, "filter")]:
        cells = cell.format("float", f'office:value="{number}" table:style-name="c"', "")
        cells += cell.format("percentage", f'office:value="{share}"', "")
        rows.append((f'table:visibility="{shown}"', cells))
    table = "".join(f"<table:table-row {about}>{cells}</table:table-row>" for about, cells in rows)
    # Some programs pack `mimetype`, against the standard.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        content = f'<all>{style}<table:table table:name="A">{table}</table:table></all>'
        archive.writestr("content.xml", content)


@pytest.mark.parametrize("save", [as_xlsx, as_xls, as_xlsb, as_ods])
def test_zeros_percentages_and_hidden_rows_in_every_format(tmp_path, save):
    save(tmp_path / "book")
    frame = read_table(tmp_path / "book")
    assert frame.to_dict("list") == {"id": ["000101", "000102"], "attendance": [87, 50]}
    assert "1 hidden row, from row 3" in frame.attrs["warnings"][0]


def test_a_merge_over_two_columns_fills_its_rows_and_errors_are_noted(workbook):
    def finish(book):
        book.worksheets()[0].merge_range("B2:C5", "9A")
        book.worksheets()[0].write_formula("D3", "=Z1", None, "#REF!")

    frame = read_table(workbook(finish, A=ROWS))
    assert frame["class"].tolist() == ["9A"] * 4
    assert "1 '#REF!' in 'mark'" in frame.attrs["notes"][-1]


def test_formulas_without_a_result_are_named(workbook, tmp_path):
    path = workbook(A=[["id", "total"], ["a", "=1+1"], ["b", "=2+2"]])
    openpyxl.load_workbook(path).save(tmp_path / "empty.xlsx")
    for each in (path, tmp_path / "empty.xlsx"):  # The first has zeros in place of the results.
        with pytest.raises(InputError, match="formulas in 'total' have no saved result"):
            read_table(each)
        assert read_table(each, types={"total": "text"})["total"].isna().all()


def test_an_extent_of_whole_rows(workbook, tmp_path):
    with zipfile.ZipFile(workbook(A=ROWS)) as old, zipfile.ZipFile(tmp_path / "t", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'ref="A1:D5"', b'ref="1:5"'))
    assert len(read_table(tmp_path / "t")) == 4


def test_a_password_is_named(read):
    with pytest.raises(InputError, match="password"):
        read(b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"))
