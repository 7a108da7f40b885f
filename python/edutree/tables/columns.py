"""Deciding what each column holds, and converting it."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from edutree.tables.date_column import as_dates
from edutree.tables.dates import has_month_first
from edutree.tables.distinct import Distinct
from edutree.tables.grid import Cells, Grid
from edutree.tables.number_column import as_numbers
from edutree.tables.numerals import is_label
from edutree.tables.options import Options
from edutree.tables.remarks import Remarks
from edutree.tables.text import (
    GAPS,
    Texts,
    as_texts,
    bytes_of,
    is_marker,
    map_distinct,
    spread_sample,
)

_TRUTHS = {"true": True, "false": False}
_ANSWERS = (
    _TRUTHS
    | dict.fromkeys(["yes", "y", "1", "是"], True)
    | dict.fromkeys(["no", "n", "0", "否"], False)
)
_GAPS = as_texts(list(GAPS))
_POINT_ZERO = re.compile(r"^(-?\d+)\.0+$")


def convert(cells: Cells, grid: Grid, options: Options) -> tuple[Any, Remarks]:
    """The column as an array for pandas, and what was assumed."""
    remarks = Remarks()
    return _convert(cells, grid, options, remarks), remarks


def _convert(cells: Cells, grid: Grid, options: Options, remarks: Remarks) -> Any:
    kind = options.kind_of(cells.name)
    if kind == "text":
        return cells.as_text().to_pandas()
    if kind == "category" or (kind is None and cells.numbers is None and _is_text(cells.texts)):
        return _categories(cells, grid, remarks)
    if kind in (None, "number"):
        if cells.texts is None or cells.texts.null_count == len(cells.texts):
            empty = cells.numbers is None
            return _narrowed(np.full(len(grid.lines), np.nan) if empty else cells.numbers)
        column = Distinct(cells.name, cells.texts, grid, remarks)
        if (numbers := as_numbers(column, cells.numbers, required=bool(kind))) is not None:
            return _narrowed(numbers)
    column = Distinct(cells.name, cells.as_text(), grid, remarks)
    if kind is None and GAPS.issuperset(column.counts):
        column.note_gaps(column.counts)
        return column.spread({}, float)
    if kind != "date" and (booleans := _booleans(column, required=bool(kind))) is not None:
        return booleans
    dates = as_dates(column, options.day_first, required=bool(kind))
    return _categories(cells, grid, remarks) if dates is None else dates


def _is_text(texts: Texts) -> bool:
    """Whether a sample is enough to tell, which spares looking at a million names or IDs."""
    counts = Counter(spread_sample(texts))
    sample = {text: count for text, count in counts.items() if not is_marker(text)}
    if any(is_label(text) and len(text) > 3 for text in sample) and all(map(str.isalnum, sample)):
        return True
    words = [text for text in sample if text[0].isalpha() and text.casefold() not in _TRUTHS]
    # Dates such as "Jan 31, 2024" start with a letter too.
    plain = sum(sample[text] for text in words if not has_month_first(text))
    return 4 * plain > 3 * sum(sample.values())


def _narrowed(numbers: Any) -> Any:
    """Whole numbers without gaps as integers, whether they were written as 12 or as 12.0."""
    if not all(map(float.is_integer, numbers[:50].tolist())):
        return numbers
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int64)
    return whole if np.array_equal(whole, numbers) else numbers


def _categories(cells: Cells, grid: Grid, remarks: Remarks) -> Any:
    texts = cells.as_text()
    gaps = pc.is_in(texts, _GAPS)
    if gaps.true_count:
        found = Distinct(cells.name, texts.filter(gaps), grid, remarks)
        found.note_gaps(found.counts)
        texts = pc.if_else(gaps, None, texts)
    content = bytes_of(texts)
    points = np.flatnonzero(content[:-1] == ord("."))
    if (content[points + 1] == ord("0")).any():
        # A code is 2 in one export and 2.0 in the next.
        texts = map_distinct(texts, lambda text: _POINT_ZERO.sub(r"\1", text))
    return texts.to_pandas()


def _booleans(column: Distinct, *, required: bool) -> Any:
    spellings = _ANSWERS if required else _TRUTHS
    keys = {text: text.casefold().removesuffix(".0") for text in column.counts}
    values = {text: spellings[key] for text, key in keys.items() if key in spellings}
    others = [text for text in column.counts if text not in values]
    stranger = next((text for text in others if not is_marker(text)), None)
    if not required and (stranger or not values):
        return None
    if stranger:
        raise column.refusal(stranger, "which should hold true or false. Correct or empty the cell")
    column.note_gaps(others)
    flags = column.spread(values, float)
    return pd.array(flags, "boolean") if np.isnan(flags).any() else flags.astype(bool)
