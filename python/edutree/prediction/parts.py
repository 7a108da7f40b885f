"""One table whose rows are judged by several studies, as for courses that began weeks apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.prediction.new_students import NewStudents
from edutree.prediction.peers import Rows


@dataclass(frozen=True)
class Part:
    """The `students` at some `rows` of the whole table, in rising order, with their own study."""

    rows: Rows
    students: NewStudents

    def places(self, rows: Rows) -> Rows:
        """Where those of the whole table's `rows` that are in this part stand in it."""
        return np.searchsorted(self.rows, rows[np.isin(rows, self.rows)])


def parts_of(students: NewStudents) -> list[Part]:
    """A part for each of `classmates.studies`, or else the whole table."""
    if not students.classmates.studies:
        return [Part(np.arange(len(students.table)), students)]
    classmates, parts = replace(students.classmates, studies=()), []
    for rows, study in students.classmates.studies:
        own = NewStudents.of(students.table.iloc[rows], study, classmates, students.n_jobs)
        parts.append(Part(rows, replace(own, codebook=students.codebook)))
    return parts


def gathered(parts: list[Part], values_of: Callable[[Part], NDArray[Any]]) -> NDArray[Any]:
    """The parts' values in the order of the whole table."""
    order = np.argsort(np.concatenate([part.rows for part in parts]))
    return np.concatenate([values_of(part) for part in parts])[order]
