"""`edutree profile` as a function."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from edutree.checks.findings import Finding
from edutree.checks.leaks import LEFT_OUT, leave_out_leaks
from edutree.checks.preparation import STAGES, check_table
from edutree.checks.privacy import SMALLEST_GROUP, count_students
from edutree.checks.roles import ColumnRoles, Roles
from edutree.checks.table import CheckedTable, named_frame
from edutree.checks.target import read_target
from edutree.description.profile import LOOSE, Profile
from edutree.errors import InputError
from edutree.mining.kmeans import ImprovedKMeans
from edutree.runtime import RandomState, check_whole
from edutree.storage import atomic
from edutree.tables import write_table
from edutree.wording import counted, listed

FILES = ("report.html", "groups.csv", "outliers.csv")
# Nobody reads about more groups than these, whether asked for or chosen.
MOST_GROUPS, _MOST_GROUPS_CHOSEN = 50, 8
_GROUPS_OF_A_CROWD = 4


def profile(
    data: Any,
    target: str | None = None,
    *,
    groups: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    **roles: Unpack[Roles],
) -> Profile:
    """Sort students into groups of similar ones, and find those who fit no group.

    Parameters
    ----------
    data
        A table with a row for each student.
    target
        An outcome to show for each group. Neither it nor a copy of it shapes the groups.
    groups
        The number of groups. By default that which gives the most distinct ones, or four if
        the students form one crowd.
    roles
        As in `fit`. `columns` names those to compare students by; by default all that the checks
        leave. Without an ID, the results have `row`, which counts from 1.
    """
    table = named_frame(data).reset_index(drop=True)
    if len(table) < SMALLEST_GROUP:
        raise InputError(
            f"The table has {counted(len(table), 'row')}; groups need at least {SMALLEST_GROUP}."
        )
    checked = _checked(table, ColumnRoles.of(table.columns, target, roles, data=data), n_jobs)
    if not checked.predictors:
        raise InputError(
            f"No column is left to compare students by; the table has {listed(table.columns)}. "
            "Name columns that describe the students in `columns=`."
        )
    X = checked.table[checked.predictors]
    room = count_students(checked.students) // (2 * SMALLEST_GROUP)
    model = ImprovedKMeans(
        "auto" if groups is None else check_whole("groups", groups, 1, min(MOST_GROUPS, len(X))),
        max_clusters=int(np.clip(room, 2, _MOST_GROUPS_CHOSEN)),
        scale=True,
        random_state=random_state,
        n_jobs=n_jobs,
    ).fit(X)
    # Any crowd halves best, which tells a reader little.
    is_crowd = model.n_clusters_ == 2 and model.silhouettes_.get(2, 1) < LOOSE
    if is_crowd and _GROUPS_OF_A_CROWD in model.silhouettes_:
        model.set_params(n_clusters=_GROUPS_OF_A_CROWD).fit(X)
    if groups is not None and model.n_clusters_ < groups:
        text = "There are fewer groups than asked, because so many students have the same values."
        checked = checked.adding(Finding("few_groups", text))
    return Profile.of(model, checked, table)


def write_profile(
    found: Profile, folder: atomic.PathLike, *, source: str = "", overwrite: bool = False
) -> list[Path]:
    """Write `report.html`, `groups.csv` and `outliers.csv`: all three or none.

    `source` names the data under the report's title. A file that exists is replaced only with
    `overwrite`.
    """
    from edutree.report.profile_report import profile_report

    paths = [Path(folder) / name for name in FILES]
    with atomic.writing_all(paths, overwrite=overwrite) as (report, groups, outliers):
        report.write_text(profile_report(found, source), encoding="utf-8")
        write_table(found.students, groups)
        write_table(found.outliers, outliers)
    return paths


def _checked(table: pd.DataFrame, roles: ColumnRoles, n_jobs: int | None) -> CheckedTable:
    """The checked table with every row: students with no outcome yet have a group too."""
    if roles.target is None:
        return check_table(table, roles, n_jobs)
    known = check_table(table, roles, n_jobs, STAGES[: STAGES.index(read_target) + 1])
    known = leave_out_leaks(known)
    leaks = [finding for finding in known.findings if finding.kind in LEFT_OUT]
    dropped = [*roles.drop, roles.target, *(name for leak in leaks for name in leak.columns)]
    checked = check_table(table, replace(roles, target=None, drop=dropped), n_jobs)
    about_target = [f for f in known.findings if f.kind in ("missing_code", "wild_target")]
    about_target = [finding for finding in about_target if roles.target in finding.columns]
    return checked.changed(y=known.y).adding(*leaks, *about_target)
