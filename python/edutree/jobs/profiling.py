"""`edutree profile` as a function."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.codes import codes_as_categories
from edutree.checks.columns import check_columns
from edutree.checks.findings import Finding
from edutree.checks.preparation import Names, as_categories, named_frame
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.spellings import with_usual_spellings
from edutree.description.profile import LOOSE, Profile
from edutree.errors import InputError
from edutree.mining.kmeans import ImprovedKMeans
from edutree.runtime import RandomState, check_whole
from edutree.storage import atomic
from edutree.tables import write_table
from edutree.wording import as_list, counted, find_column, listed

FILES = ("report.html", "groups.csv", "outliers.csv")
MOST_GROUPS = 50
_MOST_GROUPS_CHOSEN, _GROUPS_OF_A_CROWD = 8, 4


def profile(
    data: Any,
    *,
    columns: Names = None,
    groups: int | None = None,
    id: str | None = None,
    drop: Names = None,
    keep: Names = None,
    categorical: Names = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> Profile:
    """Sort students into groups of similar ones, and find those who fit no group.

    Parameters
    ----------
    data
        A table with a row for each student.
    columns
        The columns to compare students by. By default all but IDs, names and constant columns.
    groups
        The number of groups. By default that which gives the most distinct ones, or four if
        the students form one crowd.
    id
        The column that names a student in the results. By default an ID-like one, or else `row`,
        which counts from 1.
    drop, keep, categorical
        Columns to leave out, to use whatever the checks find, and whose numbers are codes.
    """
    table = named_frame(data).reset_index(drop=True)
    if len(table) < SMALLEST_GROUP:
        raise InputError(
            f"The table has {counted(len(table), 'row')}; groups need at least {SMALLEST_GROUP}."
        )
    given = {"columns": columns, "id": id, "drop": drop, "keep": keep, "categorical": categorical}
    named = {
        option: [find_column(name, table.columns, f"--{option}") for name in as_list(names)]
        for option, names in given.items()
    }
    table = table.assign(**{name: as_categories(table[name]) for name in named["categorical"]})
    X, ids, findings = _sort_columns(table, named, n_jobs)
    model = ImprovedKMeans(
        "auto" if groups is None else check_whole("groups", groups, 1, min(MOST_GROUPS, len(X))),
        max_clusters=int(np.clip(len(X) // (2 * SMALLEST_GROUP), 2, _MOST_GROUPS_CHOSEN)),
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
        findings.append(Finding("few_groups", text))
    return Profile.of(model, X, ids, findings)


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


def _sort_columns(
    table: pd.DataFrame, named: dict[str, list[str]], n_jobs: int | None
) -> tuple[pd.DataFrame, pd.Series, list[Finding]]:
    """The columns to compare by, the IDs, and what the checks found in the columns wanted."""
    rest = table.drop(columns=[*named["id"], *named["drop"]])
    given_ids = table[named["id"][0]] if named["id"] else None
    checks = check_columns(rest, [], [*named["keep"], *named["columns"]], given_ids, n_jobs=n_jobs)
    wanted = [name for name in dict.fromkeys(named["columns"] or rest.columns) if name in rest]
    X = rest[[name for name in wanted if name not in checks.left_out]]
    if X.columns.empty:
        raise InputError(
            f"No column is left to compare students by; the table has {listed(table.columns)}. "
            "Name columns that describe the students in `columns=`."
        )
    id_column = checks.id_column
    ids = pd.Series(table.index + 1, name="row") if id_column is None else table[id_column]
    if named["columns"]:
        checks = check_columns(X, [], X.columns, n_jobs=n_jobs)
    X, spellings = with_usual_spellings(X, X.columns)
    X, findings = codes_as_categories(X, [*spellings, *checks.findings], named["keep"])
    return X, ids, findings
