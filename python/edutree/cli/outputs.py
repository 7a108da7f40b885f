"""Refuse, before any work is done, to write where data would be lost."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from edutree.errors import InputError
from edutree.storage.atomic import check_writable, real_path


def check_outputs(
    outputs: Sequence[Path], *, inputs: Iterable[Path | None], overwrite: bool
) -> None:
    """An input is never replaced, and any other file only with `overwrite`.

    `inputs` are all the files that the command reads, with None for an option that was not given.
    The job that writes needs `overwrite` too, as a file may appear while the command works.
    """
    sources = [path for path in map(real_path, filter(None, inputs)) if path.exists()]
    for output in outputs:
        path = real_path(output)
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"{output} is this command's own input; choose another --out.")
    check_writable(outputs, overwrite=overwrite)


def check_table_output(out: Path, *, inputs: Iterable[Path | None], overwrite: bool) -> None:
    """`check_outputs` for a command that writes one table, in the format that its suffix names."""
    from edutree.tables import check_suffix

    check_outputs([out], inputs=inputs, overwrite=overwrite)
    check_suffix(out)
