"""What the commands do alike when their file is a description of records."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edutree.cli import options
from edutree.cli.reading import Source, is_records
from edutree.cli.terminal import say, say_list, say_table
from edutree.errors import InputError

if TYPE_CHECKING:
    from edutree.records.records import Records
    from edutree.records.study import RecordsStudy


@dataclass(frozen=True)
class When:
    """The day on which the present students' records are read."""

    day: options.Day = None
    date: options.Date = None


def refuse_without_records(file: Path, **given: Any) -> None:
    """Refuse, for a plain table, any of these options that was given."""
    for name, value in given.items():
        if value is not None and not is_records(file):
            raise InputError(
                f"`{name}=` is for records, which a .toml file describes, and {file.name} is a "
                "single table; leave the option out."
            )


def input_files(file: Path) -> list[Path]:
    """The file and, for records, every table that it names."""
    if not is_records(file):
        return [file]
    from edutree.records.description import described_files

    return described_files(file)


def read_records(source: Source) -> "Records":
    """The records that the source describes."""
    if source.threads:
        # polars reads this once, as it is imported.
        os.environ["POLARS_MAX_THREADS"] = str(source.threads)
    from edutree.records.records import Records
    from edutree.wording import counted, listed

    for field in fields(source):
        if field.name not in ("file", "threads") and getattr(source, field.name) not in (None, []):
            raise InputError(
                f"With records, `{field.name}=` is no option of the command. The sections of "
                f"{source.file.name} take 'sheet', 'encoding', 'decimal' and 'day_first'."
            )
    records = Records.from_file(source.file, n_jobs=source.threads)
    events = [f"{counted(log.n_rows, 'row')} of {log.table}" for log in records.logs]
    students = f"{counted(len(records.roster), 'student')} from {records.roster.name}"
    say(f"Read {students}, and {listed(events, quoted=False)}.")
    return records


def say_records_study(study: "RecordsStudy") -> None:
    """Print what the report opens with."""
    from edutree.report import records_report

    say(f"Predicting {study.target.name!r} as {study.target.describe()}.\n")
    say_list("Notes", records_report.notes(study))
    for outcome, table in records_report.day_tables(study).items():
        say(outcome)
        say_table(table)
    say_list("In short", records_report.summary(study))
    say_list("Where not to trust it", records_report.doubts(study))


def whole_days(given: Sequence[str] | None) -> list[int] | None:
    """The days in the values of --day."""
    try:
        return [int(text) for text in options.names(given)] or None
    except ValueError:
        raise InputError(
            f"--day {','.join(given or [])} is not allowed; give whole days from the start of a "
            "course, such as 28,56,84."
        ) from None
