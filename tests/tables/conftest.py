import pytest
import xlsxwriter

from edutree import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as if it were a file."""

    def run(content, **options):
        path = tmp_path / "marks.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return run


@pytest.fixture
def column(read):
    """Read `values` as the column `x` of a small table."""

    def run(values, separator="\t", **options):
        rows = [f"s{number}{separator}{value}" for number, value in enumerate(values)]
        frame = read("\n".join([f"id{separator}x", *rows]), **options)
        return frame["x"], " ".join(frame.attrs["notes"])

    return run


@pytest.fixture
def workbook(tmp_path):
    """Write sheets of rows; `finish` may add to the open workbook."""

    def run(finish=None, **sheets):
        path = tmp_path / "marks.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            if finish:
                finish(book)
        return path

    return run
