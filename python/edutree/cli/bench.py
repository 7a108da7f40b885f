"""`edutree bench`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from edutree.cli import options
from edutree.cli.outputs import check_outputs, check_table_output
from edutree.cli.terminal import say, say_table, say_written


def bench(
    out: Annotated[
        Path | None,
        Option("--out", metavar="F", help="A .csv or .xlsx file to write, with a .png beside it."),
    ] = None,
    scale: Annotated[
        float, Option("--scale", metavar="X", help="Multiply the numbers of rows by this.")
    ] = 1.0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Time each Rust primitive beside its pure-Python twin."""
    from edutree.jobs.benchmarking import benchmark, plot_path, write_benchmark
    from edutree.runtime import thread_count
    from edutree.wording import counted, number

    if out:
        check_table_output(out, inputs=[], overwrite=overwrite)
        check_outputs([plot_path(out)], inputs=[], overwrite=overwrite)
    table = benchmark(scale=scale, n_jobs=threads, verbose=sys.stderr.isatty())
    seconds = {name: table[name].map("{:.5f}".format) for name in table.filter(like="seconds")}
    say_table(table.assign(**seconds, ratio=table["ratio"].map("{:,.0f}".format)))
    say(
        f"Each pair gave the same result. The median ratio is {number(table['ratio'].median(), 3)}"
        f", with Rust on up to {counted(thread_count(threads), 'thread')} and Python on one."
    )
    if out:
        write_benchmark(table, out, overwrite=overwrite)
        say_written(out, plot_path(out))
    else:
        say("For a file and a plot, add --out bench.csv.")
