"""The stored form of what the checks said and did."""

from edutree.storage.kinds import Kind


class Finding(Kind, at="edutree.checks.findings:Finding"):
    kind: str
    text: str
    columns: tuple[str, ...]
    warning: bool


class Season(Kind, at="edutree.checks.cleaning:Season"):
    start: str
    first: float
    last: float


class Cleaning(Kind, at="edutree.checks.cleaning:Cleaning"):
    date_formats: dict[str, str]
    missing_codes: dict[str, tuple[str, ...]]
    seasons: dict[str, Season]
    pseudonyms: dict[str, tuple[str, ...]]
    free_text: tuple[str, ...]


class Codebook(Kind, at="edutree.checks.codebook:Codebook"):
    names: dict[str, str]
    values: dict[str, dict[str, str]]
