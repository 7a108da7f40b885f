"""Fixtures that time each side of a comparison, and the table of ratios at the end of a run."""

import multiprocessing
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from statistics import geometric_mean

import pandas as pd
import pytest

from benches.plot import RESULTS, file_name

OURS = "edutree"
_seconds = defaultdict(lambda: defaultdict(dict))
_figures = defaultdict(lambda: defaultdict(dict))


@pytest.fixture
def timed(benchmark):
    """Time one side of one case, by its best round, and return the call's result."""

    def run(family, case, side, call, *, rounds=3, warmup=1):
        benchmark.group = f"{family}: {case}"
        result = benchmark.pedantic(call, rounds=rounds, warmup_rounds=warmup)
        _seconds[family][case][side] = benchmark.stats.stats.min
        return result

    return run


@pytest.fixture
def record_seconds():
    """Keep times that were measured together, as `timed` keeps one."""
    return lambda family, case, seconds: _seconds[family][case].update(seconds)


@pytest.fixture
def record():
    """Keep figures other than time, such as accuracy, for the closing table."""
    return lambda family, case, **figures: _figures[family][case].update(figures)


@pytest.fixture
def fresh_process():
    """Nothing is compiled there yet, and JAX stays out of the process of the other benchmarks."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


def _keep(family, table):
    """Write a family's latest table, from which `python -m benches.plot` draws."""
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{file_name(family)}.csv")


def pytest_terminal_summary(terminalreporter):
    for family, cases in _seconds.items():
        table = pd.DataFrame.from_dict(cases, orient="index")
        terminalreporter.section(f"{family}: seconds")
        if OURS in table and len(table.columns) > 1:
            table["ratio"] = table.drop(columns=OURS).min(axis=1) / table[OURS]
        terminalreporter.line(table.to_string(float_format="{:.4g}".format))
        _keep(family, table)
        if "ratio" in table and len(ratios := table["ratio"].dropna()):
            terminalreporter.line(
                f"fastest peer / {OURS}: geometric mean {geometric_mean(ratios):.2f}, "
                f"least {ratios.min():.2f}"
            )
    for family, cases in _figures.items():
        table = pd.DataFrame.from_dict(cases, orient="index")
        _keep(family, table)
        table = pd.concat([table, table.mean(numeric_only=True).to_frame("mean").T])
        terminalreporter.section(family)
        terminalreporter.line(table.to_string(float_format="{:.4f}".format, na_rep=""))
