"""Rerun a paper's experiment. Finished fits are kept in the output folder, so a run can resume."""

import argparse
import sys
from pathlib import Path

import pytest

from benches.experiments import cascades, mfnn
from benches.experiments.runner import Runner

EXPERIMENTS = {
    "light-xdf": (cascades.light_xdf, cascades.LIGHT_XDF_TABLES),
    "ada-mdf": (cascades.ada_mdf, cascades.ADA_MDF_TABLES),
    "mfnn": (mfnn.run, mfnn.TABLES),
    "mfnn-sizes": (mfnn.sweep, mfnn.TABLES),
}


def main():
    parser = argparse.ArgumentParser("python -m benches.experiments", description=__doc__)
    parser.add_argument("paper", choices=EXPERIMENTS)
    parser.add_argument("--out", type=Path, default=Path("experiments"), help="the output folder")
    parser.add_argument("--runs", type=int, help="splits of a table; 10, or 3 from 5,000 rows")
    parser.add_argument("--tables", nargs="+", help="only these tables")
    parser.add_argument("--models", nargs="+", help="only these models")
    parser.add_argument("--max-rows", type=int, help="use a random sample of larger tables")
    parser.add_argument("--threads", type=int, help="by default every core")
    parser.add_argument("--finished", action="store_true", help="report the kept fits; run none")
    options = parser.parse_args()
    run, tables = EXPERIMENTS[options.paper]
    (options.out / "fits").mkdir(parents=True, exist_ok=True)
    runner = Runner(
        options.out,
        options.runs,
        options.threads,
        options.models,
        options.max_rows,
        options.finished,
    )
    try:
        text = "\n".join(run(runner, options.tables or tables))
    except pytest.skip.Exception as absent:
        sys.exit(str(absent))
    (options.out / f"{options.paper}.md").write_text(text, encoding="utf-8")
    print(text)


main()
