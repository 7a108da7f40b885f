"""A frame as CSV."""

import codecs
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from edutree import _core
from edutree.runtime import thread_count
from edutree.tables.text import as_texts
from edutree.tables.written_cells import WrittenCells, as_arrow

_CELLS_AT_ONCE = 2**23


def write_delimited(frame: pd.DataFrame, path: Path, separator: str) -> None:
    def write(columns: list[WrittenCells]) -> None:
        for lines in _core.delimited_lines(columns, ord(separator), thread_count(None)):
            file.write(lines.data)

    with path.open("wb") as file:
        # Without the mark, Excel reads UTF-8 in the system's old encoding.
        file.write(codecs.BOM_UTF8)
        names = WrittenCells.of_texts(as_texts([str(name) for name in frame.columns]))
        write([names._replace(offsets=names.offsets[n : n + 2]) for n in range(frame.shape[1])])
        step = _CELLS_AT_ONCE // max(frame.shape[1], 1) + 1
        for start in range(0, len(frame), step):
            write([_cells(column) for _, column in frame.iloc[start : start + step].items()])


def _cells(column: pd.Series) -> WrittenCells:
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = column.cat.categories
        if values.dtype.kind != "f":
            codes = pa.array(column.array.codes, mask=column.isna().to_numpy())
            return WrittenCells.of_texts(as_arrow(values.astype("string")).take(codes))
        column = column.astype(values.dtype)
    kind = column.dtype.kind
    if kind == "f":
        if column.dtype.itemsize < 8:
            # By way of its shortest spelling, or 0.1 would be written with seventeen digits.
            column = as_arrow(column).cast(pa.float64()).to_pandas()
        return WrittenCells(np.ascontiguousarray(column.to_numpy(float, na_value=np.nan)))
    if kind == "i" and isinstance(column.dtype, np.dtype):
        return WrittenCells(integers=np.ascontiguousarray(column.to_numpy(np.int64)))
    if kind == "b" and isinstance(column.dtype, np.dtype):
        return WrittenCells.of_texts(as_texts(["False", "True"]).take(column.to_numpy(np.int8)))
    is_spelt = kind in "iu" or isinstance(column.dtype, pd.StringDtype)
    return WrittenCells.of_texts(as_arrow(column if is_spelt else column.astype("string")))
