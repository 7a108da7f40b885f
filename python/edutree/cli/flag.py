"""`edutree flag`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from edutree.cli import options
from edutree.cli.groups import read_codebook
from edutree.cli.new_students import read_new_students
from edutree.cli.outputs import check_table_output
from edutree.cli.reading import Source, say_findings
from edutree.cli.records import When, input_files
from edutree.cli.results import read_result
from edutree.cli.terminal import say, say_table, say_written

_OUTCOME = "A class, several (Fail,Withdrawn), or for a score such words as 'below 60'."
# More would push the warnings off the screen.
_MOST_NAMED = 30


def flag(
    model: options.ModelFile,
    source: Source,
    when: When,
    outcome: Annotated[str, Option("--outcome", metavar="VALUE", help=_OUTCOME)],
    out: options.OutFile,
    top: options.Top = "10%",
    per: Annotated[
        str | None,
        Option("--per", metavar="COLUMN", help="A list, and a sheet, for each tutor or class."),
    ] = None,
    previous: Annotated[
        Path | None,
        Option("--previous", metavar="F", help="The last list, to mark who is new and who is off."),
    ] = None,
    labels: options.Labels = None,
    include: options.Include = None,
    keep: options.Keep = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """List the students most likely to have an outcome, with reasons."""
    from edutree.jobs import predicting

    check_table_output(
        out, inputs=[model, *input_files(source.file), previous, labels], overwrite=overwrite
    )
    earlier = None if previous is None else read_result(previous)
    codebook = read_codebook(labels)
    inputs = read_new_students(model, source, when)
    copied, kept = (options.names(given, inputs.columns) for given in (include, keep))
    contacts = predicting.flag(
        inputs.study,
        inputs.data,
        outcome,
        top=top,
        per=per,
        previous=earlier,
        labels=codebook,
        include=copied,
        keep=kept,
        random_state=seed,
        n_jobs=threads,
        **inputs.keywords,
    )
    predicting.write_contacts(
        contacts,
        out,
        model=str(model),
        source=inputs.origin,
        n_jobs=threads,
        overwrite=overwrite,
    )
    say_findings(contacts.attrs["findings"])
    _say_dropped(contacts.attrs.get("dropped_off", []), has_sheet=out.suffix.lower() == ".xlsx")
    chances = contacts["probability"]
    say(
        f"Listed {len(contacts):,} of {contacts.attrs['n_students']:,} students for "
        f"{contacts.attrs['outcome']}, with probabilities from "
        f"{chances.min():.1%} to {chances.max():.1%}."
    )
    say_written(out)


def _say_dropped(students: list[dict[str, Any]], *, has_sheet: bool) -> None:
    """Name those who are listed no more. Only a workbook has room for them too."""
    import pandas as pd

    if has_sheet and len(students) > _MOST_NAMED:
        say(f"The sheet 'Dropped off' names the {len(students):,} who are listed no more.")
    elif students:
        say("Listed no more")
        say_table(pd.DataFrame(students))
