"""Categories in a new table that the model does not know under that name."""

from collections.abc import Collection, Sequence

import pandas as pd

from edutree.checks.categories import as_categories
from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.spellings import known_categories
from edutree.encoding import INFREQUENT, UNSEEN, Column
from edutree.prediction.summaries import Floats, read_values
from edutree.wording import counted, listed


def match_categories(
    columns: Sequence[Column], X: pd.DataFrame, values: Floats, groups: Collection[str]
) -> list[Finding]:
    """Turn new spellings and rare values into the known categories, in `X` and in `values`.

    In the columns of `groups` an unknown school stays unknown, however small it is.
    """
    findings = []
    for column, codes in zip(columns, values, strict=True):
        if column.kind != "category" or not (codes == UNSEEN).any():
            continue
        name, cells = column.name, as_categories(X[column.name])
        if known := known_categories(cells.cat.categories, column.categories):
            text = f"In {name!r}, {listed(known)} counted as {listed(known.values())}."
            findings.append(Finding("spelling", text, (name,)))
        if INFREQUENT in column.categories and name not in groups:
            counts = _may_be_rare(cells, column).drop(list(known), errors="ignore")
            known |= dict.fromkeys(counts.index, INFREQUENT)
            if len(counts):
                text = (
                    f"In {name!r}, {listed(counts.index, 5)} counted among the rare values, in "
                    f"{counted(counts.sum(), 'row')}."
                )
                findings.append(Finding("rare_values", text, (name,)))
        if known:
            X[name] = cells.map(lambda text, known=known: known.get(text, text), na_action="ignore")
            codes[:] = read_values([column], X)[0]
    return findings


def _may_be_rare(cells: pd.Series, column: Column) -> pd.Series:
    """The count of each unknown value, unless it is too common to have been pooled before."""
    counts = cells.value_counts().drop(list(column.categories), errors="ignore").sort_index()
    at_most = SMALLEST_GROUP * len(cells) / sum(column.counts)
    return counts[(counts > 0) & (counts <= at_most + 3 * at_most**0.5 + 1)]
