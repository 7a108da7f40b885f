"""Reading CSV and a workbook, and writing CSV, beside the libraries that do only that.

Every side starts or ends with a pandas frame, keeps the IDs' zeros and has every core.
"""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import csv as arrow_csv

from benches.datasets import data_file
from edutree import read_table, write_table

ROWS = 1_000_000
ID_AS_TEXT = arrow_csv.ConvertOptions(column_types={"id": pa.string()})
READERS = {
    "edutree": read_table,
    "pandas": lambda path: pd.read_csv(path, dtype={"id": str}),
    "polars": lambda path: pl.read_csv(path, schema_overrides={"id": pl.String}).to_pandas(),
    "pyarrow": lambda path: arrow_csv.read_csv(path, convert_options=ID_AS_TEXT).to_pandas(),
}
WRITERS = {
    "edutree": write_table,
    "polars": lambda frame, path: pl.from_pandas(frame).write_csv(path),
    "pyarrow": lambda frame, path: arrow_csv.write_csv(pa.Table.from_pandas(frame), path),
}


def _ids(rows):
    return pl.int_range(rows, eager=True).cast(pl.String).str.zfill(8).alias("id")


def _numbers(values):
    return pl.DataFrame(values, orient="row").insert_column(0, _ids(len(values)))


def _marks(rng, rows=ROWS):
    places = pl.Series(["north", "south", "east side", "west"])
    columns = {"id": _ids(rows)}
    columns |= {f"mark_{n}": rng.normal(70, 12, rows).round(1) for n in range(20)}
    columns |= {f"count_{n}": rng.integers(0, 100, rows) for n in range(5)}
    return pl.DataFrame(
        columns | {f"place_{n}": places[rng.integers(0, 4, rows)] for n in range(4)}
    )


TABLES = {
    "1,000,000 x 30 marks and text": _marks,
    "1,000,000 x 30 long decimals": lambda rng: _numbers(rng.normal(size=(ROWS, 29))),
    "30,000 x 30": lambda rng: _marks(rng, 30_000),
    "300 x 30": lambda rng: _marks(rng, 300),
    "5,000 x 2,000": lambda rng: _numbers(rng.normal(size=(5000, 1999)).round(3)),
}


@pytest.fixture(scope="module", params=TABLES)
def csv(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "table.csv"
    table = TABLES[request.param](np.random.default_rng(0))
    table.write_csv(path)
    yield request.param, path, table.to_pandas()
    path.unlink()


@pytest.mark.parametrize("side", READERS)
def test_csv(timed, csv, side):
    case, path, frame = csv
    assert timed("read CSV", case, side, lambda: READERS[side](path)).shape == frame.shape


@pytest.mark.parametrize("side", WRITERS)
def test_writing_csv(timed, csv, side):
    case, path, frame = csv
    written = path.with_name("written.csv")
    timed("write CSV", case, side, lambda: WRITERS[side](frame, written))
    assert written.stat().st_size > frame.size
    written.unlink()


@pytest.mark.parametrize("side", ["edutree", "openpyxl", "calamine"])
def test_workbook(timed, side):
    path = data_file("paper/Dry_Bean_Dataset.xlsx")
    read = read_table if side == "edutree" else lambda path: pd.read_excel(path, engine=side)
    assert len(timed("read workbook", "Dry Bean", side, lambda: read(path))) == 13_611
