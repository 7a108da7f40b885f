"""A frame as a workbook: what each column's cells are, and how they are shown."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rich.cells import cell_len

from edutree import _core
from edutree.errors import InputError
from edutree.tables.dates import DAY_ZERO
from edutree.tables.written_cells import WrittenCells, as_arrow

_MAX_ROWS, _MAX_COLUMNS = 1_048_575, 16_384
_USUAL_WIDTH, _WIDEST = 9, 48
# Spreadsheets agree on day numbers from March 1900 until the year 10000.
_FIRST_DAY, _YEAR_10000 = 61, 2_958_466


class _Column(NamedTuple):
    cells: WrittenCells
    number_format: str = "General"
    width: int = _USUAL_WIDTH
    boolean: bool = False


def write_workbook(
    frame: pd.DataFrame, path: Path, name: str, formats: Mapping[str, str], notes: Sequence[str]
) -> None:
    if len(frame) > _MAX_ROWS or frame.shape[1] > _MAX_COLUMNS:
        raise InputError(
            f"A sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, and this table has "
            f"{len(frame):,} and {frame.shape[1]:,}. Write it as .csv."
        )
    columns = [_column(values) for _, values in frame.items()]
    styles = [
        (
            str(label),
            formats.get(label) or column.number_format,
            min(max(column.width, cell_len(str(label)) + 2), _WIDEST) + 2,
            column.width > _WIDEST and not len(column.cells.numbers),
            column.boolean,
        )
        for label, column in zip(frame.columns, columns, strict=True)
    ]
    cells = [column.cells for column in columns]
    path.write_bytes(_core.workbook_bytes(name, cells, styles, list(notes)).data)


def _column(values: pd.Series) -> _Column:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object).infer_objects()
    kind = values.dtype.kind
    if kind == "M":
        return _dates(values)
    if kind in "biuf":
        numbers = values.to_numpy(float, na_value=np.nan)
        finite = np.isfinite(numbers)
        largest = np.abs(numbers[finite]).max(initial=0)
        # Excel keeps 15 digits, which would change a long ID.
        if kind == "f" or largest < 10**15:
            cells, width = _mixed(values, numbers, finite), max(_USUAL_WIDTH, len(f"{largest:.0f}"))
            return _Column(cells, "0" if kind in "iu" else "General", width, kind == "b")
    texts = as_arrow(_spelt(values))
    width = max(map(cell_len, texts.unique().drop_null().to_pylist()), default=0)
    return _Column(WrittenCells.of_texts(texts), "@" if width < 255 else "General", width)


def _dates(values: pd.Series) -> _Column:
    moments = pd.DatetimeIndex(values).tz_localize(None).as_unit("us").to_numpy()
    days = (moments - np.datetime64(DAY_ZERO)) / np.timedelta64(1, "D")
    cells = _mixed(values, days, (days >= _FIRST_DAY) & (days < _YEAR_10000))
    if (days % 1 > 0).any():
        return _Column(cells, "yyyy-mm-dd hh:mm", 16)
    return _Column(cells, "yyyy-mm-dd", 10)


def _mixed(values: pd.Series, numbers: NDArray[np.float64], fit: NDArray[np.bool_]) -> WrittenCells:
    """The `numbers` that `fit` a cell, and the other values as text."""
    cells = WrittenCells()
    if (others := ~fit & ~np.isnan(numbers)).any():
        cells = WrittenCells.of_texts(as_arrow(_spelt(values.where(others))))
    return cells._replace(numbers=np.where(fit, numbers, np.nan))


def _spelt(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.StringDtype):
        return values
    return values.astype(object).map(str, na_action="ignore").astype("string")
