"""`check`: what was read, and what would spoil a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from edutree.checks.cohorts import cohort_split
from edutree.checks.findings import Finding
from edutree.checks.preparation import check_table, to_learn_from
from edutree.checks.roles import ColumnRoles, Roles
from edutree.checks.table import named_frame, read_column
from edutree.errors import InputError
from edutree.evaluation.target import Target
from edutree.runtime import map_long

if TYPE_CHECKING:
    from edutree.study.study import Study


@dataclass(frozen=True)
class Checked:
    """The `findings`, and each column's `type`, `missing` and `distinct` values, and `use`."""

    target: Target | None
    columns: pd.DataFrame
    findings: list[Finding]

    def __str__(self) -> str:
        return "\n".join([self.columns.to_string(index=False), *map(str, self.findings)])


def check(
    data: Any,
    target: str | None = None,
    *,
    study: "Study | None" = None,
    n_jobs: int | None = None,
    **roles: Unpack[Roles],
) -> Checked:
    """Check a table as `fit` would, given its `target`; or as `predict` would, given a `study`.

    With neither, show what was read and run the checks that need no target. `roles` are those of
    `fit`.
    """
    table = named_frame(data)
    if study is not None:
        if target is not None:
            raise InputError(
                "Give either `target=`, to check a table to learn from, or `study=`, "
                "to check new students against a fitted model."
            )
        uses = dict.fromkeys(study.predictors, "predictor") | {study.id_column or "": "ID"}
        return Checked(study.target, _columns(table, uses, n_jobs), study.check(data))
    column_roles = ColumnRoles.of(table.columns, target, roles, data=data)
    checked = check_table(table, column_roles, n_jobs)
    findings = list(checked.findings) if target is None else to_learn_from(checked).findings
    if (cohort := column_roles.cohort) is not None:
        name, _ = cohort_split(checked.table[cohort], column_roles.latest)
        findings.append(Finding("cohort", f"The latest cohort, to test on, is {name}.", (cohort,)))
    uses = dict.fromkeys(checked.predictors, "predictor") | checked.uses
    return Checked(checked.target, _columns(checked.table, uses, n_jobs), findings)


def _columns(table: pd.DataFrame, uses: dict[str, str], n_jobs: int | None) -> pd.DataFrame:
    def describe(cells: pd.Series) -> dict[str, Any]:
        return {
            "column": cells.name,
            "type": "duration" if cells.dtype.kind == "m" else read_column(cells)[0].kind,
            "missing": int(cells.isna().sum()),
            "distinct": cells.nunique(),
            "use": uses.get(str(cells.name), "not used"),
        }

    columns = (cells for _, cells in table.items())
    return pd.DataFrame(map_long(describe, len(table), columns, n_jobs=n_jobs))
