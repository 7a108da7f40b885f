"""`write_table`: results as CSV, a formatted workbook or Parquet."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from edutree.errors import InputError
from edutree.storage import atomic
from edutree.tables.delimited_writing import write_delimited

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def write_table(
    frame: pd.DataFrame,
    path: atomic.PathLike,
    *,
    sheet: str = "Results",
    formats: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    overwrite: bool = True,
) -> None:
    """Write `frame` without its index, in the format that the suffix of `path` names.

    Text stays text: no cell becomes a formula, a link or a number. In CSV, text that a spreadsheet
    would run gets an apostrophe in front. The file is replaced only once complete.

    Parameters
    ----------
    frame
        The table.
    path
        A name that ends in `.csv`, `.tsv`, `.xlsx` or `.parquet`.
    sheet, formats, notes
        For workbooks: the sheet's name, number formats by column such as `"0%"`, and paragraphs
        for a second sheet.
    overwrite
        Whether to replace a file that exists, as pandas does; else it is an error.
    """
    suffix = check_suffix(path)
    with atomic.writing(path, overwrite=overwrite) as draft:
        if suffix == ".xlsx":
            from edutree.tables.workbook_writing import write_workbook

            write_workbook(frame, draft, sheet, formats or {}, notes)
        elif suffix == ".parquet":
            plain = frame.rename(columns=str)
            plain.attrs = {}
            plain.to_parquet(draft, index=False)
        else:
            write_delimited(frame, draft, "\t" if suffix == ".tsv" else ",")


def check_suffix(path: atomic.PathLike) -> str:
    """The suffix of `path`, if `write_table` can write it."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot write {path}: end the name with one of {', '.join(SUFFIXES)}.")
    return suffix
