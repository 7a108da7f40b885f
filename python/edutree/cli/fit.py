"""`edutree fit`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from edutree.cli import options
from edutree.cli.groups import FitOptions
from edutree.cli.outputs import check_outputs
from edutree.cli.reading import Source, is_records
from edutree.cli.records import (
    input_files,
    read_records,
    refuse_without_records,
    say_records_study,
    whole_days,
)
from edutree.cli.terminal import say, say_list, say_table, say_written

if TYPE_CHECKING:
    from edutree.study.study import Study

_MODELS = (
    "cascade (the default; for records, smooth-cascade), logistic, ridge, random-forest, lightgbm, "
    "light-xdf, mfnn and others; a name that is not known lists them all."
)


def fit(
    source: Source,
    roles: FitOptions,
    target: options.Target,
    out: options.OutFolder,
    day: options.Days = None,
    figures: options.Figures = None,
    model: Annotated[str | None, Option("--model", metavar="NAME", help=_MODELS)] = None,
    sampler: options.Sampler = None,
    history: options.History = None,
    max_columns: Annotated[
        int | None,
        Option(
            "--max-columns", metavar="N", help="Use only the N best columns, and show the cost."
        ),
    ] = None,
    outcome: Annotated[
        str | None,
        Option("--outcome", metavar="VALUE", help="The outcome whose list the report judges."),
    ] = None,
    top: options.Top = "10%",
    per: Annotated[
        str | None,
        Option("--per", metavar="COLUMN", help="Judge that list within each course or class too."),
    ] = None,
    confidence: Annotated[
        float,
        Option("--confidence", metavar="SHARE", help="For intervals and the review mark."),
    ] = 0.9,
    tolerance: options.Tolerance = None,
    time_limit: Annotated[
        float | None, Option("--time-limit", metavar="SECONDS", help="For all the fitting.")
    ] = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Learn from past students; write the model and its report."""
    from edutree import jobs
    from edutree.jobs import fitting

    check_outputs(
        [out / name for name in fitting.FILES],
        inputs=[*input_files(source.file), roles.labels],
        overwrite=overwrite,
    )
    refuse_without_records(source.file, day=day, figures=figures)
    days = whole_days(day) or []
    records = read_records(source) if is_records(source.file) else None
    frame = source.read(roles) if records is None else records.roster.table
    settings: dict[str, Any] = {
        "sampler": sampler,
        "history": [options.names(exam, frame.columns) for exam in history or []],
        "max_columns": max_columns,
        "outcome": outcome,
        "top": top,
        "per": per,
        "confidence": confidence,
        "tolerance": tolerance,
        "time_limit": time_limit,
        "scheduler": scheduler,
        "random_state": seed,
        "n_jobs": threads,
        "verbose": sys.stderr.isatty(),
        **roles.keywords(frame),
    }
    settings |= {k: v for k, v in {"model": model, "figures": figures}.items() if v is not None}
    write = partial(fitting.write_fit, folder=out, source=source.file.name, overwrite=overwrite)
    if records is None:
        study = fitting.fit(frame, target, **settings)
        written = write(study)
        say_study(study)
    else:
        by_day = jobs.fit_records(records, target, days, **settings)
        written = write(by_day)
        say_records_study(by_day)
    say_written(*written)


def say_study(study: "Study") -> None:
    """Print what the report opens with, and the scores."""
    from edutree.report import verdict
    from edutree.report.doubts import doubts
    from edutree.report.labels import labelled
    from edutree.report.score_table import score_table

    study = labelled(study)
    say(f"Predicting {study.target.name!r} as {study.target.describe()}.\n")
    say_list("Notes", [finding.text for finding in study.findings if not finding.warning])
    say_table(score_table(study))
    say_list("In short", [*verdict.summary(study), verdict.how_tested(study)])
    say_list("Where not to trust it", doubts(study))
