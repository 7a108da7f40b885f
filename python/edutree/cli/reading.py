"""Reading the user's file by the shared options, and saying what was assumed."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edutree.cli import options
from edutree.cli.groups import ColumnOptions
from edutree.cli.terminal import say, say_list
from edutree.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from edutree.checks.findings import Finding
    from edutree.records.study import RecordsStudy
    from edutree.study.study import Study


@dataclass(frozen=True)
class Source:
    """A file, and the options that say how to read it."""

    file: options.File
    sheet: options.Sheet = None
    encoding: options.Encoding = None
    header: options.Header = None
    decimal: options.Decimal = None
    day_first: options.DayFirst = None
    threads: options.Threads = None

    def read(self, roles: ColumnOptions) -> "pd.DataFrame":
        """The table. The ID stays as written, and a dropped column cannot stop the reading."""
        types = {roles.id: "text"} if roles.id else {}
        for kind, given in {"category": roles.categorical or [], "text": roles.drop or []}.items():
            # A column's own name may hold a comma.
            types |= dict.fromkeys([*given, *options.names(given)], kind)
        return self._read(types, None)

    def read_for(self, study: "Study") -> "pd.DataFrame":
        """The table, by the column types that `study` was fitted on."""
        return self._read(study.column_types, "text")

    def read_as(self, types: Mapping[str, Any]) -> "pd.DataFrame":
        """The table, with these types for some of its columns."""
        return self._read(types, None)

    def _read(self, types: Mapping[str, Any], other_columns: Any) -> "pd.DataFrame":
        from edutree.tables import read_table
        from edutree.wording import counted

        if is_records(self.file):
            raise InputError(
                f"{self.file.name} describes records, and this command needs a single table. "
                "Write one day's table with `edutree snapshot`, and give that."
            )
        sheets = self.sheet or []
        # A model of stacked sheets needs the sheet's name as a column, also from a single sheet.
        stack = "sheet" in types and sheets != ["all"]
        frame = read_table(
            self.file,
            sheets[0] if len(sheets) == 1 and not stack else sheets or None,
            self.encoding,
            header=self.header,
            types=types,
            other_columns=other_columns,
            decimal=self.decimal,
            day_first=self.day_first,
            n_jobs=self.threads,
        )
        rows, columns = counted(len(frame), "row"), counted(frame.shape[1], "column")
        say(f"Read {rows} and {columns} from {self.file.name}.")
        urgent = frame.attrs["warnings"]
        say_list("Notes on reading", [note for note in frame.attrs["notes"] if note not in urgent])
        say_list("Warnings on reading", urgent)
        return frame


def is_records(file: Path) -> bool:
    return file.suffix.lower() == ".toml"


def load_study(path: Path) -> "Study | RecordsStudy":
    """The study in a model file."""
    from edutree.jobs.predicting import as_study
    from edutree.storage import load

    with warnings.catch_warnings(record=True) as caught:
        study = as_study(load(path))
    say_list("Warnings", [str(warning.message) for warning in caught])
    return study


def say_findings(findings: Iterable["Finding"]) -> None:
    """Print what the checks did, and then what needs a decision."""
    findings = list(findings)
    say_list("Notes", [finding.text for finding in findings if not finding.warning])
    say_list("Warnings", [finding.text for finding in findings if finding.warning])
