"""`edutree rules` as a function."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from edutree.checks.bands import cut, lowest_marks
from edutree.checks.findings import Finding
from edutree.checks.preparation import Prepared, prepare
from edutree.checks.privacy import SMALLEST_GROUP, count_students
from edutree.checks.roles import Roles
from edutree.checks.table import named_frame
from edutree.description.rulebook import Rulebook
from edutree.errors import InputError
from edutree.evaluation.target import make_target
from edutree.mining.coding import readable_cuts
from edutree.runtime import RandomState, check_whole, draw_seed
from edutree.storage import atomic
from edutree.tables import write_table
from edutree.wording import counted, listed

FILES = ("report.html", "rules.csv", "tree.dot", "matches.csv")
# A third is held out, and no figure is given for fewer than ten.
_FEWEST_STUDENTS = 3 * SMALLEST_GROUP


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
    """Find a few IF-THEN rules for `target`, and check them on students who were held out.

    Those are the latest cohort if the table has cohorts, and else a random third.

    Parameters
    ----------
    data, target
        A table with a row for each student, and its outcome. A numeric outcome is cut into three
        bands, unless `bands` gives others.
    max_rules, max_conditions
        The most rules, and the most conditions in one.
    roles
        As in `fit`.
    """
    check_whole("max_rules", max_rules, 1)
    check_whole("max_conditions", max_conditions, 1)
    table = named_frame(data)
    prepared = prepare(table, target, n_jobs=n_jobs, **roles)
    if (n_students := count_students(prepared.students)) < _FEWEST_STUDENTS:
        raise InputError(
            f"{target!r} is known for only {counted(n_students, 'student')}; rules need at least "
            f"{_FEWEST_STUDENTS} to be learnt and checked, and a few hundred to be of use."
        )
    return Rulebook.learn(
        _in_bands(prepared) if prepared.target.task == "regression" else prepared,
        table,
        max_rules=max_rules,
        max_depth=max_conditions,
        latest=roles.get("latest"),
        seed=draw_seed(random_state),
        n_jobs=n_jobs,
    )


def write_rules(
    found: Rulebook, folder: atomic.PathLike, *, source: str = "", overwrite: bool = False
) -> list[Path]:
    """Write `report.html`, `rules.csv`, `tree.dot` and `matches.csv`: all four or none.

    `source` names the data under the report's title. A file that exists is replaced only with
    `overwrite`.
    """
    from edutree.report.rules_report import rules_report

    paths = [Path(folder) / name for name in FILES]
    with atomic.writing_all(paths, overwrite=overwrite) as (report, table, dot, matches):
        report.write_text(rules_report(found, source), encoding="utf-8")
        write_table(found.rules.drop(columns="conditions").round(3), table)
        write_table(found.matches, matches)
        dot.write_text(found.tree.to_dot(), encoding="utf-8")
    return paths


def _in_bands(data: Prepared) -> Prepared:
    """A numeric target as bands of about equal size."""
    cuts = readable_cuts(data.y.to_numpy(), 3).tolist()
    bands = lowest_marks(cuts)
    target, y = make_target(cut(data.y, bands), "classification")
    text = (
        f"{target.name!r} is a number, so it was cut into bands of about equal size: "
        f"{listed(target.classes, quoted=False)}. Give `bands=`, such as fail:0,pass:60."
    )
    note = Finding("bands", text, (target.name,))
    return replace(data, target=replace(target, bands=bands), y=y, findings=[note, *data.findings])
