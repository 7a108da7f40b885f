"""The weekly routine from files, start-up included, on synthetic students."""

import subprocess
import sys
import time

import pytest

from benches.test_commands import students
from edutree import write_table

FLAG = "flag run/model.edutree all.csv --outcome yes"
STEPS = {
    "fit": "fit all.csv --target at_risk --out run",
    "predict": "predict run/model.edutree all.csv --out predictions.csv",
    "flag": f"{FLAG} --out week1.csv",
    "flag again": f"{FLAG} --per school --previous week1.csv --out week2.xlsx",
    "evaluate": "evaluate week1.csv week2.xlsx predictions.csv --outcomes all.csv --target at_risk "
    "--out review",
}


@pytest.mark.parametrize("rows", [300, 100_000])
def test_weekly_routine(record, tmp_path, rows):
    write_table(students(rows), tmp_path / "all.csv")
    for step, command in STEPS.items():
        started = time.perf_counter()
        arguments = [sys.executable, "-m", "edutree", *command.split()]
        subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)
        record("weekly routine, seconds", f"{rows:,} rows", **{step: time.perf_counter() - started})
