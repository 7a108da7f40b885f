"""`edutree check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from edutree.cli import options
from edutree.cli.groups import FitOptions
from edutree.cli.new_students import read_new_students
from edutree.cli.reading import Source, is_records, say_findings
from edutree.cli.records import When, read_records, refuse_without_records, whole_days
from edutree.cli.terminal import say, say_list, say_table
from edutree.errors import InputError

if TYPE_CHECKING:
    from edutree.checks.findings import Finding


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
    day: options.Days = None,
    date: options.Date = None,
    threads: options.Threads = None,
) -> None:
    """Show what was read, and what would spoil a model."""
    refuse_without_records(source.file, day=day, date=date)
    days = whole_days(day)
    if not is_records(source.file):
        findings = _check_table(source, roles, target, model, threads)
    elif model is None:
        if date is not None:
            raise InputError("`date=` goes with `study=`. For past students, give `day=`.")
        findings = _check_records(source, roles, target, days, threads)
    else:
        if target is not None or len(days or []) > 1:
            raise InputError("With `study=`, give one `day=` or a `date=`, and no `target=`.")
        inputs = read_new_students(model, source, When(days[0] if days else None, date))
        findings = inputs.study.check(inputs.data, **inputs.keywords)
    say_findings(findings)
    if not any(finding.warning for finding in findings):
        say("No warnings.")
    if target is None and model is None:
        say("Add --target COLUMN to look for columns that give it away, too.")


def _check_table(
    source: Source, roles: FitOptions, target: str | None, model: Path | None, threads: int | None
) -> "list[Finding]":
    from edutree.jobs.checking import check

    inputs = None if model is None else read_new_students(model, source, When())
    frame = inputs.data if inputs else source.read(roles)
    study: Any = inputs.study if inputs else None
    checked = check(frame, target, study=study, n_jobs=threads, **roles.keywords(frame))
    if checked.target is not None:
        say(f"The target {checked.target.name!r} has {checked.target.describe()}.\n")
    say_table(checked.columns)
    return checked.findings


def _check_records(
    source: Source,
    roles: FitOptions,
    target: str | None,
    days: list[int] | None,
    threads: int | None,
) -> "list[Finding]":
    from edutree.jobs.checking_records import check_records
    from edutree.wording import listed

    records = read_records(source)
    keywords = roles.keywords(records.roster.table)
    checked = check_records(records, target, days, n_jobs=threads, **keywords)
    say()
    say_table(checked.tables)
    say_list(
        "What each table adds",
        (f"{table}: {'; '.join(columns)}" for table, columns in checked.columns.items()),
    )
    if target is not None:
        say_list("The students' columns", (f"{name}: {use}" for name, use in checked.uses.items()))
        say("A quick model's score on held-out students")
        say_table(checked.scores)
    unknown = (f"{log.table}: {listed(log.unknown_ids)}" for log in records.logs if log.unknown_ids)
    say_list(f"IDs that are not in {records.roster.name}", unknown)
    return checked.findings
