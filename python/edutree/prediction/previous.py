"""This week's list beside the last one."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.identifiers import refuse_cut_ids
from edutree.checks.table import named_frame
from edutree.encoding import category_text
from edutree.errors import InputError
from edutree.prediction.keys import NO_KEY, shared_keys
from edutree.prediction.new_students import NewStudents
from edutree.prediction.summaries import Floats
from edutree.wording import counted, listed, matching_columns

NEW, STILL_LISTED = "new", "still listed"
DROPPED_OFF, GONE = "dropped off", "no longer in the table"
_MOST_NAMED = 200


def compare_lists(
    previous: Any, students: NewStudents, rows: NDArray[np.intp], probabilities: Floats
) -> tuple[NDArray[np.str_], pd.DataFrame, list[Finding]]:
    """The `status` of each listed row, those of `previous` who are listed no more, and a note.

    `probabilities` are those of all the students.
    """
    earlier, keys = _earlier_list(previous, students)
    before, now = shared_keys(earlier, students.table, keys)
    stayed = np.isin(now[rows], before) & (now[rows] != NO_KEY)
    left = ~np.isin(before, now[rows]) & (before != NO_KEY)
    current = pd.Series(probabilities).groupby(now).max().reindex(before[left]).to_numpy()
    labels = earlier.columns[: earlier.columns.get_loc("rank")].union(keys, sort=False)
    dropped = earlier.loc[left, labels].assign(
        previous_rank=pd.to_numeric(earlier["rank"][left], errors="coerce"),
        probability=current,
        status=np.where(np.isnan(current), GONE, DROPPED_OFF),
    )
    text = (
        f"Beside the previous list, {(~stayed).sum():,} of those listed are new, and "
        f"{stayed.sum():,} still listed."
    )
    findings = [Finding("previous", text), *_name_dropped(dropped, keys)]
    if len(before) and not np.isin(before[before != NO_KEY], now).any():
        text = (
            f"Nobody on the list in `previous=` is in this table, going by {listed(keys)}. See "
            "that it is the right list."
        )
        findings.append(Finding("other_students", text, tuple(keys), warning=True))
    return np.where(stayed, STILL_LISTED, NEW), dropped.reset_index(drop=True), findings


def _earlier_list(previous: Any, students: NewStudents) -> tuple[pd.DataFrame, list[str]]:
    """The list as a frame, and the columns by which to find its students."""
    if not students.keys:
        raise InputError(
            "`previous=` finds students by their ID, and "
            + (
                f"the table has no column {students.id_column!r}; add it."
                if students.id_column
                else "the model knows no ID column; fit it again with `id=`."
            )
        )
    earlier = named_frame(previous)
    earlier = earlier.rename(columns=matching_columns(students.keys, earlier.columns))
    if lacking := [name for name in (students.keys[0], "rank") if name not in earlier.columns]:
        raise InputError(
            f"The table in `previous=` has no column {listed(lacking)}; give a list that `flag` "
            "made for the same students."
        )
    refuse_cut_ids(earlier[students.keys[0]])
    return earlier, [name for name in students.keys if name in earlier.columns]


def _name_dropped(dropped: pd.DataFrame, keys: list[str]) -> list[Finding]:
    findings = []
    for status, words in {
        DROPPED_OFF: "Dropped off the list",
        GONE: "Listed before, but no longer in the table",
    }.items():
        rows = dropped.loc[dropped["status"] == status, keys].dropna(axis=1, how="all")
        if len(rows):
            names = [" ".join(map(category_text, row)) for row in rows.itertuples(index=False)]
            text = (
                f"{words}: {counted(len(names), 'student')} "
                f"({keys[0]} {listed(names, _MOST_NAMED, quoted=False)})."
            )
            if len(names) > _MOST_NAMED:
                text += " A list that is written as .xlsx has them all."
            findings.append(Finding("dropped_off", text))
    return findings
