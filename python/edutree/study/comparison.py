"""A comparison of models on a school's table, with what the checks made of that table."""

from dataclasses import dataclass

from edutree.checks.codebook import Codebook
from edutree.checks.findings import Finding
from edutree.evaluation.comparison import Comparison
from edutree.evaluation.target import Target


@dataclass(frozen=True, repr=False)
class ComparisonStudy:
    """The result of `jobs.compare`. It holds totals only, never a row.

    `uses` says what became of each column, and `hit_rule` says in words what counts as a hit.
    """

    comparison: Comparison
    target: Target
    n_rows: int
    latest_cohort: str | None
    codebook: Codebook
    hit_rule: str | None
    uses: dict[str, str]
    findings: tuple[Finding, ...]

    def _repr_html_(self) -> str:
        return self.comparison._repr_html_()

    def __repr__(self) -> str:
        return repr(self.comparison)
