"""`check`: what was read, and what would spoil a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from edutree.checks.cohorts import cohort_split
from edutree.checks.columns import read_column
from edutree.checks.findings import Finding
from edutree.checks.preparation import Roles, named_frame, prepare
from edutree.errors import InputError
from edutree.evaluation.target import Target
from edutree.runtime import map_long

if TYPE_CHECKING:
    from edutree.study.study import Study


@dataclass(frozen=True)
class Checked:
    """The `findings`, and a row in `columns` for each: its type, gaps, distinct values and use."""

    target: Target
    columns: pd.DataFrame
    findings: list[Finding]

    def __str__(self) -> str:
        return "\n".join([self.columns.to_string(index=False), *map(str, self.findings)])


def check(
    data: Any,
    target: str | None = None,
    *,
    study: "Study | None" = None,
    latest: Any = None,
    **roles: Unpack[Roles],
) -> Checked:
    """Check a table as `fit` would, given its `target`; or as `predict` would, given a `study`.

    `latest` and `roles` are those of `fit`.
    """
    if study is not None and target is None:
        uses = dict.fromkeys(study.predictors, "predictor") | {study.id_column or "": "ID"}
        return Checked(study.target, _columns(named_frame(data), uses), study.check(data))
    if target is None or study is not None:
        raise InputError(
            "Give either `target=`, to check a table to learn from, or `study=`, "
            "to check new students against a fitted model."
        )
    prepared = prepare(data, target, **roles)
    findings = prepared.findings
    if prepared.cohort is not None:
        name, _ = cohort_split(prepared.table[prepared.cohort], latest)
        findings = [*findings, Finding("cohort", f"The latest cohort, to test on, is {name}.")]
    return Checked(prepared.target, _columns(prepared.table, prepared.uses), findings)


def _columns(table: pd.DataFrame, uses: dict[str, str]) -> pd.DataFrame:
    def describe(cells: pd.Series) -> dict[str, Any]:
        return {
            "column": cells.name,
            "type": read_column(cells)[0].kind,
            "gaps": int(cells.isna().sum()),
            "distinct": cells.nunique(),
            "use": uses.get(str(cells.name), "not used"),
        }

    columns = (cells for _, cells in table.items())
    return pd.DataFrame(map_long(describe, len(table), columns, n_jobs=None))
