"""`edutree evaluate`."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from edutree.cli import options
from edutree.cli.outputs import check_outputs
from edutree.cli.reading import Source, is_records
from edutree.cli.records import input_files, read_records
from edutree.cli.results import read_result
from edutree.cli.terminal import say_list, say_written

_OUTCOME = "What the lists were made for, as in flag. A workbook tells this itself."


def evaluate(
    files: Annotated[
        list[Path], Argument(metavar="F...", help="Files from flag or predict, the oldest first.")
    ],
    outcomes: Annotated[
        Path,
        Option("--outcomes", metavar="FILE", help="IDs and what happened: a table, or records."),
    ],
    target: Annotated[
        str, Option("--target", metavar="COLUMN", help="Its column that says what happened.")
    ],
    out: options.OutFolder,
    outcome: Annotated[str | None, Option("--outcome", metavar="VALUE", help=_OUTCOME)] = None,
    per: Annotated[
        str | None,
        Option("--per", metavar="COLUMN", help="Score each of its groups; by default the course."),
    ] = None,
    id: Annotated[
        str | None,
        Option("--id", metavar="COLUMN", help="The outcomes' ID, if it has another name there."),
    ] = None,
    bands: options.Bands = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score earlier lists or predictions against what happened."""
    from edutree.jobs import evaluating
    from edutree.prediction.earlier import Earlier
    from edutree.report.follow_up_report import cautions, summary

    check_outputs(
        [out / name for name in evaluating.FILES],
        inputs=[*files, *input_files(outcomes)],
        overwrite=overwrite,
    )
    results = {name: read_result(path) for name, path in _in_order(files).items()}
    ids = {id, *(column for item in results.items() for column in Earlier.of(*item).ids)}
    source = Source(outcomes, sheet, encoding, decimal=decimal)
    if is_records(outcomes):
        table: Any = read_records(source)
    else:
        table = source.read_as({name: "text" for name in ids if name is not None})
    follow_up = evaluating.evaluate(
        results, table, target, outcome=outcome, per=per, id=id, bands=bands
    )
    written = evaluating.write_evaluate(follow_up, out, source=outcomes.name, overwrite=overwrite)
    say_list("Notes", [finding.text for finding in follow_up.findings if not finding.warning])
    say_list("In short", summary(follow_up))
    say_list("Warnings", cautions(follow_up))
    say_written(*written)


def _in_order(files: list[Path]) -> dict[str, Path]:
    """The files by name, or by path if two share a name."""
    files = list(dict.fromkeys(files))
    distinct = len({path.name for path in files}) == len(files)
    named = {path.name if distinct else str(path): path for path in files}
    # A shell's week*.csv puts week 10 before week 4.
    if list(named) == sorted(named) and len({re.sub(r"\d+", "0", name) for name in named}) == 1:
        return dict(
            sorted(named.items(), key=lambda item: list(map(int, re.findall(r"\d+", item[0]))))
        )
    return named
