"""What this package needs of a `Study`, which is built on top of it."""

from typing import Any, Protocol

import pandas as pd

from edutree.checks.cleaning import Cleaning
from edutree.checks.codebook import Codebook
from edutree.evaluation.target import Target
from edutree.prediction.past import PastStudents
from edutree.prediction.summaries import ColumnSummary
from edutree.prediction.uncertainty import Uncertainty


class Assessed(Protocol):
    """See `Assessment`."""

    @property
    def beats_guessing(self) -> bool: ...


class FittedStudy(Protocol):
    """See `Study`."""

    @property
    def estimator(self) -> Any: ...
    @property
    def target(self) -> Target: ...
    @property
    def id_column(self) -> str | None: ...
    @property
    def columns(self) -> tuple[ColumnSummary, ...]: ...
    @property
    def past(self) -> PastStudents: ...
    @property
    def cleaning(self) -> Cleaning: ...
    @property
    def codebook(self) -> Codebook: ...
    @property
    def uses(self) -> dict[str, str]: ...
    @property
    def uncertainty(self) -> Uncertainty: ...
    @property
    def assessment(self) -> Assessed: ...
    @property
    def scores(self) -> pd.DataFrame: ...
