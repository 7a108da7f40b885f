"""`write_table`: results as CSV, a formatted workbook or Parquet."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from edutree.errors import InputError
from edutree.parameters import spelt
from edutree.storage import atomic

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def write_table(
    frame: pd.DataFrame,
    path: atomic.PathLike,
    *,
    sheet: str = "Results",
    formats: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    decimals: Mapping[str, int] | None = None,
    model: str | None = None,
    source: str | None = None,
    more_sheets: Mapping[str, pd.DataFrame] | None = None,
    overwrite: bool = True,
    n_jobs: int | None = None,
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
        for a last sheet. Without a format, a column shows as many decimals as it has.
    decimals
        The decimals to round columns to, by name. Names not in the table are ignored.
    model, source
        For workbooks: what made the results, and from which file. With either, the last sheet
        starts with them and today's date.
    more_sheets
        For workbooks: further tables by name. Any name is changed if a sheet cannot have it.
    overwrite
        Whether to replace a file that exists, as pandas does; else it is an error.
    n_jobs
        The most threads to use; by default every core.
    """
    suffix = check_suffix(path)
    decimals = decimals or {}
    frame = _prepared(frame, decimals)
    with atomic.writing(path, overwrite=overwrite) as draft:
        if suffix == ".xlsx":
            from edutree.tables.writing.workbook import write_workbook

            paragraphs = [*_origin(model, source), *map(spelt, notes)]
            more = [(name, _prepared(each, decimals)) for name, each in (more_sheets or {}).items()]
            write_workbook([(sheet, frame), *more], draft, formats or {}, decimals, paragraphs)
        elif suffix == ".parquet":
            from edutree.tables.writing.parquet import write_parquet

            write_parquet(frame, draft, n_jobs)
        else:
            from edutree.tables.writing.delimited import write_delimited

            write_delimited(frame, draft, "\t" if suffix == ".tsv" else ",", n_jobs)


def _prepared(frame: pd.DataFrame, decimals: Mapping[str, int]) -> pd.DataFrame:
    sparse = {name: t.subtype for name, t in frame.dtypes.items() if isinstance(t, pd.SparseDtype)}
    frame = frame.astype(sparse) if sparse else frame
    return frame.round(dict(decimals)) if decimals else frame


def _origin(model: str | None, source: str | None) -> list[str]:
    """So that a list which is found later, or printed, says where it came from."""
    lines = [
        f"{what}: {name}" for what, name in [("Model", model), ("Source file", source)] if name
    ]
    return [f"Date: {date.today().isoformat()}", *lines] if lines else []


def check_suffix(path: atomic.PathLike) -> str:
    """The suffix of `path`, if `write_table` can write it."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot write {path}: end the name with one of {', '.join(SUFFIXES)}.")
    return suffix
