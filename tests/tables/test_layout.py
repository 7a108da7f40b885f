"""Separators, encodings, headers and rows that are not records."""

import gzip

import pandas as pd
import pytest

from edutree import InputError, read_table

HEADER = "id,campus,maths,reading"
ROWS = [f"{n:04},{['Liège', 'Zürich'][n % 2]},{50.5 + n},{90 - 3 * n}" for n in range(12)]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(
    {
        "id": [f"{n:04}" for n in range(12)],
        "campus": ["Liège", "Zürich"] * 6,
        "maths": [50.5 + n for n in range(12)],
        "reading": [90 - 3 * n for n in range(12)],
    }
)
SAME = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "DOS end": CLEAN + "\x1a",
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": SEMICOLONS,
    "declared separator": "sep=;\n" + SEMICOLONS,
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "separator after rows": "\n".join([HEADER, *(row + "," for row in ROWS)]),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "empty rows": "\n\n" + CLEAN.replace("\n0005", "\n,,,\n \n\xa0\n0005"),
    "guarded IDs": CLEAN.replace("\n0003", '\n="0003"').replace("\n0004", "\n'0004"),
    "decomposed accents": CLEAN.replace("è", "e\u0300", 2),
    "title": "Year 9, autumn\n" + CLEAN,
    "export details": "Report,Marks\nDate,2024-01-31\n\n" + CLEAN,
    "wide title": "Year 9,Autumn,2024,\n,,,\n" + CLEAN,
    "details as wide as the table": "School:,North,Term:,Autumn\n" + CLEAN,
    "full marks": CLEAN.replace("\n", "\n,,100,100\n", 1),
    "no units": CLEAN.replace("\n", "\n,,-,-\n", 1),
    "headings": CLEAN.replace("\n0005", "\n\nClass 9B,,,\n0005"),
    "Chinese totals": CLEAN + "合  计,,600,700\n及格率,,80%,90%\n制表人：教务处,,,\n",
    "units": CLEAN.replace("\n", "\n,,points,(of 100)\n", 1),
    "group names": ",,Marks,\n" + CLEAN,
    "joined exports": CLEAN.replace("\n0005", f"\n\ufeff{HEADER}\n0005"),
    "totals": CLEAN + "Total,,600,700\nAverage:,,56,70\nMax,,61.5,90\n",
    "subtotals": CLEAN.replace("\n0005", "\nClass A average,,56,70\n0005"),
    "totals in the second column": CLEAN + ",Mean,56,70\n",
    "totals with no label": CLEAN + ",,,\n,,56,70\n",
    "remarks": CLEAN + "\nSource: registry\nMarks are provisional until the board meets,,,\n",
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
}
REFUSED = [
    ("", "empty"),
    (" \n,,\n", "empty"),
    (HEADER, "no rows"),
    (CLEAN.replace("55.5", "55,5"), "line 7 has 5 fields where the header has 4"),
    (CLEAN.replace("55.5,75", "55,5,"), "line 7 has 5 fields where the header has 4"),
    (CLEAN[:-9], "line 13 has 2 fields"),
    (CLEAN.replace("0005,", '0005,"'), "line 7 has an unclosed quotation mark"),
    (CLEAN.replace("campus", '"campus'), "line 1 has an unclosed quotation mark"),
    (CLEAN.replace("5,Zürich", '5,"').replace("6,Liège", '6,"'), "line 7 has an unclosed"),
    (
        "成绩,学号\n".encode() + "成绩,学号\n".encode("gbk") * 9 + b"\x81",
        "not text in one encoding",
    ),
    (gzip.compress(CLEAN.encode())[:-20], "gzip"),
    ("<html><table>", "web page"),
    ('[{"a": 1}]', "JSON"),
    (bytes(range(256)) * 9, "not text"),
    (b"PK\x03\x04" + bytes(99), "not a workbook"),
    (b"PAR1\x15" + bytes(99), "damaged Parquet"),
]


@pytest.mark.parametrize("name", SAME)
def test_the_same_table(read, name):
    pd.testing.assert_frame_equal(read(SAME[name]), EXPECTED, check_exact=True)


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_refusals(read, content, cause):
    with pytest.raises(InputError, match=f"marks.csv.*{cause}"):
        read(content)


def test_missing_files_and_folders(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="Check the path"):
            read_table(path)


@pytest.mark.parametrize("text", [CLEAN, SEMICOLONS])
def test_no_header(read, text):
    expected = EXPECTED.set_axis([f"column_{n}" for n in range(1, 5)], axis=1)
    for header in (None, False):
        pd.testing.assert_frame_equal(read(text.split("\n", 1)[1], header=header), expected)


@pytest.mark.parametrize(
    "names", ["name,2021,2022,2023", "name,2024-01-08,2024-01-15,2024-01-22", "name,2015,2020,2025"]
)
def test_numbers_and_dates_as_names(read, names):
    rows = [f"{name},{n}.5,{n * 3},{70 - n}" for n, name in enumerate("abcdefgh")]
    assert list(read("\n".join([names, *rows]))) == names.split(",")


@pytest.mark.parametrize(
    "header",
    ["id,,Term 1,,Term 2,\n,,maths,art,maths,art", ",,Term 1,,Term 2,\nid,,maths,art,maths,art"],
)
def test_two_header_rows_are_joined(read, header):
    frame = read(header + "\n" + "".join(f"s{n},,1,2,3,{n}\n" for n in range(5)))
    assert list(frame) == ["id", "Term 1 maths", "Term 1 art", "Term 2 maths", "Term 2 art"]
    assert len(frame) == 5


@pytest.mark.parametrize("names", ["name,mark", "name,campus,grade"])
def test_details_above_a_narrow_table(read, names):
    rows = [f"{name},{'7' if 'mark' in names else 'north,A'}" for name in "abcdef"]
    frame = read("\n".join(["School,North", "Term,Autumn", "", names, *rows]))
    assert (list(frame), len(frame)) == (names.split(","), 6)


def test_an_unnamed_column_is_kept(read):
    frame = read(EXPECTED.to_csv())
    assert list(frame) == ["column_1", *EXPECTED]


@pytest.mark.parametrize(
    "text",
    [
        "grade,mark\n" + "Good,80\nAverage,60\nPoor,30\n" * 4 + "Average,55\n",
        "aid,campus,mark\n" + "None,a,80\nTotal,b,60\nPartial,a,30\n" * 4 + "Total,,55\n",
        "name,campus,mark\n" + "".join(f"{name},a,1\n" for name in "ABCDEFG") + "Max,,2\nMin,,3\n",
        "id,grade,campus,mark\n" + "".join(f"{n},Good,a,1\n" for n in range(9)) + "9,Average,,2\n",
        "id,name,a,b,c\n1,Ann,absent,absent,absent\n2,Bo,1,2,3\n3,Cy,1,2,3\n4,,,,\n",
        "name,a,b,c\nAnn,,,\nBo,1,2,3\nCy,1,2,3\n\nDi,,,\n",
        "name,a,b\nAnn,on leave,on leave\nBo,1.5,2.5\nCy,1.5,2.5\nDi,1,2\n",
        "name,mark\n\nAnn,absent\nBo,1\nCy,2\n",
        "name,a,b\n" + "".join(f"{name},1,2\n" for name in "ABCDEFG") + "Ann Lee,,\n",
        "name\nAnn Lee\nBo Li\nTotal\n",
        "name,sex,a,b\nMark,M,5,6\nBo,F,1,2\nCy,M,1,2\n",
        "last,first,a\n" + "".join(f"{name},{name}a,1\n" for name in [*"ABCDEFG", "Mean", "H"]),
        "id,first,class,a\n,Wes,B,absent\n" + "".join(f"200{n},Al,A,{n}\n" for n in range(7)),
        "id,a,b\ns0,on leave,moved\n" + "".join(f"s{n},1.5,{n}\n" for n in range(1, 8)),
        "mark\n69,5\n70\n71,25\n",
    ],
)
def test_no_record_is_mistaken_for_a_title_or_a_total(read, text):
    header, *rows = filter(None, text.splitlines())
    assert read(text).shape == (len(rows), header.count(",") + 1)


def test_quoted_text_keeps_separators_quotes_and_lines(read):
    frame = read('id,"long\nname"\n1,"a, ""b""\nc"\n2,"Bo" Li\n3,5\'11"\n')
    assert frame["long name"].tolist() == ['a, "b"\nc', "Bo Li", "5'11\""]


def test_a_long_file_agrees_with_its_start(read):
    """Past the sampled lines and over several blocks, with the first accent at the very end."""
    rows = "".join(f'{n + 1},"two\nlines",{n}.5\n' for n in range(70_000))
    frame = read(f"id,note,mark\n{rows}007,Liège,absent\n".encode("cp1252"))
    assert frame.iloc[-1].tolist()[:2] == ["007", "Liège"]
    assert frame["id"][0] == "1"
    assert frame["mark"].sum() == 70_000**2 / 2
    with pytest.raises(InputError, match="line 140002 has 4 fields"):
        read(f"id,note,mark\n{rows}1,2,3,4\n")


@pytest.mark.parametrize("word", ["≥50", "да", "όχι", "الاسم", "→", "✓", "男", "Zoë", "‡"])
def test_valid_utf8_is_never_taken_for_something_else(read, word):
    assert list(read(f"id,{word}\nP0,Lee\n")) == ["id", word]


def test_a_guessed_encoding_is_shown_by_words_from_both_ends(read):
    assert read(("id,sex\n" + "1,男\n2,女\n" * 30).encode("gbk"))["sex"][1] == "女"
    joined = read(CLEAN.encode() + CLEAN.encode("cp1252"))
    assert "as cp1252, as in 'LiÃ¨ge' and 'Zürich'" in joined.attrs["notes"][0]


def test_a_named_encoding(read):
    assert read("имя,балл\nЯна,5\n".encode("cp1251"), encoding="cp1251")["имя"][0] == "Яна"
    with pytest.raises(InputError, match="'klingon' is not an encoding"):
        read(CLEAN, encoding="klingon")


def test_pandas_header_zero_is_refused(read):
    with pytest.raises(InputError, match="header="):
        read(CLEAN, header=0)
