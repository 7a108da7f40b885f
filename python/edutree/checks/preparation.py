"""From a user's table to predictors, a target and groups. Every job that learns starts here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np
import pandas as pd

from edutree.checks.columns import check_columns
from edutree.checks.findings import Finding
from edutree.checks.repeats import repeated_rows
from edutree.checks.spellings import with_usual_spellings
from edutree.checks.target import Bands, read_target
from edutree.encoding import as_frame, category_text
from edutree.errors import InputError
from edutree.evaluation.dataset import Dataset
from edutree.wording import as_list, counted, find_column, listed, refuse_repeated_columns

Names: TypeAlias = str | Sequence[str] | None


class Roles(TypedDict, total=False):
    """What the columns are for. Each key is also an option of the commands."""

    id: str | None
    """Identifies a student, whose rows then stay together. By default an ID-like column."""
    task: str | None
    """ "classification" or "regression". By default it is told from the target."""
    bands: Bands | None
    """Cuts a numeric target into classes: {"fail": 0, "pass": 60} gives each one's lowest mark."""
    order: Sequence[Any] | None
    """The classes, from lowest to highest."""
    drop: Names
    """Left out."""
    keep: Names
    """Used, whatever the checks find."""
    categorical: Names
    """Their numbers are codes, not amounts."""
    cohort: str | None
    """The year or term, to test on the latest. Not a predictor."""
    audit: Names
    """Groups to compare the model's errors between. Not predictors."""
    baseline: str | None
    """The result of the school's present formula. Not a predictor."""


@dataclass(frozen=True)
class Prepared(Dataset):
    """A table made ready to learn from, without the rows that have no target.

    `table` has every column, and `X` the predictors. `uses` says what became of each column.
    """

    table: pd.DataFrame
    X: pd.DataFrame
    id: str | None
    cohort: str | None
    audit: list[str]
    baseline: str | None
    uses: dict[str, str]
    findings: list[Finding]


def prepare(
    data: Any, target: str, *, n_jobs: int | None = None, **roles: Unpack[Roles]
) -> Prepared:
    """Check a table, and sort its columns by what they are for."""
    if unknown := roles.keys() - Roles.__annotations__.keys():
        raise TypeError(f"Unknown argument {listed(sorted(unknown))}.")
    table = named_frame(data)
    target = find_column(target, table.columns, "target")
    named = {
        role: [find_column(name, table.columns, role) for name in as_list(roles.get(role))]
        for role in ("drop", "baseline", "audit", "cohort", "id", "keep", "categorical")
    }
    uses = _given_uses(target, named)
    table, findings = _rows_with_target(table, target)
    task = roles.get("task") or ("classification" if target in named["categorical"] else None)
    goal, y, remarks = read_target(
        table[target], task, roles.get("bands"), as_list(roles.get("order"))
    )
    for name in named["categorical"]:
        table[name] = as_categories(table[name])

    forms = [y, table[target].astype(float)] if goal.bands else [y]
    table, spellings = with_usual_spellings(table, table.columns.drop([target, *named["drop"]]))
    ids = table[named["id"][0]] if named["id"] else None
    checks = check_columns(table.drop(columns=list(uses)), forms, named["keep"], ids, n_jobs=n_jobs)
    uses |= {name: f"left out: {why}" for name, why in checks.left_out.items()}
    X = table.drop(columns=list(uses))
    if X.columns.empty:
        others = [f"{name!r} ({use})" for name, use in uses.items()]
        raise InputError(
            f"No column is left to predict from; the table has {listed(others, quoted=False)}. "
            "Add columns that describe the students, or name one in `keep=`."
        )
    id_column = checks.id_column
    groups, repeats = repeated_rows(X, y, None if id_column is None else table[id_column])
    if id_column is not None:
        uses[id_column] = "ID"
    return Prepared(
        table=table,
        X=X,
        y=y,
        target=goal,
        groups=groups,
        id=id_column,
        cohort=next(iter(named["cohort"]), None),
        audit=list(dict.fromkeys(named["audit"])),
        baseline=next(iter(named["baseline"]), None),
        uses={name: uses.get(name, "predictor") for name in table.columns},
        findings=[*findings, *remarks, *spellings, *checks.findings, *repeats],
    )


def named_frame(data: Any) -> pd.DataFrame:
    """A pandas frame whose columns have different names, all text."""
    frame = as_frame(data).rename(columns=str)
    frame.attrs = {}
    refuse_repeated_columns(frame.columns)
    return frame


def as_categories(values: pd.Series) -> pd.Series:
    """The values as a categorical of text, in which 3, 3.0 and "3" are one category."""
    codes, uniques = pd.factorize(values)
    merged, texts = pd.factorize(pd.Index([category_text(value) for value in uniques], dtype=str))
    categories = pd.Categorical.from_codes(np.append(merged, -1)[codes], texts)
    return pd.Series(categories, values.index, name=values.name)


def _given_uses(target: str, named: dict[str, list[str]]) -> dict[str, str]:
    words = {"drop": "dropped", "baseline": "baseline", "audit": "audit", "cohort": "cohort"}
    uses = {}
    for role, use in (words | {"id": "ID"}).items():
        for name in named[role]:
            if name == target or name in named["keep"]:
                other = "target" if name == target else "keep"
                raise InputError(
                    f"{name!r} is given for both `{other}=` and `{role}=`; choose one."
                )
            uses[name] = use
    return uses | {target: "target"}


def _rows_with_target(table: pd.DataFrame, target: str) -> tuple[pd.DataFrame, list[Finding]]:
    known = table[target].notna()
    if table[target].dtype.kind == "O":
        known &= table[target].astype(str).str.strip() != ""
    if not known.any():
        raise InputError(
            f"The target {target!r} is empty. Learn from a file of past students, whose outcome is "
            "known, and then give this one to `edutree predict`."
        )
    if known.all():
        return table.reset_index(drop=True), []
    text = f"Left out {counted(int((~known).sum()), 'row')} without a target value in {target!r}."
    return table[known].reset_index(drop=True), [Finding("no_target", text, (target,))]
