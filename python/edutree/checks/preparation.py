"""From a user's table to predictors, a target and groups. Every job starts here.

The table passes through `STAGES` in a row. Each takes a `CheckedTable` and gives another, with
columns set aside or cleaned and a finding that says so. Without a target, the stages about the
target do nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.categories import as_categories
from edutree.checks.cleaning import Cleaning
from edutree.checks.codebook import Codebook
from edutree.checks.codes import read_codes_as_categories
from edutree.checks.cohorts import find_cohort
from edutree.checks.constants import leave_out_constants
from edutree.checks.dates import align_years, read_dates_in_text
from edutree.checks.findings import Finding
from edutree.checks.identifiers import set_identifiers_aside
from edutree.checks.leaks import leave_out_leaks
from edutree.checks.missing import clear_missing_codes, clear_wild_targets
from edutree.checks.protected import audit_protected
from edutree.checks.rare_text import (
    hash_free_text,
    hide_rare_categories,
    leave_out_free_text,
    trim_codebook,
)
from edutree.checks.repeats import repeated_rows
from edutree.checks.roles import ColumnRoles, Roles
from edutree.checks.spellings import merge_spellings
from edutree.checks.table import CheckedTable, named_frame
from edutree.checks.target import drop_rows_without_target, read_target
from edutree.errors import InputError
from edutree.evaluation.dataset import Dataset
from edutree.wording import listed

STAGES: tuple[Callable[[CheckedTable], CheckedTable], ...] = (
    # Who the students are, and what the cells say.
    merge_spellings,
    read_dates_in_text,
    set_identifiers_aside,
    clear_missing_codes,
    # What is to be predicted.
    clear_wild_targets,
    drop_rows_without_target,
    read_target,
    # Which columns may be predictors.
    leave_out_constants,
    audit_protected,
    find_cohort,
    leave_out_free_text,
    read_codes_as_categories,
    leave_out_leaks,
    # The form in which a model gets them.
    hash_free_text,
    hide_rare_categories,
    align_years,
    trim_codebook,
)


@dataclass(frozen=True)
class Prepared(Dataset):
    """A table made ready to learn from, without the rows that have no target.

    `table` has every column, and `X` the predictors. `students` numbers each row's student, `rows`
    gives its position in the user's table, and `uses` says what became of each column. `cleaning`
    must be applied to new students too.
    """

    table: pd.DataFrame
    X: pd.DataFrame
    students: NDArray[np.intp]
    rows: NDArray[np.intp]
    id: str | None
    cohort: str | None
    audit: list[str]
    baseline: str | None
    uses: dict[str, str]
    findings: list[Finding]
    cleaning: Cleaning
    codebook: Codebook


def prepare(
    data: Any, target: str, *, n_jobs: int | None = None, **roles: Unpack[Roles]
) -> Prepared:
    """Check a table, and sort its columns by what they are for."""
    table = named_frame(data)
    column_roles = ColumnRoles.of(table.columns, target, roles, data=data)
    return to_learn_from(check_table(table, column_roles, n_jobs))


def check_table(
    table: pd.DataFrame,
    roles: ColumnRoles,
    n_jobs: int | None,
    stages: Sequence[Callable[[CheckedTable], CheckedTable]] = STAGES,
) -> CheckedTable:
    """Pass a table from `named_frame` through the stages."""
    unchosen = [name for name in table.columns if roles.columns and name not in roles.required]
    uses = dict.fromkeys(unchosen, "not chosen") | roles.uses()
    checked = CheckedTable(table.reset_index(drop=True), roles, uses, n_jobs)
    codes = {name: as_categories(checked.table[name]) for name in roles.categorical}
    checked = checked.with_columns({n: cells for n, cells in codes.items() if n != roles.target})
    for stage in stages:
        checked = stage(checked)
    return checked


def to_learn_from(checked: CheckedTable) -> Prepared:
    """A checked table with a target, and which of its rows belong on one side of a split."""
    if checked.target is None or checked.y is None:
        raise InputError("Name the column to predict with `target=`.")
    if not checked.predictors:
        others = [f"{name!r} ({use})" for name, use in checked.uses.items()]
        raise InputError(
            f"No column is left to predict from; the table has {listed(others, 20, quoted=False)}. "
            "Add columns that describe the students, or name one in `keep=`."
        )
    table, roles = checked.table.reset_index(drop=True), checked.roles
    groups, repeats = repeated_rows(checked, checked.y)
    return Prepared(
        table=table,
        y=checked.y.reset_index(drop=True),
        target=checked.target,
        groups=groups,
        X=table[checked.predictors],
        students=checked.students,
        rows=checked.table.index.to_numpy(),
        id=roles.id,
        cohort=roles.cohort,
        audit=roles.audit,
        baseline=roles.baseline,
        uses={name: checked.uses.get(name, "predictor") for name in table.columns},
        findings=[*checked.findings, *repeats],
        cleaning=checked.cleaning,
        codebook=roles.codebook,
    )
