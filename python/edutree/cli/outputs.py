"""Refuse, before any work is done, to write where data would be lost."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from edutree.errors import InputError

_MODEL, _REPORT = "model.edutree", "report.html"


def check_outputs(outputs: Iterable[Path], *, inputs: Sequence[Path], overwrite: bool) -> None:
    """An input is never replaced, and an earlier model or its report only with `overwrite`."""
    for output in outputs:
        path = _real(output)
        folder = next(parent for parent in path.parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"{folder} is a file, where a folder is needed; choose another --out.")
        if not path.exists():
            continue
        if path.is_dir():
            raise InputError(f"{output} is a folder, where a file is needed; choose another --out.")
        if any(source.exists() and path.samefile(source) for source in map(_real, inputs)):
            raise InputError(f"{output} is this command's own input; choose another --out.")
        if not overwrite and output.name == _MODEL:
            raise _in_the_way(output, "is an earlier model")
        if not overwrite and output.name == _REPORT and path.with_name(_MODEL).exists():
            raise _in_the_way(output, "is the report of an earlier model")


def check_table_output(out: Path, sheet: str, *, inputs: Sequence[Path], overwrite: bool) -> None:
    """For `predict` and `flag`, which replace an earlier result, but no table of the user's own.

    A workbook of results has them on `sheet`.
    """
    from edutree.tables import check_suffix

    check_outputs([out], inputs=inputs, overwrite=overwrite)
    check_suffix(out)
    path = _real(out)
    if not overwrite and path.exists() and path.stat().st_size and not _is_result(path, sheet):
        raise _in_the_way(out, "holds something other than an earlier result")


def _is_result(path: Path, sheet: str) -> bool:
    """Results end with `caution`, so one to which staff have added a column is their own."""
    from edutree.tables import read_table

    try:
        chosen = sheet if path.suffix.lower() == ".xlsx" else None
        table = read_table(path, chosen, header=True, other_columns="text")
    except InputError:
        return False
    return bool(table.columns[-1] == "caution")


def _real(path: Path) -> Path:
    """The file that would be written, also for ~/a.csv and absent/../a.csv."""
    return Path(os.path.realpath(path.expanduser()))


def _in_the_way(output: Path, what: str) -> InputError:
    return InputError(f"{output} {what}; choose another --out, or add --overwrite to replace it.")
