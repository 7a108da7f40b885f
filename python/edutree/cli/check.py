"""`edutree check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from edutree.cli import options
from edutree.cli.groups import FitOptions
from edutree.cli.reading import Source, load_study, say_findings
from edutree.cli.terminal import say, say_table


def check(
    source: Source,
    roles: FitOptions,
    target: Annotated[
        str | None, Option("--target", metavar="COLUMN", help="The column to predict.")
    ] = None,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="Check new students against this fitted model."),
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Show what was read, and what would spoil a model."""
    from edutree import jobs

    study = None if model is None else load_study(model)
    frame = source.read_for(study) if study else source.read(roles)
    checked = jobs.check(
        frame,
        target,
        study=study,
        n_jobs=threads,
        **roles.keywords(frame),
    )
    if checked.target is not None:
        say(f"The target {checked.target.name!r} has {checked.target.describe()}.\n")
    say_table(checked.columns)
    say_findings(checked.findings)
    if not any(finding.warning for finding in checked.findings):
        say("No warnings.")
    if checked.target is None:
        say("Add --target COLUMN to look for columns that give it away, too.")
