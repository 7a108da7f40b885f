"""`edutree compare`."""

import sys
from typing import Annotated

from typer import Option

from edutree.cli import options
from edutree.cli.groups import TrialOptions
from edutree.cli.outputs import check_outputs
from edutree.cli.reading import Source
from edutree.cli.terminal import say, say_list, say_table, say_written
from edutree.errors import InputError

_MODELS = (
    "The models, such as cascade,light-xdf,svm. By default the cascade, a forest, two boosters, a "
    "linear model and a baseline. A name that is not known lists them all."
)


def compare(
    source: Source,
    roles: TrialOptions,
    target: options.Target,
    out: options.OutFolder,
    models: Annotated[
        list[str] | None, Option("--models", "--model", metavar="NAME,NAME", help=_MODELS)
    ] = None,
    splits: Annotated[
        int | None, Option("--splits", metavar="N", help="By default 10, or 5 from 5,000 rows.")
    ] = None,
    test_size: Annotated[
        float | None,
        Option("--test-size", metavar="SHARE", help="The share held out; by default 0.2."),
    ] = None,
    score: Annotated[
        str | None,
        Option("--score", metavar="NAME", help="What ranks the models, such as macro_f1 or mae."),
    ] = None,
    sampler: options.Sampler = None,
    history: options.History = None,
    tolerance: options.Tolerance = None,
    cutoffs: Annotated[
        str | None,
        Option("--cutoffs", metavar="N,N", help="Count a score in the right band as a hit."),
    ] = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score several models on the same students, and say which lead is more than noise."""
    from edutree.jobs import comparing
    from edutree.report import comparison_verdict

    check_outputs(
        [out / name for name in comparing.FILES],
        inputs=[source.file, roles.labels],
        overwrite=overwrite,
    )
    frame = source.read(roles)
    compared = comparing.compare(
        frame,
        target,
        models=list(dict.fromkeys(options.names(models))) or None,
        sampler=sampler,
        n_splits=splits,
        test_size=test_size,
        score=score,
        history=[options.names(exam, frame.columns) for exam in history or []],
        tolerance=tolerance,
        cutoffs=None if cutoffs is None else _marks(cutoffs),
        scheduler=scheduler,
        random_state=seed,
        n_jobs=threads,
        verbose=sys.stderr.isatty(),
        **roles.keywords(frame),
    )
    written = comparing.write_compare(compared, out, source=source.file.name, overwrite=overwrite)
    say(f"Predicting {compared.target.name!r} as {compared.target.describe()}.\n")
    say_list("Notes", [finding.text for finding in compared.findings if not finding.warning])
    say_table(comparison_verdict.score_table(compared, brief=True))
    say_list(
        "In short", [*comparison_verdict.summary(compared), comparison_verdict.how_tested(compared)]
    )
    say_list("Where not to trust it", comparison_verdict.doubts(compared))
    say_list("Failed", [f"{name}: {why}" for name, why in compared.comparison.failures.items()])
    say_written(*written)


def _marks(text: str) -> list[float]:
    try:
        return [float(mark) for mark in options.names(text)]
    except ValueError as error:
        raise InputError(f"--cutoffs {text} is not allowed; give marks such as 60,85.") from error
