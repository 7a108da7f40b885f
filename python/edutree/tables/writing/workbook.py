"""A frame as a workbook: what each column's cells are, and how they are shown."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rich.cells import cell_len

from edutree import _core
from edutree.encoding.decimals import decimal_places
from edutree.errors import InputError
from edutree.tables.values.dates import DAY_ZERO
from edutree.tables.writing.spelling import spelt_out

_MAX_ROWS, _MAX_COLUMNS = 1_048_575, 16_384
# In characters. The margin leaves room for the indent and the header's bold type.
_USUAL_WIDTH, _WIDEST, _MARGIN = 6, 40, 4
# The characters that the format "General" shows at most.
_GENERAL = 11
# Spreadsheets agree on day numbers from March 1900 until the year 10000.
_FIRST_DAY, _YEAR_10000 = 61, 2_958_466
# Excel shows a longer text as #### if its cell has the format for text.
_LONGEST_AS_TEXT = 255
_LONGEST_NAME, _NOT_IN_NAMES = 31, re.compile(r"[][:*?/\\\0-\x1f]")


@dataclass(frozen=True)
class SheetColumn:
    """A column as the writer in Rust takes it. A cell is in `numbers`, in `texts` or empty."""

    name: str = ""
    numbers: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    texts: list[str | None] = field(default_factory=list)
    number_format: str = "General"
    width: int = _USUAL_WIDTH
    wrap: bool = False
    boolean: bool = False


def write_workbook(
    tables: Sequence[tuple[str, pd.DataFrame]],
    path: Path,
    formats: Mapping[str, str],
    decimals: Mapping[str, int],
    notes: Sequence[str],
) -> None:
    names = _sheet_names((name for name, _ in tables), has_notes=bool(notes))
    sheets = [
        (name, _columns(frame, formats, decimals), len(frame))
        for name, (_, frame) in zip(names, tables, strict=True)
    ]
    path.write_bytes(_core.workbook_bytes(sheets, list(notes)).data)


def _sheet_names(wanted: Iterable[str], *, has_notes: bool) -> list[str]:
    """Names that Excel allows, and that differ in more than capitals. It reserves "History"."""
    names, taken = [], {"history", "notes"} if has_notes else {"history"}
    for text in wanted:
        stem = _NOT_IN_NAMES.sub("-", str(text))[:_LONGEST_NAME].strip("' ") or "Sheet"
        name, number = stem, 1
        while name.casefold() in taken:
            number += 1
            suffix = f" ({number})"
            name = stem[: _LONGEST_NAME - len(suffix)] + suffix
        taken.add(name.casefold())
        names.append(name)
    return names


def _columns(
    frame: pd.DataFrame, formats: Mapping[str, str], decimals: Mapping[str, int]
) -> list[SheetColumn]:
    if len(frame) > _MAX_ROWS or frame.shape[1] > _MAX_COLUMNS:
        raise InputError(
            f"A sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, and this table has "
            f"{len(frame):,} and {frame.shape[1]:,}. Write it as .csv."
        )
    columns = []
    for label, values in frame.items():
        column = _column(values, decimals.get(label))
        width = min(max(column.width, cell_len(str(label))), _WIDEST) + _MARGIN
        number_format = formats.get(label) or column.number_format
        columns.append(replace(column, name=str(label), width=width, number_format=number_format))
    return columns


def _column(values: pd.Series, decimals: int | None) -> SheetColumn:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object).infer_objects()
    kind = values.dtype.kind
    if kind == "M":
        return _dates(values)
    if kind == "m":
        days = (values / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
        return replace(_mixed(values, days, days >= 0), number_format="[h]:mm:ss", width=_GENERAL)
    if kind in "biuf":
        numbers = values.to_numpy(float, na_value=np.nan)
        finite = np.isfinite(numbers)
        largest = np.abs(numbers[finite]).max(initial=0)
        # Excel keeps 15 digits, which would change a long ID.
        if kind == "f" or largest < 10**15:
            decimals = decimal_places(numbers) if decimals is None else decimals
            is_round = decimals is not None and kind != "b" and largest < 10**15
            return replace(
                _mixed(values, numbers, finite),
                number_format=f"{0:.{decimals}f}" if is_round else "General",
                width=max(_USUAL_WIDTH, len(f"{largest:.{decimals or 0}f}"))
                if is_round
                else _GENERAL,
                boolean=kind == "b",
            )
    texts = spelt_out(values).to_pylist()
    distinct = set(texts) - {None}
    width = max(map(cell_len, distinct), default=0)
    wrap = width > _WIDEST or any("\n" in text for text in distinct)
    number_format = "@" if width < _LONGEST_AS_TEXT else "General"
    return SheetColumn(texts=texts, number_format=number_format, width=width, wrap=wrap)


def _dates(values: pd.Series) -> SheetColumn:
    moments = pd.DatetimeIndex(values).tz_localize(None).as_unit("us").to_numpy()
    days = (moments - np.datetime64(DAY_ZERO)) / np.timedelta64(1, "D")
    column = _mixed(values, days, (days >= _FIRST_DAY) & (days < _YEAR_10000))
    number_format = "yyyy-mm-dd hh:mm" if (days % 1 > 0).any() else "yyyy-mm-dd"
    return replace(column, number_format=number_format, width=len(number_format))


def _mixed(values: pd.Series, numbers: NDArray[np.float64], fit: NDArray[np.bool_]) -> SheetColumn:
    """The `numbers` that `fit` a cell, and the other values as text."""
    others = ~fit & ~np.isnan(numbers)
    texts = spelt_out(values.where(others)).to_pylist() if others.any() else []
    return SheetColumn(numbers=np.where(fit, numbers, np.nan), texts=texts)
