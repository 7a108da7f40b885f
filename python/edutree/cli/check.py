"""`edutree check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from edutree.cli import options
from edutree.cli.reading import Source, column_lists, load_study, say_findings
from edutree.cli.terminal import say, say_table


def check(
    file: options.File,
    target: Annotated[
        str | None, Option("--target", metavar="COLUMN", help="The column to predict.")
    ] = None,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="Check new students against this fitted model."),
    ] = None,
    id: options.Id = None,
    task: options.Task = None,
    bands: options.Bands = None,
    order: options.Order = None,
    drop: options.Drop = None,
    keep: options.Keep = None,
    categorical: options.Categorical = None,
    cohort: options.Cohort = None,
    latest: options.Latest = None,
    audit: options.Audit = None,
    baseline: options.Baseline = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
) -> None:
    """Show what was read, and what would spoil a model."""
    from edutree import jobs

    source = Source(file, sheet, encoding, header, decimal, day_first)
    study = None if model is None else load_study(model)
    frame = (
        source.read_for(study) if study else source.read(id=id, categorical=categorical, drop=drop)
    )
    checked = jobs.check(
        frame,
        target,
        study=study,
        id=id,
        task=task,
        bands=bands,
        order=options.names(order),
        cohort=cohort,
        latest=latest,
        baseline=baseline,
        **column_lists(frame, drop=drop, keep=keep, categorical=categorical, audit=audit),
    )
    say(f"The target {checked.target.name!r} has {checked.target.describe()}.\n")
    say_table(checked.columns)
    say_findings(checked.findings)
    if not any(finding.warning for finding in checked.findings):
        say("No warnings.")
