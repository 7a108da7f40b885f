"""What the reader tells its user."""

from dataclasses import dataclass, field


@dataclass
class Notes:
    texts: list[str] = field(default_factory=list)
    """All that was left out, converted or assumed."""
    warnings: list[str] = field(default_factory=list)
    """Those of `texts` that need a decision."""
    questions: dict[str, str] = field(default_factory=dict)
    """The full wording of columns that have a short name, such as Q2."""

    def add(self, text: str) -> None:
        self.texts.append(text)

    def warn(self, text: str) -> None:
        self.texts.append(text)
        self.warnings.append(text)


def shorten(text: str) -> str:
    """`text` quoted for a message."""
    return repr(text if len(text) <= 40 else f"{text[:39]}…")
