"""A frame as CSV, written by pyarrow, in which no cell is a formula."""

import codecs
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from edutree.runtime import map_long
from edutree.tables.text import Texts, as_texts, bytes_of
from edutree.tables.writing.spelling import spelt_out

# The text of only so many tasks is in memory at once.
_CELLS_A_TASK, _TASKS_AT_ONCE = 2**19, 16
# A spreadsheet would take these for formulas, unless they are signed numbers.
_WOULD_RUN = r"^([\t\r]|[\s\p{Z}]*[-+=@－＋＝＠])"
_SIGNED_NUMBER = r"^[-+]\d*\.?\d*$"
# Every usual separator, so that text stays in one cell whichever a spreadsheet expects.
_NEED_QUOTES = b',;\t"\r\n'


def write_delimited(frame: pd.DataFrame, path: Path, separator: str, n_jobs: int | None) -> None:
    names = _disarmed(as_texts([str(name) for name in frame.columns]))
    header = pa.table([names[n : n + 1] for n in range(len(names))], names=[""] * len(names))
    table = pa.table([_cells(values) for _, values in frame.items()], names=header.column_names)
    rows = _CELLS_A_TASK // max(table.num_columns, 1) + 1
    tasks = [table.slice(start, rows) for start in range(0, len(table), rows)]
    with path.open("wb") as file:
        # Without the mark, Excel reads UTF-8 in the system's old encoding.
        file.write(codecs.BOM_UTF8)
        file.write(_lines(header, separator, quoted=_needs_quotes(header)))
        as_lines = partial(_lines, separator=separator, quoted=_needs_quotes(table))
        for start in range(0, len(tasks), _TASKS_AT_ONCE):
            batch = tasks[start : start + _TASKS_AT_ONCE]
            file.writelines(map_long(as_lines, len(table), batch, n_jobs=n_jobs))


def _lines(table: Any, separator: str, *, quoted: bool) -> Any:
    """pyarrow puts quotation marks around every text or around none."""
    lines = pa.BufferOutputStream()
    style = "needed" if quoted else "none"
    options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=style)
    csv.write_csv(table, lines, options)
    return lines.getvalue()


def _needs_quotes(table: Any) -> bool:
    texts = (column for column in table.columns if column.type == pa.large_string())
    contents = (bytes_of(chunk).tobytes() for column in texts for chunk in column.chunks)
    return any(mark in content for content in contents for mark in _NEED_QUOTES)


def _cells(values: pd.Series) -> Any:
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.categories.dtype.kind == "f":
        values = values.astype(values.cat.categories.dtype)
    if values.dtype.kind in "iuf":
        numbers = pa.array(values)
        return numbers.cast(pa.float32()) if numbers.type == pa.float16() else numbers
    if values.dtype.kind == "b":
        return as_texts(["False", "True"]).take(pa.array(values).cast(pa.int8()))
    return spelt_out(values) if values.dtype.kind in "mM" else _disarmed(spelt_out(values))


def _disarmed(texts: Texts) -> Texts:
    """`texts`, with an apostrophe before any that a spreadsheet would run."""
    # Few cells start with anything but a letter or a digit, and that is quickly seen.
    if pc.all(pc.utf8_is_alnum(pc.utf8_slice_codeunits(texts, 0, 1)), min_count=0).as_py():
        return texts
    is_number = pc.match_substring_regex(texts, _SIGNED_NUMBER)
    return pc.if_else(
        is_number, texts, pc.replace_substring_regex(texts, _WOULD_RUN, r"'\1", max_replacements=1)
    )
