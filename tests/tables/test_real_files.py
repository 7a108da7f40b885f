import pandas as pd
import pytest

from edutree import InputError, read_table

SAME = {
    "semicolon-decimal-comma-cp1252.csv": [],
    "unicode-text-utf16.txt": [],
    "sep-line-bom.csv": [],
    "title-and-totals.csv": ["Year 9 results", "'Average' (line 65)"],
    "spaces-and-empty-edges.csv": [],
    "percent-and-missing-marks.csv": ["'%'", "#N/A"],
    "tabs.tsv.gz": [],
    "typed.parquet": [],
    "formatted-numbers.xlsx": [],
    "zh-gbk.csv": ["5 '缺考'", "not zeros"],
    "zh-fullwidth-bom.csv": [],
    "zh-guarded-ids-gbk.csv": [],
    "zh-title-and-totals.xlsx": ["2 title row", "平均分", "缺考"],
    "zh-legacy.xls": [],
    "zh-tabs-named-xls.xls": [],
}
REFUSED = {
    "refuse-extra-field.csv": "line 43 has 8 fields where the header has 7",
    "refuse-unclosed-quote.csv": "line 21 has an unclosed quotation mark",
    "refuse-mixed-encodings.csv": "not text in one encoding.*UTF-8",
    "refuse-two-sheets.xlsx": "'Class A', 'Class B'.*`sheet=`",
}
# Rows, columns, columns of text, and whether there is a header.
PUBLIC = {
    "paper/winequality-red.csv": (1599, 12, 0, True),
    "paper/winequality-white.csv": (4898, 12, 0, True),
    "paper/adult.data.gz": (32561, 15, 9, False),
    "paper/adult.test.gz": (16281, 15, 9, False),
    "paper/Dry_Bean_Dataset.xlsx": (13611, 17, 1, True),
    "paper/bank-full.csv.gz": (45211, 17, 10, True),
    "paper/bank.csv": (4521, 17, 10, True),
    "paper/bank-additional-full.csv.gz": (41188, 21, 11, True),
    "education/student-mat.csv": (395, 33, 17, True),
    "education/student-por.csv": (649, 33, 17, True),
    "education/dropout-academic-success.csv": (4424, 37, 1, True),
    "education/xAPI-Edu-Data.csv": (480, 17, 13, True),
    "education/higher-education-students-performance.csv": (145, 33, 1, True),
    "education/nursery.data.gz": (12960, 9, 9, False),
    "education/oulad-day60.csv.gz": (26361, 23, 9, True),
    "education/oulad/studentInfo.csv.gz": (32593, 12, 9, True),
    "education/oulad/studentAssessment.csv.gz": (173912, 5, 0, True),
    "education/oulad/studentRegistration.csv.gz": (32593, 5, 2, True),
    "education/oulad/assessments.csv": (206, 6, 3, True),
    "education/oulad/courses.csv": (22, 3, 2, True),
    "itemsets/chess.dat": (3196, 37, 0, False),
    "itemsets/mushroom.dat": (8124, 23, 0, False),
    "sequence/pendigits.tra": (7494, 17, 0, False),
    "sequence/pendigits.tes": (3498, 17, 0, False),
    "sequence/optdigits.tra": (3823, 65, 0, False),
    "sequence/optdigits.tes": (1797, 65, 0, False),
    "sequence/letter-recognition.data": (20000, 17, 1, False),
    "sequence/yeast.data": (1484, 10, 2, False),
    "sequence/GunPoint_TRAIN.txt": (50, 151, 0, False),
    "sequence/GunPoint_TEST.txt": (150, 151, 0, False),
}


def reference(folder, name):
    path = folder / ("clean-zh.csv" if name.startswith(("zh", "clean-zh")) else "clean.csv")
    return pd.read_csv(path, dtype={0: str}, keep_default_na=False, na_values=[""])


@pytest.mark.parametrize("name", ["clean.csv", "clean-zh.csv", *SAME])
def test_a_class_list_reads_the_same_however_it_was_saved(messy_dir, name):
    frame = read_table(messy_dir / name)
    pd.testing.assert_frame_equal(frame, reference(messy_dir, name), check_exact=True)
    for phrase in SAME.get(name, []):
        assert phrase in " ".join(frame.attrs["notes"])
    assert name in SAME or not frame.attrs["notes"]


def test_a_repeated_name_is_refused_once_it_is_asked_for(messy_dir):
    with pytest.raises(InputError, match="'score' is repeated, in columns 4 and 5"):
        read_table(messy_dir / "refuse-duplicate-header.csv", types={"score": "number"})


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_cause(messy_dir, name):
    with pytest.raises(InputError, match=REFUSED[name]):
        read_table(messy_dir / name)


@pytest.mark.parametrize("name", PUBLIC)
def test_public_tables(data_dir, name):
    frame = read_table(data_dir / name)
    texts = sum(dtype.kind == "O" for dtype in frame.dtypes)
    assert (*frame.shape, texts, frame.columns[0] != "column_1") == PUBLIC[name]


def test_values_equal_those_of_pandas(data_dir):
    path = data_dir / "education/oulad-day60.csv.gz"
    expected = pd.read_csv(path)
    pd.testing.assert_frame_equal(read_table(path), expected, check_dtype=False, rtol=1e-14)


def test_departments_stack_despite_a_slip_in_a_header(data_dir):
    frame = read_table(data_dir / "paper/covenant-engineering-gpa.xlsx", sheet="all")
    assert frame.shape == (1841, 10)
    assert frame["Year of Entry"].notna().all()
    assert frame["sheet"].value_counts()["Civil Engineering"] == 152
    assert "'Year of Enry' was taken to be 'Year of Entry'" in frame.attrs["notes"][0]


@pytest.mark.parametrize("name", ["groceries.csv", "retail.dat.gz", "T10I4D100K.dat.gz"])
def test_baskets_are_not_tables(data_dir, name):
    with pytest.raises(InputError, match=r"line \d+ has \d+ field"):
        read_table(data_dir / "itemsets" / name)
