"""What the checks have to say about a table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One remark. Its text goes into reports, so it never quotes a student's record.

    `kind` is a fixed word for programs. A `warning` needs a person's decision; any other finding
    says what was done.
    """

    kind: str
    text: str
    columns: tuple[str, ...] = ()
    warning: bool = False

    def __str__(self) -> str:
        return self.text
