"""Each command from a CSV file, start-up included, on synthetic students."""

import compileall
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import edutree
from edutree import make_students, write_table

LEAKS = ["final_score", "grade_band", "need_grade"]


def students(rows):
    return make_students(rows).drop(columns=LEAKS)


def with_columns(table, values):
    return table.join(pd.DataFrame(values).add_prefix("extra_"))


TABLES = {
    "300 rows": lambda random: students(300),
    "30,000 rows": lambda random: students(30_000),
    "1,000,000 rows": lambda random: students(1_000_000),
    "1,000 rows, 2,000 columns": lambda random: with_columns(
        students(1000), random.normal(size=(1000, 1955)).round(2)
    ),
    "30,000 rows, 20 texts": lambda random: with_columns(
        students(30_000), np.char.add("course ", random.zipf(1.3, (30_000, 20)).astype(str))
    ),
}


@pytest.fixture(scope="module", autouse=True)
def compiled():
    """pip compiles what it installs, and a checkout may be set to keep no bytecode."""
    compileall.compile_dir(edutree.__path__[0], quiet=1)


@pytest.mark.parametrize("case", TABLES)
def test_commands(record, tmp_path, case):
    table = TABLES[case](np.random.default_rng(0))
    write_table(table, tmp_path / "all.csv")
    for command in [
        "check all.csv --target at_risk",
        "fit all.csv --target at_risk --out run",
        "predict run/model.edutree all.csv --out predictions.csv",
        "flag run/model.edutree all.csv --outcome yes --top 100 --out contacts.csv",
        "compare all.csv --target at_risk --models random-forest,id3 --out compared",
        "profile all.csv --out profile",
        "rules all.csv --target at_risk --out rules",
    ]:
        started = time.perf_counter()
        arguments = [sys.executable, "-m", "edutree", *command.split()]
        subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)
        record("commands, seconds", case, **{command.split()[0]: time.perf_counter() - started})
