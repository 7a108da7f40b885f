"""Whole numbers that stand for categories, in jobs whose results are read as words."""

from collections.abc import Collection

import pandas as pd

from edutree.checks.findings import Finding
from edutree.checks.preparation import as_categories
from edutree.wording import listed


def codes_as_categories(
    X: pd.DataFrame, findings: list[Finding], keep: Collection[str]
) -> tuple[pd.DataFrame, list[Finding]]:
    """Act on the checks' finding about category codes, and say so in its place.

    A forest copes with codes as amounts, but "higher marital status" means nothing to a reader.
    """
    others = [finding for finding in findings if finding.kind != "codes"]
    found = [name for finding in findings if finding.kind == "codes" for name in finding.columns]
    if not (names := [name for name in found if name not in keep]):
        return X, others
    text = (
        f"The whole numbers in {listed(names, 12)} look like category codes, and are used as such. "
        "Name other such columns in `categorical=`, and any that are amounts in `keep=`."
    )
    converted = X.assign(**{name: as_categories(X[name]) for name in names})
    return converted, [*others, Finding("codes", text, tuple(names))]
