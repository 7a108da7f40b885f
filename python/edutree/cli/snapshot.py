"""`edutree snapshot`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from edutree.cli import options
from edutree.cli.outputs import check_table_output
from edutree.cli.reading import Source, is_records, say_findings
from edutree.cli.records import input_files, read_records, whole_days
from edutree.cli.terminal import say, say_written
from edutree.errors import InputError


def snapshot(
    file: Annotated[
        Path, Argument(metavar="RECORDS", help="A TOML file that describes the tables.")
    ],
    out: options.OutFile,
    day: options.Days = None,
    date: options.Date = None,
    target: Annotated[
        str | None,
        Option("--target", metavar="COLUMN", help="The outcome to keep; other outcomes go."),
    ] = None,
    figures: options.Figures = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a row for each student enrolled on a day, from what was known by then."""
    import pandas as pd

    from edutree.tables import write_table
    from edutree.wording import counted

    if not is_records(file):
        raise InputError(
            f"{file.name} is not a description of records. Give a .toml file, such as the one "
            "that `edutree demo` writes."
        )
    check_table_output(out, inputs=input_files(file), overwrite=overwrite)
    days = whole_days(day) or []
    records = read_records(Source(file))
    wanted: dict[str, Any] = {"target": target, "figures": figures or "both"}
    if len(days) > 1 and date is None:
        frames = list(records.snapshots(days, **wanted))
    else:
        frames = [records.snapshot(next(iter(days), None), date=date, **wanted)]
    table = pd.concat(frames, ignore_index=True)
    write_table(table, out, sheet="Snapshot", source=file.name, overwrite=overwrite)
    found = (finding for frame in frames for finding in frame.attrs["findings"])
    say_findings(dict.fromkeys([*records.findings, *found]))
    for frame in frames:
        when = date or f"day {frame['day'].iloc[0]}"
        say(f"On {when}: {counted(len(frame), 'student')}, {counted(frame.shape[1], 'column')}.")
    say_written(out)
