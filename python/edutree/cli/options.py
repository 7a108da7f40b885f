"""Arguments and options that several commands share."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[
    Path, Argument(metavar="FILE", help="A table: CSV, Excel, Parquet, SPSS, Stata or SAS.")
]


def _model_in(path: Path) -> Path:
    return path / "model.edutree" if path.is_dir() else path


ModelFile = Annotated[
    Path,
    Argument(
        metavar="MODEL",
        help="A model.edutree from `edutree fit`, or its folder.",
        callback=_model_in,
    ),
]
OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="The folder for the results.")]
OutFile = Annotated[Path, Option("--out", metavar="F", help="The .csv or .xlsx file to write.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace files that exist, but never an input.")
]

_RECORDS = "For records:"
Days = Annotated[
    list[str] | None,
    Option("--day", metavar="N,N", help=f"{_RECORDS} days from the start of a course."),
]
Day = Annotated[
    int | None,
    Option("--day", metavar="N", help=f"{_RECORDS} today, in days from the start of the course."),
]
Date = Annotated[
    str | None,
    Option("--date", metavar="DATE", help=f"{_RECORDS} today's date, such as 2025-10-27."),
]
Figures = Annotated[
    str | None,
    Option(
        "--figures",
        metavar="WHICH",
        help=f"{_RECORDS} own, relative to classmates (fit's default) or both (snapshot's).",
    ),
]

_READING = "for a file that does not show it"
Sheet = Annotated[
    list[str] | None,
    Option("--sheet", metavar="NAME", help="The sheet to read. Repeat it, or say all, to stack."),
]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="The text encoding, such as gbk.")
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether a row names the columns.")
]
Decimal = Annotated[
    str | None, Option("--decimal", metavar="MARK", help=f"The decimal mark, {_READING}.")
]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help=f"The order in dates, {_READING}.")
]

Target = Annotated[str, Option("--target", metavar="COLUMN", help="The column to predict.")]
Id = Annotated[
    str | None, Option("--id", metavar="COLUMN", help="The column that identifies a student.")
]
Task = Annotated[
    str | None,
    Option(
        "--task", metavar="KIND", help="classification or regression; else told from the target."
    ),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--columns", metavar="C,C", help="Use only these columns; by default all that are safe."
    ),
]
Missing = Annotated[
    list[str] | None,
    Option(
        "--missing",
        metavar="CODES",
        help="Codes for a missing value, for all columns or for one: -99,reading=999. "
        "none stops the search for them.",
    ),
]
MinFrequency = Annotated[
    int | None,
    Option(
        "--min-frequency",
        metavar="N",
        min=1,
        help="No model or report names a category that fewer students hold; by default 10.",
    ),
]
Labels = Annotated[
    Path | None,
    Option(
        "--labels",
        metavar="FILE",
        help="Readable names for columns and codes: a table of column, value and label.",
    ),
]
Drop = Annotated[list[str] | None, Option("--drop", metavar="C,C", help="Columns to leave out.")]
Keep = Annotated[
    list[str] | None,
    Option("--keep", metavar="C,C", help="Columns to use as they stand, whatever the checks say."),
]
Categorical = Annotated[
    list[str] | None,
    Option("--categorical", metavar="C,C", help="Columns whose numbers are codes, not amounts."),
]
Bands = Annotated[
    str | None,
    Option(
        "--bands",
        metavar="BANDS",
        help="Cut a numeric target into named bands, each with its lowest mark: F:0,C:60,A:85.",
    ),
]
Order = Annotated[
    list[str] | None,
    Option("--order", metavar="A,B,C", help="The target's classes from lowest to highest."),
]
Cohort = Annotated[
    str | None,
    Option(
        "--cohort",
        metavar="COLUMN",
        help="Test on the latest of these cohorts; by default a plain column of years or terms. "
        "none tests on random students.",
    ),
]
Latest = Annotated[
    str | None,
    Option("--latest", metavar="VALUE", help="The latest cohort, if its name does not show that."),
]
Audit = Annotated[
    list[str] | None,
    Option(
        "--audit", metavar="C,C", help="Further columns to check fairness by; never predictors."
    ),
]
Baseline = Annotated[
    str | None,
    Option(
        "--baseline",
        metavar="COLUMN",
        help="The present formula's result, scored beside the model; never a predictor.",
    ),
]
Sampler = Annotated[
    str | None,
    Option(
        "--sampler",
        metavar="NAME",
        help="Rebalance the classes inside a cascade: adasyn, smote, random-under and others.",
    ),
]
History = Annotated[
    list[str] | None,
    Option(
        "--history",
        metavar="C,C",
        help="For mfnn: one exam's score columns. Repeat it for each exam, oldest first.",
    ),
]
Tolerance = Annotated[
    float | None,
    Option("--tolerance", metavar="POINTS", help="How near a score must be to count as a hit."),
]

Top = Annotated[
    str, Option("--top", metavar="N", help="The list's length: a share such as 10%, or a number.")
]
Include = Annotated[
    list[str] | None,
    Option("--include", metavar="C,C", help="Columns to copy to the result, such as the name."),
]

Seed = Annotated[
    int, Option("--seed", metavar="N", min=0, help="The same seed gives the same result.")
]
Threads = Annotated[
    int | None,
    Option("--threads", metavar="N", min=1, help="Threads to use; by default every core."),
]
Scheduler = Annotated[
    str | None,
    Option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster, which gets the data."),
]


def names(given: str | Iterable[str] | None, known: Collection[object] = ()) -> list[str]:
    """Split comma-separated option values. One that is itself in `known` is left whole."""
    found: list[str] = []
    for text in [given] if isinstance(given, str) else given or []:
        parts = [text] if text in known else text.replace("，", ",").split(",")
        found += [part.strip() for part in parts if part.strip()]
    return found
