"""The few associations between columns that are worth reading."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP, are_enough, count_students
from edutree.mining.associations import column_rules
from edutree.mining.coding import Coding
from edutree.primitives import information_gain
from edutree.runtime import thread_count

# A short table, not all about one column, with numbers cut into low, middle and high.
_MOST_LINKS, _LINKS_A_COLUMN, _RANGES = 8, 2, 3
# The search grows with the square of the columns.
_MOST_COLUMNS = 300
# Worth reading: about many students, usually right, and clearly more often than for everybody.
_MIN_SHARE, _MIN_CONFIDENCE, _MIN_LIFT = 0.03, 0.7, 1.3
_COLUMNS = ["condition", "consequence", "students", "confidence", "base_rate"]


def strongest_links(
    X: pd.DataFrame,
    y: NDArray[Any],
    held_out: NDArray[np.bool_],
    students: NDArray[np.intp],
    n_jobs: int | None,
) -> pd.DataFrame:
    """Rules from one column to another, with `confidence` and `base_rate` on the held-out rows.

    They are chosen on the other rows, by how many more students they fit than chance would. Of
    a very wide table, only the columns that tell most about `y` are searched.
    """
    threads = thread_count(n_jobs)
    coding, seen = Coding.learn(X[~held_out], _RANGES, threads)
    min_count = max(SMALLEST_GROUP, int(_MIN_SHARE * seen.shape[1]))
    gains = information_gain(seen.T, y[~held_out], n_jobs=n_jobs)
    columns = np.sort(np.argsort(-gains, kind="stable")[:_MOST_COLUMNS])
    rules = column_rules(seen[columns], min_count, _MIN_CONFIDENCE, 1, n_jobs)
    rules = rules.assign(column=columns[rules["column"]], column_1=columns[rules["column_1"]])
    ties = ["column_1", "code_1", "column", "code"]
    rules = rules[rules["lift"] >= _MIN_LIFT].sort_values(
        ["leverage", "confidence", *ties], ascending=[False, False] + [True] * len(ties)
    )
    codes = coding.encode(X, threads)
    rows, pairs, uses = [], set(), np.zeros(len(codes), dtype=int)
    for rule in rules.itertuples():
        pair = frozenset([rule.column_1, rule.column])
        if pair in pairs or uses[list(pair)].max() >= _LINKS_A_COLUMN:
            continue
        meets, follows = codes[rule.column_1] == rule.code_1, codes[rule.column] == rule.code
        if not are_enough(students[meets & held_out]):
            continue
        pairs.add(pair)
        uses[list(pair)] += 1
        sides = (rule.column_1, [rule.code_1]), (rule.column, [rule.code])
        texts = (str(coding.condition(*side)) for side in sides)
        rows.append(
            (
                *texts,
                count_students(students[meets]),
                follows[meets & held_out].mean(),
                follows[held_out].mean(),
            )
        )
        if len(rows) == _MOST_LINKS:
            break
    return pd.DataFrame(rows, columns=_COLUMNS)
