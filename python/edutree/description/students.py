"""Results for each row, labelled with whose they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.identifiers import name_columns


def student_columns(table: pd.DataFrame, uses: Mapping[str, str], positions: Any) -> pd.DataFrame:
    """The ID, or else `row` from the rows' `positions` in the user's table; then any names."""
    ids = [name for name, use in uses.items() if use == "ID"]
    columns = table[[*ids, *name_columns(uses)]].reset_index(drop=True)
    if not ids:
        columns.insert(0, "row", np.asarray(positions) + 1)
    return columns


def with_students(students: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The two frames side by side, row for row."""
    students = students.rename(columns=lambda name: f"{name} (ID)" if name in results else name)
    return pd.concat([part.reset_index(drop=True) for part in (students, results)], axis=1)
