"""`edutree profile`."""

from typing import Annotated

from typer import Option

from edutree.cli import options
from edutree.cli.groups import ProfileOptions
from edutree.cli.outputs import check_outputs
from edutree.cli.reading import Source
from edutree.cli.terminal import say_list, say_table, say_written


def profile(
    source: Source,
    roles: ProfileOptions,
    out: options.OutFolder,
    target: Annotated[
        str | None,
        Option(
            "--target",
            "--outcome",
            metavar="COLUMN",
            help="An outcome to show for each group. It has no part in making them.",
        ),
    ] = None,
    groups: Annotated[
        int | None,
        Option("--groups", metavar="K", help="The number of groups; by default the clearest."),
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find groups of similar students, and those who fit no group."""
    from edutree.jobs import profiling
    from edutree.report.profile_report import cautions, outcomes_table, summary

    check_outputs(
        [out / name for name in profiling.FILES],
        inputs=[source.file, roles.labels],
        overwrite=overwrite,
    )
    frame = source.read(roles)
    found = profiling.profile(
        frame,
        target,
        groups=groups,
        random_state=seed,
        n_jobs=threads,
        **roles.keywords(frame),
    )
    written = profiling.write_profile(found, out, source=source.file.name, overwrite=overwrite)
    say_list("Notes", [finding.text for finding in found.findings if not finding.warning])
    say_list("In short", summary(found))
    rows = found.groups.itertuples()
    say_list("Groups", [f"{r.group}: {r.students:,} students, {r.description}" for r in rows])
    if len(found.outcomes):
        say_table(outcomes_table(found))
    say_list("How far to trust it", cautions(found))
    say_written(*written)
