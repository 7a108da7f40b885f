"""Files past the limits are refused quickly, by a process that could not hold them."""

import gzip
import struct
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

SCRIPT = """
import resource, sys
import edutree.tables.formats.parquet, edutree.tables.formats.workbook.reading
from edutree import InputError, load, read_table
read_table(sys.argv[1])  # Threads and libraries take their memory now.
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
for path in sys.argv[2:]:
    try:
        (load if path.endswith(".edutree") else read_table)(path)
    except InputError as error:
        print(error)
"""


def claim_size(path, size):
    """Make the zip's last member say that it unpacks to `size` bytes."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, size)
    path.write_bytes(content)


def make_files(folder):
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(3 * 2**30)
    yield "huge.csv", "limit of 2,048 MB"
    (folder / "huge.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**22) * 130)
    yield "huge.csv.gz", "limit of 2,048 MB"
    (folder / "wide.csv").write_text(",".join(map(str, range(20_000))))
    yield "wide.csv", "20,000 columns"
    (folder / "sparse.csv").write_text(",".join(f"c{n}" for n in range(1000)) + "\n" * 10**6)
    yield "sparse.csv", "limit is 200,000,000 cells"
    (folder / "line.csv").write_text("x" * 2**21)
    yield "line.csv", "over 1 MB"
    empty = pa.chunked_array([pa.nulls(10**6)] * 201)
    pq.write_table(pa.table({"a": empty}), folder / "long.parquet")
    yield "long.parquet", "limit is 200,000,000 cells"
    for name in ("corner.xlsx", "packed.xlsx"):
        with xlsxwriter.Workbook(folder / name) as book:
            sheet = book.add_worksheet()
            sheet.write("A1", "id")
            sheet.write("XFD1048576", "stray")
    yield "corner.xlsx", "row 1,048,576 and column 16,384"
    claim_size(folder / "packed.xlsx", 2**30)
    yield "packed.xlsx", "limit of 512 MB"
    for name, member in [("manifest.edutree", "manifest.json"), ("arrays.edutree", "0.npy")]:
        with zipfile.ZipFile(folder / name, "w") as archive:
            for each in dict.fromkeys(["manifest.json", member]):
                archive.writestr(each, "{}")
    claim_size(folder / "manifest.edutree", 2**30)
    yield "manifest.edutree", "limit is 64 MB"
    claim_size(folder / "arrays.edutree", 2**32 - 2)
    yield "arrays.edutree", "limit is 4,000 MB"


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory in Linux's way")
def test_refusals_under_a_memory_cap(tmp_path):
    expected = dict(make_files(tmp_path))
    (tmp_path / "small.csv").write_text("a,b\n1,x\n")
    command = [sys.executable, "-c", SCRIPT, "small.csv", *expected]
    messages = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    for message, (name, phrase) in zip(messages, expected.items(), strict=True):
        assert name in message and phrase in message
