"""What the checks have to say about a table."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple


# A tuple, because findings go into a frame's `attrs`, which pandas saves to Parquet as JSON.
class Finding(NamedTuple):
    """One remark. Those on a training table go into reports, so they quote no record.

    `kind` is a fixed word for programs. A `warning` needs a person's decision; any other finding
    says what was done.
    """

    kind: str
    text: str
    columns: tuple[str, ...] = ()
    warning: bool = False

    def __str__(self) -> str:
        return self.text


class DataWarning(UserWarning):
    """A finding that needs a person's decision, as the jobs raise it in Python."""


def warn(findings: Iterable[Finding]) -> None:
    """Raise each finding that is a warning, at the line that called the job."""
    for finding in findings:
        if finding.warning:
            warnings.warn(finding.text, DataWarning, stacklevel=3)
