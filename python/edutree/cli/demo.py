"""`edutree demo`."""

import sys
from pathlib import Path

from edutree.cli import options
from edutree.cli.fit import say_study
from edutree.cli.outputs import check_outputs
from edutree.cli.terminal import say, say_table, say_written


def demo(out: options.OutFolder = Path("demo"), overwrite: options.Overwrite = False) -> None:
    """Run the whole job on synthetic students."""
    from edutree.jobs import demonstration

    paths = [out / name for name in demonstration.FILES]
    check_outputs(paths, inputs=[], overwrite=overwrite)
    say("These students are synthetic: edutree generated them, and none is a real person.\n")
    study, contacts = demonstration.demo(out, overwrite=overwrite, verbose=sys.stderr.isatty())
    say_study(study)
    say("The first of this year's students to contact:")
    say_table(contacts[["student_id", "rank", "probability", "reason_1"]].head())
    say_written(*paths)
    past, new, model, report = paths[:4]
    say(f"\nOpen {report} in a browser. These commands do the same; try them on your own files:")
    say(f"  edutree fit {past} {demonstration.FIT_OPTIONS} --out run")
    say(f"  edutree predict run/{model.name} {new} --out predictions.csv")
    say(f"  edutree flag run/{model.name} {new} --outcome yes --top 10% --out contacts.xlsx")
