"""Which students have finished, and which of the roster's columns were only known at the end."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from edutree.checks.findings import Finding
from edutree.checks.names import words_of
from edutree.errors import InputError
from edutree.records.roster import Mask, Roster, Rows
from edutree.wording import listed

# A column waits for the end if it is filled this much less often for the present students.
_NEARLY_NONE = 0.05
# A school-leaving date or grade is known for nearly all, and a withdrawal for fewer than this.
_MOST_WHO_LEAVE = 0.75
_LEAVING = re.compile(
    r"\b(left|leav|withdr|un(regist|enrol)|deregist|drop|exit|quit)|退学|退课|离校", re.IGNORECASE
)


@dataclass(frozen=True)
class Progress:
    """For each row of the roster: whether it has an outcome, and whether its class is `running`.

    In a running class only those who left have an outcome yet, and it is a bad one. Learning from
    them, or testing on them, would mislead.
    """

    has_outcome: Mask
    running: Mask
    classes: Rows

    @classmethod
    def of(cls, roster: Roster, target: str) -> Self:
        if target not in roster.table:
            nobody = np.zeros(len(roster), dtype=bool)
            return cls(nobody, ~nobody, roster.classes)
        has_outcome = _filled(roster.table[target])
        stayed = np.isnan(roster.left)
        has_years = roster.cohorts.any() or np.ptp(np.nan_to_num(roster.start))
        if not has_years and has_outcome[stayed].any():
            # Nothing tells one year from another, so the empty cells alone mark the present one.
            return cls(has_outcome, ~has_outcome, (~has_outcome).astype(np.intp))
        waiting = np.bincount(roster.classes, stayed & ~has_outcome)
        running = waiting > np.bincount(roster.classes, stayed) / 2
        return cls(has_outcome, running[roster.classes], roster.classes)

    @property
    def past(self) -> Mask:
        return self.has_outcome & ~self.running

    @property
    def present(self) -> Mask:
        """Those without an outcome; but not the odd empty cell of a finished class."""
        return ~self.has_outcome & (self.running if self.running.any() else True)

    @property
    def with_classmates(self) -> Mask:
        """The present students, and the others of their classes."""
        return np.isin(self.classes, self.classes[self.present])


def outcome_columns(
    roster: Roster, target: str, declared: Sequence[str], keep: Collection[str] = ()
) -> tuple[list[str], list[Finding]]:
    """The columns, other than the target, that may hold what happened after the day."""
    if target == roster.names.get("left"):
        raise InputError(
            f"{target!r} is the leaving date, which no snapshot holds. For `target=`, add a column "
            "that says yes or no for past students and is empty for the present ones."
        )
    if kept := [name for name in keep if name in declared or name == roster.names.get("left")]:
        raise InputError(
            f"{kept[0]!r} is only known at the end, so it cannot be a predictor; take it out of "
            "`keep=`."
        )
    settled = {target, *declared, *keep, *roster.names.values()}
    table, progress = roster.table, Progress.of(roster, target)
    findings = []

    def leave_out(names: list[str], why: str) -> list[str]:
        if names:
            text = f"Left out {listed(names)}: {why}. Name in `keep=` any known from the start."
            findings.append(Finding("outcome_column", text, tuple(names)))
        settled.update(names)
        return names

    found = [name for name in _leaving_dates(roster) if name not in settled]
    settled.update(found)
    if found and "left" not in roster.names:
        text = (
            f"Left out {listed(found)}, which seems to say when a student left. If so, add left = "
            f'"{found[0]}" to [students]: else those who have gone count as enrolled, which '
            "flatters every score."
        )
        findings.append(Finding("leaving_date", text, tuple(found), warning=True))
    elif found:
        leave_out(found, "they seem to say when a student left")
    for number, (file, added) in enumerate(roster.files):
        others = [name for name in added if name not in settled]
        # A roster describes people in words; a sheet of results is joined to it, or is all numbers.
        only_numbers = all(pd.api.types.is_numeric_dtype(table[name]) for name in others)
        if target in added and (number or (only_numbers and len(roster.files) > 1)):
            found += leave_out(others, f"they come with {target!r} in {file}, a table of results")
    if progress.present.any() and progress.past.any():
        filled = {name: _filled(table[name]) for name in table if name not in settled}
        waiting = [
            name
            for name, cells in filled.items()
            if cells[progress.present].mean() <= _NEARLY_NONE * cells[progress.past].mean()
            and cells[progress.past].any()
        ]
        found += leave_out(waiting, f"like {target!r}, they are empty for the present students")
    return [name for name in [*declared, *found] if name != target], findings


def _leaving_dates(roster: Roster) -> list[str]:
    """Columns of dates or days that are named for leaving, and empty for those who stayed."""
    return [
        name
        for name, cells in roster.table.items()
        if _LEAVING.search(" ".join(words_of(name)))
        and cells.dtype.kind in "Mif"
        and cells.notna().mean() < _MOST_WHO_LEAVE
    ]


def _filled(cells: pd.Series) -> Mask:
    filled = cells.notna()
    if cells.dtype.kind == "O":
        filled &= cells.astype(str).str.strip() != ""
    return np.asarray(filled, dtype=bool)
