"""`edutree demo`."""

import shlex
import sys
from pathlib import Path

from edutree.cli import options
from edutree.cli.outputs import check_outputs
from edutree.cli.records import say_records_study
from edutree.cli.terminal import say, say_list, say_table


def demo(out: options.OutFolder = Path("demo"), overwrite: options.Overwrite = False) -> None:
    """Run the whole job on synthetic records."""
    from edutree.jobs import demonstration as job
    from edutree.report.follow_up_report import summary

    check_outputs([out / name for name in job.FILES], inputs=[], overwrite=overwrite)
    say("These students are synthetic: edutree generated them, and none is a real person.\n")
    shown = job.demo(out, overwrite=overwrite, verbose=sys.stderr.isatty())
    say_records_study(shown.study)
    say("The first of this year's students to contact:")
    first = shown.contacts.nlargest(5, "probability")
    say_table(first[["student_id", "tutor", "probability", "status", "reason_1"]])
    say_list("At the end of the term", summary(shown.follow_up))
    say(f"Open {out / 'report.html'}, {out / job.LIST} and {out / job.EVALUATION / 'report.html'}.")
    say(f"These commands do the same. Copy {out / job.RECORDS} to describe your own tables.")
    flag = f"flag run/model.edutree {job.RECORDS} --outcome yes --per tutor"
    say(f"  cd {shlex.quote(str(out))}")
    for command in (
        f"check {job.RECORDS} --target at_risk",
        f"fit {job.RECORDS} --target at_risk --day {','.join(map(str, job.DAYS))} --out run",
        f"{flag} --day {job.LAST_WEEK} --out week7.xlsx",
        f"{flag} --day {job.DAYS[-1]} --previous week7.xlsx --out week8.xlsx",
        f"evaluate week7.xlsx week8.xlsx --outcomes {job.OUTCOMES} --target at_risk --out review",
    ):
        say(f"  edutree {command}")
