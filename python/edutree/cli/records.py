"""What the commands do alike when their file is a description of records."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from edutree.cli import options
from edutree.cli.reading import Source
from edutree.cli.terminal import say
from edutree.errors import InputError

if TYPE_CHECKING:
    from edutree.records.records import Records


def is_records(file: Path) -> bool:
    return file.suffix.lower() == ".toml"


def input_files(file: Path) -> list[Path]:
    """The file and, for records, every table that it names."""
    if not is_records(file):
        return [file]
    from edutree.records.description import described_files

    return described_files(file)


def read_records(source: Source) -> "Records":
    """The records that the source describes."""
    from edutree.records.records import Records
    from edutree.wording import counted, listed

    for field in fields(source):
        if field.name != "file" and getattr(source, field.name) not in (None, []):
            raise InputError(
                f"With records, `{field.name}=` is no option of the command. The sections of "
                f"{source.file.name} take 'sheet', 'encoding', 'decimal' and 'day_first'."
            )
    records = Records.from_file(source.file)
    events = [f"{counted(log.n_rows, 'row')} of {log.table}" for log in records.logs]
    students = f"{counted(len(records.roster), 'student')} from {records.roster.name}"
    say(f"Read {students}, and {listed(events, quoted=False)}.")
    return records


def whole_days(given: Sequence[str] | None) -> list[int] | None:
    """The days in the values of --day."""
    try:
        return [int(text) for text in options.names(given)] or None
    except ValueError:
        raise InputError(
            f"--day {','.join(given or [])} is not allowed; give whole days from the start of a "
            "course, such as 28,56,84."
        ) from None
