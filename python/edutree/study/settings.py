"""How a study is to be made."""

from dataclasses import dataclass
from typing import Any

from edutree.prediction.ranking import Top, list_length
from edutree.runtime import check_number, check_whole


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `jobs.fit`, which explains them, apart from the roles of the columns."""

    model: Any
    sampler: Any
    history: list[list[str]]
    max_columns: int | None
    latest: Any
    outcome: Any
    top: Top
    per: str | None
    confidence: float
    tolerance: float | None
    time_limit: float | None
    seed: int
    n_jobs: int | None
    verbose: int

    def __post_init__(self) -> None:
        list_length(self.top, 1)
        check_number("confidence", self.confidence, 0.5, 0.999)
        if self.max_columns is not None:
            check_whole("max_columns", self.max_columns, 1)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, 0)
