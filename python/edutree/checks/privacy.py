"""What a report or a model file may show."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# A figure about fewer students than this could be traced to one of them.
SMALLEST_GROUP = 10


def are_enough(students: NDArray[np.intp]) -> bool:
    """Whether rows, each given by its student's number, are enough students to show a figure."""
    # The first rows nearly always settle it, which spares sorting a million.
    return any(len(np.unique(part)) >= SMALLEST_GROUP for part in (students[:100], students))


def count_students(students: NDArray[np.intp]) -> int:
    """The number of different students among rows that are given by their students' numbers."""
    return len(pd.unique(students))


def students_by_value(cells: pd.Series, students: NDArray[np.intp]) -> pd.Series:
    """For each value in a column, the number of different students who hold it."""
    codes, values = pd.factorize(cells)
    known = codes >= 0
    codes = codes[known]
    if len(students) and students.max() + 1 < len(students):
        codes = pd.unique(codes * len(students) + students[known]) // len(students)
    return pd.Series(
        np.bincount(codes, minlength=len(values)), pd.Index(list(values), dtype=object)
    )
