"""`edutree rules` as a function."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from edutree.checks.codes import codes_as_categories
from edutree.checks.findings import Finding
from edutree.checks.preparation import Prepared, Roles, prepare
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.checks.target import read_target
from edutree.description.rulebook import Rulebook
from edutree.errors import InputError
from edutree.mining.coding import readable_cuts
from edutree.runtime import RandomState, check_whole, draw_seed
from edutree.storage import atomic
from edutree.tables import write_table
from edutree.wording import as_list, listed

FILES = ("report.html", "rules.csv", "tree.dot")
_FEWEST_ROWS = 3 * SMALLEST_GROUP


def rules(
    data: Any,
    target: str,
    *,
    max_rules: int = 10,
    max_conditions: int = 4,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    **roles: Unpack[Roles],
) -> Rulebook:
    """Find a few IF-THEN rules for `target`, and check them on a held-out third of the students.

    Parameters
    ----------
    data, target
        A table with a row for each student, and its outcome. A numeric outcome is cut into three
        bands, unless `bands` gives others.
    max_rules, max_conditions
        The most rules, and the most conditions in one.
    roles
        As in `fit`: `id`, `bands`, `order`, `drop`, `keep`, `categorical`.
    """
    limits = (
        check_whole("max_rules", max_rules, 1),
        check_whole("max_conditions", max_conditions, 1),
    )
    prepared = prepare(data, target, n_jobs=n_jobs, **roles)
    if len(prepared.X) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(prepared.X)} rows have a value in {target!r}; rules need at least "
            f"{_FEWEST_ROWS} to be learnt and checked, and a few hundred to be of use."
        )
    X, findings = codes_as_categories(prepared.X, prepared.findings, as_list(roles.get("keep")))
    prepared = replace(prepared, X=X, findings=findings)
    if prepared.target.task == "regression":
        prepared = _in_bands(prepared)
    return Rulebook.learn(prepared, *limits, draw_seed(random_state), n_jobs)


def write_rules(
    found: Rulebook, folder: atomic.PathLike, *, source: str = "", overwrite: bool = False
) -> list[Path]:
    """Write `report.html`, `rules.csv` and `tree.dot`: all three or none.

    `source` names the data under the report's title. A file that exists is replaced only with
    `overwrite`.
    """
    from edutree.report.rules_report import rules_report

    paths = [Path(folder) / name for name in FILES]
    with atomic.writing_all(paths, overwrite=overwrite) as (report, table, dot):
        report.write_text(rules_report(found, source), encoding="utf-8")
        write_table(found.rules.drop(columns="conditions").round(3), table)
        dot.write_text(found.tree.to_dot(), encoding="utf-8")
    return paths


def _in_bands(data: Prepared) -> Prepared:
    """A numeric target as bands of about equal size."""
    cuts = readable_cuts(data.y.to_numpy(), 3).tolist()
    target, y, remarks = read_target(data.y, None, cuts, [])
    text = (
        f"{target.name!r} is a number, so it was cut into bands of about equal size: "
        f"{listed(target.classes, quoted=False)}. Give `bands=`, such as fail:0,pass:60."
    )
    note = Finding("bands", text, (target.name,))
    return replace(data, target=target, y=y, findings=[note, *data.findings, *remarks])
