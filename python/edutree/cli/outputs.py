"""Refuse, before any work is done, to write where data would be lost."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from edutree.errors import InputError


def check_outputs(outputs: Iterable[Path], *, inputs: Sequence[Path], overwrite: bool) -> None:
    """An input is never replaced, and any other file only with `overwrite`."""
    for output in outputs:
        folder = next(parent for parent in output.absolute().parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"{folder} is a file, where a folder is needed; choose another --out.")
        if not output.exists():
            continue
        if output.is_dir():
            raise InputError(f"{output} is a folder, where a file is needed; choose another --out.")
        if any(source.exists() and output.samefile(source) for source in inputs):
            raise InputError(f"{output} is this command's own input; choose another --out.")
        if not overwrite and output.stat().st_size:
            raise InputError(
                f"{output} already exists; choose another --out, or add --overwrite to replace it."
            )
