"""The students who meet each rule. Those whose outcome is still open can be helped."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.categories import as_categories
from edutree.checks.preparation import Prepared
from edutree.checks.spellings import known_categories
from edutree.checks.table import holds_text
from edutree.description.students import student_columns, with_students
from edutree.encoding import INFREQUENT


def rows_without_target(table: pd.DataFrame, data: Prepared) -> pd.DataFrame:
    """The rows of `table` that `data` lacks, under their positions, with values like its own."""
    rows, _ = data.cleaning.apply(table.reset_index(drop=True).drop(index=data.rows))
    for name, past in data.X.items() if len(rows) else ():
        if holds_text(past):
            known = set(as_categories(past).cat.categories)
            new = set(as_categories(rows[name]).cat.categories) - known
            pooled = dict.fromkeys(new if INFREQUENT in known else (), INFREQUENT)
            rows[name] = as_categories(rows[name], pooled | known_categories(new, known))
    return rows


def matches(
    data: Prepared, others: pd.DataFrame, rules: pd.DataFrame, numbers: NDArray[np.intp]
) -> pd.DataFrame:
    """Rule by rule, the rows that meet it, with what it says and what happened.

    `numbers` gives the rule, or 0, for the rows of `data` and then for the `others`.
    """
    parts = [student_columns(data.table, data.uses, data.rows)]
    parts += [student_columns(others, data.uses, others.index)] if len(others) else []
    who = pd.concat(parts, ignore_index=True)
    real = pd.Series(np.asarray(data.y), dtype=object).reindex(who.index)
    rows = np.lexsort((real.notna(), numbers))[np.count_nonzero(numbers == 0) :]
    met = rules.iloc[numbers[rows] - 1]
    results = {
        "rule": numbers[rows],
        "conditions": met["conditions"].array,
        "outcome": met["outcome"].array,
        "real_outcome": real.to_numpy()[rows],
    }
    return with_students(who.iloc[rows], pd.DataFrame(results))
