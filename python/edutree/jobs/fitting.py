"""`fit`: from a table to a tested model, its report and its scores."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from edutree.checks.findings import warn
from edutree.checks.roles import Roles
from edutree.errors import InputError
from edutree.jobs.cluster import on_cluster
from edutree.jobs.preparing import prepare_to_learn
from edutree.prediction.ranking import Top
from edutree.records.study import RecordsStudy
from edutree.report.figures_file import figures
from edutree.runtime import RandomState, draw_seed
from edutree.storage import atomic, save
from edutree.study.plan import make_plan
from edutree.study.settings import Settings
from edutree.study.study import Study
from edutree.study.training import make_study, train
from edutree.wording import find_column

FILES = ("model.edutree", "report.html", "metrics.json")


def fit(
    data: Any,
    target: str,
    *,
    model: Any = "cascade",
    sampler: Any = None,
    history: Sequence[Sequence[str]] | None = None,
    max_columns: int | None = None,
    outcome: Any = None,
    top: Top = "10%",
    per: str | None = None,
    confidence: float = 0.9,
    tolerance: float | None = None,
    time_limit: float | None = None,
    scheduler: str | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
    **roles: Unpack[Roles],
) -> Study:
    """Check a table, score a model on students that it has not seen, and fit it on all of them.

    Parameters
    ----------
    data, target
        A pandas or polars frame, and the column to predict.
    model
        A name, such as "ada-mdf" or "mfnn", or an unfitted estimator that takes frames.
    sampler
        Rebalances the classes inside a cascade: a name such as "smote", or a sampler.
    history
        Each exam's score columns, oldest first. MFNN needs it.
    max_columns
        Choose this many columns, and report what that costs.
    outcome, top
        The list of students that the report judges and audits, as in `flag`.
    per
        A column, such as the course. Such a list is also judged within each of its groups.
    confidence
        The share of students whose interval, or set of plausible classes, should hold the truth.
    tolerance
        How far off a predicted score may be and count as a hit.
    time_limit
        Seconds for all the fits together.
    scheduler
        The address of a Dask scheduler to fit on.
    **roles
        `id`, `task`, `bands`, `order`, `columns`, `drop`, `keep`, `categorical`, `missing`,
        `min_frequency`, `cohort`, `latest`, `audit`, `baseline` and `labels`, as the command's
        options; see `edutree.checks.roles.Roles`.
    """
    if hasattr(data, "snapshots"):
        raise InputError("Records are fitted day by day; use `edutree.jobs.fit_records`.")
    prepared, exams = prepare_to_learn(
        data, target, [model], history, roles, n_jobs, outcome=outcome
    )
    settings = Settings(
        model=model,
        sampler=sampler,
        history=exams,
        max_columns=max_columns,
        latest=roles.get("latest"),
        outcome=outcome,
        top=top,
        per=None if per is None else find_column(per, prepared.table.columns, "per"),
        confidence=confidence,
        tolerance=tolerance,
        time_limit=time_limit,
        seed=draw_seed(random_state),
        n_jobs=n_jobs,
        verbose=verbose,
    )
    plan = make_plan(prepared, settings)
    warn(prepared.findings)
    with on_cluster(scheduler):
        trained = train(plan)
    study = make_study(trained)
    warn(study.findings[len(prepared.findings) :])
    return study


def write_fit(
    study: Study | RecordsStudy,
    folder: atomic.PathLike,
    *,
    source: str = "",
    overwrite: bool = False,
) -> list[Path]:
    """Write `model.edutree`, `report.html` and `metrics.json`: all three or none.

    `source` names the data under the report's title. A file that exists is replaced only with
    `overwrite`.
    """
    from edutree.report import records_report
    from edutree.report.study_report import study_report

    if isinstance(study, Study):
        page, scores = study_report(study, source), figures(study)
    else:
        page, scores = records_report.page(study, source), records_report.figures(study)
    paths = [Path(folder) / name for name in FILES]
    with atomic.writing_all(paths, overwrite=overwrite) as (model, report, metrics):
        save(study, model)
        report.write_text(page, encoding="utf-8")
        metrics.write_text(json.dumps(scores, indent=2) + "\n", encoding="utf-8")
    return paths
