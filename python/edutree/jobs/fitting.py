"""`fit`: from a table to a tested model, its report and its scores."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from edutree.checks.findings import warn
from edutree.checks.preparation import Prepared, Roles
from edutree.errors import InputError
from edutree.evaluation.models import make_model, model_names
from edutree.jobs.cluster import on_cluster
from edutree.jobs.preparing import prepare_to_learn
from edutree.prediction.ranking import Top, list_length
from edutree.report.figures_file import figures
from edutree.runtime import RandomState, check_number, check_whole, draw_seed
from edutree.storage import atomic, save
from edutree.study.learner import Learner
from edutree.study.study import Study
from edutree.study.training import train
from edutree.wording import closest

FILES = ("model.edutree", "report.html", "metrics.json")


def fit(
    data: Any,
    target: str,
    *,
    model: Any = "cascade",
    history: Sequence[Sequence[str]] | None = None,
    max_columns: int | None = None,
    latest: Any = None,
    outcome: Any = None,
    top: Top = "10%",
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
    history
        Each exam's score columns, oldest first. MFNN needs it.
    max_columns
        Choose this many columns, and report what that costs.
    latest
        The latest value of `cohort`, where the names do not show it.
    outcome, top
        The list of students that the report judges and audits, as in `flag`.
    confidence
        The share of students whose interval, or set of plausible classes, should hold the truth.
    tolerance
        How far off a predicted score may be and count as a hit.
    time_limit
        Seconds for all the fits together.
    scheduler
        The address of a Dask scheduler to fit on.
    **roles
        `id`, `task`, `bands`, `order`, `drop`, `keep`, `categorical`, `cohort`, `audit` and
        `baseline`, as the command's options; see `edutree.checks.preparation.Roles`.
    """
    list_length(top, 1)
    check_number("confidence", confidence, 0.5, 0.999)
    for option, value in {"tolerance": tolerance, "time_limit": time_limit}.items():
        if value is not None:
            check_number(option, value, 0)
    prepared, exams = prepare_to_learn(data, target, [model], history, latest, roles, n_jobs)
    warn(prepared.findings)

    seed = draw_seed(random_state)
    estimator = _estimator(model, prepared, exams, seed, n_jobs)
    if time_limit is not None and "time_limit" not in estimator.get_params():
        raise InputError(f"Only the cascades take `time_limit=`; leave it out for {model}.")
    count = _column_count(max_columns, prepared, exams)
    with on_cluster(scheduler):
        return train(
            prepared,
            Learner(estimator, list(prepared.X.columns), count, seed, n_jobs),
            model_name=model if isinstance(model, str) else type(model).__name__,
            history=exams,
            latest=latest,
            outcome=outcome,
            top=top,
            confidence=confidence,
            tolerance=tolerance,
            time_limit=time_limit,
            verbose=verbose,
        )


def write_fit(
    study: Study, folder: atomic.PathLike, *, source: str = "", overwrite: bool = False
) -> list[Path]:
    """Write `model.edutree`, `report.html` and `metrics.json`: all three or none.

    `source` names the data under the report's title. A file that exists is replaced only with
    `overwrite`.
    """
    from edutree.report.study_report import study_report

    paths = [Path(folder) / name for name in FILES]
    with atomic.writing_all(paths, overwrite=overwrite) as (model, report, metrics):
        save(study, model)
        report.write_text(study_report(study, source), encoding="utf-8")
        metrics.write_text(json.dumps(figures(study), indent=2) + "\n", encoding="utf-8")
    return paths


def _estimator(
    model: Any, data: Prepared, exams: list[list[str]], seed: int, n_jobs: int | None
) -> Any:
    task = data.target.task
    if not isinstance(model, str):
        if task == "classes" and not hasattr(model, "predict_proba"):
            raise InputError(
                f"{data.target.name!r} has classes, and {type(model).__name__} gives no "
                "probabilities; choose a classifier that does, or task='regression'."
            )
        return model
    if model not in (usable := model_names(task, storable=True)):
        raise InputError(
            f"`model={model!r}` is not one that `fit` can use and save for {task}."
            f"{closest(model, usable)} Choose from {', '.join(usable)}; `edutree compare` has more."
        )
    return make_model(model, task, history=exams, random_state=seed, n_jobs=n_jobs)


def _column_count(max_columns: int | None, data: Prepared, exams: list[list[str]]) -> int | None:
    """How many columns to choose, or None if there is no need to."""
    if max_columns is None or check_whole("max_columns", max_columns, 1) >= data.X.shape[1]:
        return None
    if exams:
        raise InputError("`history=` needs all of its columns; leave out `max_columns=`.")
    return max_columns
