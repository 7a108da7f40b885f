"""Reading a large CSV and a workbook, beside pandas and polars."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from benches.datasets import data_file
from edutree import read_table

ROWS = 1_000_000
READERS = {"edutree": read_table, "pandas": pd.read_csv, "polars": pl.read_csv}


def _marks(rng, rows=ROWS):
    places = pl.Series(["north", "south", "east side", "west"])
    columns = {"id": [f"{row:08d}" for row in range(rows)]}
    columns |= {f"mark_{n}": rng.normal(70, 12, rows).round(1) for n in range(20)}
    columns |= {f"count_{n}": rng.integers(0, 100, rows) for n in range(5)}
    return pl.DataFrame(
        columns | {f"place_{n}": places[rng.integers(0, 4, rows)] for n in range(4)}
    )


TABLES = {
    "1,000,000 x 30 marks and text": _marks,
    "1,000,000 x 30 long decimals": lambda rng: pl.DataFrame(rng.normal(size=(ROWS, 30))),
    "30,000 x 30": lambda rng: _marks(rng, 30_000),
    "300 x 30": lambda rng: _marks(rng, 300),
    "5,000 x 2,000": lambda rng: pl.DataFrame(rng.normal(size=(5000, 2000)).round(3)),
}


@pytest.fixture(scope="module", params=TABLES)
def csv(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "table.csv"
    table = TABLES[request.param](np.random.default_rng(0))
    table.write_csv(path)
    yield request.param, path, table.shape
    path.unlink()


@pytest.mark.parametrize("side", READERS)
def test_csv(timed, csv, side):
    case, path, shape = csv
    assert timed("read CSV", case, side, lambda: READERS[side](path)).shape == shape


@pytest.mark.parametrize("side", ["edutree", "openpyxl", "calamine"])
def test_workbook(timed, side):
    path = data_file("paper/Dry_Bean_Dataset.xlsx")
    read = read_table if side == "edutree" else lambda path: pd.read_excel(path, engine=side)
    assert len(timed("read workbook", "Dry Bean", side, lambda: read(path))) == 13_611
