"""Reading the user's file by the shared options, and saying what was assumed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edutree.cli.options import names
from edutree.cli.terminal import say, say_list

if TYPE_CHECKING:
    import pandas as pd

    from edutree.advising.findings import Finding
    from edutree.advising.study import Study


@dataclass(frozen=True)
class Source:
    """A file, and the options that say how to read it."""

    file: Path
    sheet: Sequence[str] | None
    encoding: str | None
    header: bool | None
    decimal: str | None
    day_first: bool | None

    def read(
        self,
        *,
        id: str | None = None,
        categorical: Sequence[str] | None = None,
        drop: Sequence[str] | None = None,
    ) -> "pd.DataFrame":
        """The table. The ID stays as written, and a dropped column cannot stop the reading."""
        types = dict.fromkeys([*names(categorical), *(categorical or [])], "category")
        types |= dict.fromkeys([*names(drop), *(drop or []), *([id] if id else [])], "text")
        return self._read(types, None)

    def read_for(self, study: "Study") -> "pd.DataFrame":
        """The table, by the column types that `study` was fitted on."""
        return self._read(study.column_types, "text")

    def _read(self, types: Mapping[str, Any], other_columns: Any) -> "pd.DataFrame":
        from edutree.advising.wording import counted
        from edutree.tables import read_table

        frame = read_table(
            self.file,
            self.sheet[0] if self.sheet and len(self.sheet) == 1 else self.sheet or None,
            self.encoding,
            header=self.header,
            types=types,
            other_columns=other_columns,
            decimal=self.decimal,
            day_first=self.day_first,
        )
        rows, columns = counted(len(frame), "row"), counted(frame.shape[1], "column")
        say(f"Read {rows} and {columns} from {self.file.name}.")
        say_list("Notes on reading", frame.attrs["notes"])
        return frame


def load_study(path: Path) -> "Study":
    """The study in a model file."""
    from edutree.jobs.predicting import as_study
    from edutree.storage import load

    return as_study(load(path))


def column_lists(frame: "pd.DataFrame", **options: Sequence[str] | None) -> dict[str, Any]:
    """Split each of several C,C options, to pass on by name."""
    return {option: names(given, frame.columns) for option, given in options.items()}


def say_findings(findings: Iterable["Finding"]) -> None:
    """Print what the checks did, and then what needs a decision."""
    findings = list(findings)
    say_list("Notes", [finding.text for finding in findings if not finding.warning])
    say_list("Warnings", [finding.text for finding in findings if finding.warning])
