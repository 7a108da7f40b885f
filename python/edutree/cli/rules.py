"""`edutree rules`."""

from typing import Annotated

from typer import Option

from edutree.cli import options
from edutree.cli.groups import RuleOptions
from edutree.cli.outputs import check_outputs
from edutree.cli.reading import Source
from edutree.cli.terminal import say_list, say_written


def rules(
    source: Source,
    roles: RuleOptions,
    target: options.Target,
    out: options.OutFolder,
    max_rules: Annotated[int, Option("--max-rules", metavar="N", help="The most rules.")] = 10,
    max_conditions: Annotated[
        int, Option("--max-conditions", metavar="N", help="The most conditions in a rule.")
    ] = 4,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find a few IF-THEN rules for an outcome, checked on held-out students."""
    from edutree.jobs import rule_finding
    from edutree.report.rules_report import cautions, summary

    check_outputs(
        [out / name for name in rule_finding.FILES],
        inputs=[source.file, roles.labels],
        overwrite=overwrite,
    )
    frame = source.read(roles)
    found = rule_finding.rules(
        frame,
        target,
        max_rules=max_rules,
        max_conditions=max_conditions,
        random_state=seed,
        n_jobs=threads,
        **roles.keywords(frame),
    )
    written = rule_finding.write_rules(found, out, source=source.file.name, overwrite=overwrite)
    say_list("Notes", [finding.text for finding in found.findings if not finding.warning])
    say_list("In short", summary(found))
    lines = [
        f"{rule.Index + 1}. {rule.rule} ({rule.students:,} students; right for "
        f"{rule.confidence:.0%} of those held out, base rate {rule.base_rate:.0%})"
        for rule in found.rules.itertuples()
    ]
    say_list("Rules", lines)
    say_list("Where not to trust them", cautions(found))
    say_written(*written)
