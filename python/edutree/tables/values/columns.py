"""Deciding what each column holds, and converting it."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from edutree.tables.grid import Cells, Grid
from edutree.tables.options import Kind, Options
from edutree.tables.text import Texts, as_texts, bytes_of, has_digit, map_distinct, spread_sample
from edutree.tables.values.date_column import as_dates
from edutree.tables.values.dates import is_date
from edutree.tables.values.distinct import Distinct
from edutree.tables.values.durations import as_durations, read_duration
from edutree.tables.values.markers import MISSING, is_marker
from edutree.tables.values.number_column import as_numbers
from edutree.tables.values.numerals import is_label, read_numeral
from edutree.tables.values.remarks import Remarks

_TRUTHS = {"true": True, "false": False}
_ANSWERS = (
    _TRUTHS
    | dict.fromkeys(["yes", "y", "1", "是"], True)
    | dict.fromkeys(["no", "n", "0", "否"], False)
)
_MISSING = as_texts(list(MISSING))
_POINT_ZERO = re.compile(r"^(-?\d+)\.0+$")


def convert(cells: Cells, grid: Grid, options: Options) -> tuple[Any, Remarks]:
    """The column as an array for pandas, and what was assumed."""
    remarks = Remarks()
    if cells.typed is not None:
        return cells.typed, remarks
    given = options.kind_of(cells.name)
    for kind in [given] if given else _likely_kinds(cells):
        values = _convert(cells, kind, grid, options, remarks, required=bool(given))
        if values is not None:
            return values, remarks
    return _categories(cells, grid, remarks), remarks


def _likely_kinds(cells: Cells) -> list[Kind]:
    """The kinds worth trying, by a sample, which spares looking at a million names or IDs."""
    counts = Counter(spread_sample(cells.texts) if cells.texts else [])
    sample = {text: count for text, count in counts.items() if not is_marker(text)}
    if not sample:
        return ["number", "date", "duration", "boolean"]
    has_numbers = cells.numbers is not None and not np.isnan(cells.numbers).all()
    has_codes = any(is_label(text) and len(text) > 3 for text in sample)
    if has_codes and not has_numbers and all(map(str.isalnum, sample)):
        return []
    tally: Counter[Kind] = Counter()
    for text, count in sample.items():
        for kind in _kinds_of(text):
            tally[kind] += count
    # With under a quarter of the sample, no kind could reach the share that it needs.
    least = sum(sample.values()) / 4
    # A workbook's numbers are not in the sample, and lengths of time may look like "12 mins".
    tally["number"] += sum(sample.values()) * has_numbers
    in_order: list[Kind] = ["date", "duration", "number", "boolean"]
    return [kind for kind in in_order if tally[kind] >= least]


def _kinds_of(text: str) -> list[Kind]:
    if not has_digit(text):
        is_infinity = text.casefold().lstrip("+-") in ("inf", "infinity")
        return ["boolean"] if text.casefold() in _TRUTHS else ["number"] if is_infinity else []
    # Only a date starts with a letter, or a length of time such as PT5M.
    if text[0].isalpha() and text[0] != "P":
        return ["date"] if is_date(text) else []
    # Lists of choices such as 1,2,3 are told from numbers, and noted, where numbers are read.
    kinds: list[Kind] = ["number"] if read_numeral(text) or re.fullmatch(r"[\d,]+", text) else []
    if read_duration(text) is not None:
        kinds.append("duration")
    return kinds or (["date"] if is_date(text) else [])


def _convert(
    cells: Cells, kind: Kind, grid: Grid, options: Options, remarks: Remarks, *, required: bool
) -> Any:
    """The column as `kind`; or None, unless that is `required`, if it is something else."""
    if kind == "text":
        return cells.as_text().to_pandas()
    if kind == "category":
        return _categories(cells, grid, remarks)
    if kind == "number":
        return _numbers(cells, grid, remarks, options.decimal, required=required)
    texts = cells.as_text()
    if kind == "date":
        return as_dates(cells.name, texts, grid, remarks, options.day_first, required=required)
    read = as_durations if kind == "duration" else _booleans
    return read(Distinct(cells.name, texts, grid, remarks), required=required)


def _numbers(
    cells: Cells, grid: Grid, remarks: Remarks, decimal: str | None, *, required: bool
) -> Any:
    if cells.texts is None or cells.texts.null_count == len(cells.texts):
        empty = cells.numbers is None
        return _narrowed(np.full(len(grid.lines), np.nan) if empty else cells.numbers)
    column = Distinct(cells.name, cells.texts, grid, remarks)
    # A model counts a duration as a number, and so asks for one.
    if required and (durations := as_durations(column, required=False)) is not None:
        return durations
    numbers = as_numbers(
        column, cells.numbers, decimal, required=required or MISSING.issuperset(column.counts)
    )
    return None if numbers is None else _narrowed(numbers)


def _narrowed(numbers: Any) -> Any:
    """Whole numbers with none missing as integers, whether they were written as 12 or as 12.0."""
    if not all(map(float.is_integer, numbers[:50].tolist())):
        return numbers
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int64)
    return whole if np.array_equal(whole, numbers) else numbers


def _categories(cells: Cells, grid: Grid, remarks: Remarks) -> Any:
    texts: Texts = cells.as_text()
    missing = pc.is_in(texts, _MISSING)
    if missing.true_count:
        found = Distinct(cells.name, texts.filter(missing), grid, remarks)
        found.note_missing(found.counts)
        texts = pc.if_else(missing, None, texts)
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
    if not required and (column.unparsed(values) or not values):
        return None
    problem = "which should hold true or false. Correct or empty the cell"
    column.leave_missing(values, problem, any_parsed=False)
    flags = column.spread(values, float)
    return pd.array(flags, "boolean") if np.isnan(flags).any() else flags.astype(bool)
