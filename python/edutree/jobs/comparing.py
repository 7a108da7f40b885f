"""`compare`: several models on one table, and their report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from edutree.checks.cohorts import cohort_split
from edutree.checks.findings import warn
from edutree.checks.preparation import Prepared
from edutree.checks.roles import NONE, Roles
from edutree.errors import InputError
from edutree.evaluation.compare import Models, labelled
from edutree.evaluation.compare import compare as compare_models
from edutree.evaluation.comparison import Comparison
from edutree.evaluation.metrics import TITLES
from edutree.evaluation.step import HitRule
from edutree.jobs.cluster import on_cluster
from edutree.jobs.preparing import prepare_to_learn
from edutree.runtime import RandomState
from edutree.storage import atomic
from edutree.study.comparison import ComparisonStudy
from edutree.tables import write_table
from edutree.wording import listed, number

FILES = ("report.html", "scores.csv", "splits.csv")


def compare(
    data: Any,
    target: str,
    *,
    models: Models = None,
    sampler: Any = None,
    n_splits: int | None = None,
    test_size: float | None = None,
    score: str | None = None,
    history: Sequence[Sequence[str]] | None = None,
    tolerance: float | None = None,
    cutoffs: Sequence[float] | None = None,
    scheduler: str | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
    **roles: Unpack[Roles],
) -> ComparisonStudy:
    """Check a table as `fit` does, and score several models on the same splits.

    The scores are in the result's `comparison`. `edutree.compare` explains `models`, `sampler`,
    `n_splits`, `test_size`, `score`, `tolerance` and `cutoffs`, and `jobs.fit` the rest. With a
    cohort there is one split, which tests on the latest cohort.
    """
    given = labelled(models)
    if n_splits is not None or test_size is not None:
        # Random splits were asked for, so no cohort is sought.
        roles["cohort"] = roles.get("cohort") or NONE
    prepared, exams = prepare_to_learn(data, target, given.values(), history, roles, n_jobs)
    warn(prepared.findings)
    latest_cohort, splits = None, None
    if prepared.cohort is not None:
        if n_splits is not None or test_size is not None:
            raise InputError(
                "`cohort=` sets the one split; leave out `n_splits=` and `test_size=`."
            )
        latest_cohort, split = cohort_split(prepared.table[prepared.cohort], roles.get("latest"))
        splits = [split]
    baseline = [] if prepared.baseline is None else [prepared.baseline]
    with on_cluster(scheduler):
        comparison = compare_models(
            given or None,
            prepared.table[[*prepared.X.columns, *baseline]],
            prepared.y,
            task=prepared.target.task,
            sampler=sampler,
            n_splits=n_splits,
            test_size=test_size,
            splits=splits,
            groups=prepared.groups,
            baseline=prepared.baseline,
            history=exams,
            tolerance=tolerance,
            cutoffs=cutoffs,
            score=score,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
    return ComparisonStudy(
        comparison=comparison,
        target=prepared.target,
        n_rows=len(prepared.X),
        latest_cohort=latest_cohort,
        codebook=prepared.codebook,
        hit_rule=_hit_rule(prepared, tolerance, cutoffs),
        uses=prepared.uses,
        findings=tuple(prepared.findings),
    )


def write_compare(
    compared: ComparisonStudy, folder: atomic.PathLike, *, source: str = "", overwrite: bool = False
) -> list[Path]:
    """Write `report.html`, `scores.csv` and `splits.csv`: all three or none.

    `source` names the data under the report's title. A file that exists is replaced only with
    `overwrite`.
    """
    from edutree.report.comparison_report import comparison_report

    paths = [Path(folder) / name for name in FILES]
    with atomic.writing_all(paths, overwrite=overwrite) as (report, scores, splits):
        report.write_text(comparison_report(compared, source), encoding="utf-8")
        write_table(_by_model(compared.comparison), scores)
        write_table(compared.comparison.scores.reset_index(), splits)
    return paths


def _hit_rule(
    data: Prepared, tolerance: float | None, cutoffs: Sequence[float] | None
) -> str | None:
    rule = HitRule(tolerance, cutoffs).settled(data)
    if rule.cutoffs is not None:
        marks = listed(map(number, rule.cutoffs), quoted=False)
        return f"in the right band of those cut at {marks}"
    return None if rule.tolerance is None else f"within {number(rule.tolerance)} of the real score"


def _by_model(comparison: Comparison) -> pd.DataFrame:
    columns = {}
    for name, values in comparison.summary.items():
        columns[name] = values
        if name in TITLES:
            bounds = comparison.intervals(name)
            columns |= {f"{name}_{side}": bounds[side] for side in ("low", "high")}
    columns["p_value_against_best"] = comparison.leads()["p_value"]
    columns["error"] = pd.Series(comparison.failures, dtype=object)
    models = pd.Index([*comparison.summary.index, *comparison.failures], name="model")
    return pd.DataFrame(columns).reindex(models).reset_index()
