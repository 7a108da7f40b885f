"""This week's list beside the last one."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.identifiers import refuse_cut_ids
from edutree.checks.table import named_frame
from edutree.errors import InputError
from edutree.evaluation.target import Target
from edutree.prediction.keys import NO_KEY, shared_keys
from edutree.prediction.layout import Layout
from edutree.prediction.new_students import NewStudents
from edutree.prediction.outcomes import Outcome, labelled_outcome
from edutree.prediction.summaries import Floats
from edutree.wording import listed, matching_columns

NEW, STILL_LISTED = "new", "still listed"
DROPPED_OFF, GONE = "dropped off", "no longer in the table"


def refuse_other_outcome(previous: Any, wanted: Outcome, target: Target) -> None:
    """Beside a list for something else, "new" and "dropped off" would mean nothing."""
    label = getattr(previous, "attrs", {}).get("outcome")
    if label not in (None, wanted.label) and labelled_outcome(label, target) != wanted:
        raise InputError(
            f"The list in `previous=` was made for {label}, and this one is for {wanted.label}. "
            "Give the same `outcome=`, or leave out `previous=`."
        )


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
    gone = np.isnan(current)
    dropped = (
        earlier[left]
        .drop(columns="rank")
        .assign(
            previous_rank=pd.to_numeric(earlier["rank"][left], errors="coerce"),
            probability=current,
            status=np.where(gone, GONE, DROPPED_OFF),
        )
    )
    text = (
        f"Beside the previous list: {(~stayed).sum():,} new, {stayed.sum():,} still listed, "
        f"{(~gone).sum():,} {DROPPED_OFF}, and {gone.sum():,} {GONE}."
    )
    findings = [Finding("previous", text)]
    if len(before) and not np.isin(before[before != NO_KEY], now).any():
        text = (
            f"Nobody on the list in `previous=` is in this table, going by {listed(keys)}. See "
            "that it is the right list."
        )
        findings.append(Finding("other_students", text, tuple(keys), warning=True))
    return np.where(stayed, STILL_LISTED, NEW), dropped.reset_index(drop=True), findings


def _earlier_list(previous: Any, students: NewStudents) -> tuple[pd.DataFrame, list[str]]:
    """The list's ranks and the user's own columns, and those by which to find its students."""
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
    layout = Layout.of(earlier.columns, "The table in `previous=`")
    if layout.kind != "list" or students.keys[0] not in earlier.columns:
        lacking = students.keys[0] if layout.kind == "list" else "rank"
        raise InputError(
            f"The table in `previous=` has no column {lacking!r}; give a list that `flag` made for "
            "the same students."
        )
    earlier = earlier.rename(columns=layout.renamed)[[*layout.labels, "rank"]]
    refuse_cut_ids(earlier[students.keys[0]])
    return earlier, [name for name in students.keys if name in earlier.columns]
