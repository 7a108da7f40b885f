"""A frame as CSV. Arrow builds the lines, several times as fast as `DataFrame.to_csv`."""

import codecs
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from edutree.tables.text import Texts

# What a spreadsheet would run as a formula. A signed number, such as the class -1, is harmless.
_FORMULA = r"^(?:[\t\r]|[\s\pZ]*[-+=@－＋＝＠])"
_SIGNED_NUMBER = r"^[-+]\d*\.?\d*$"
_ROWS_AT_ONCE = 100_000


def write_delimited(frame: pd.DataFrame, path: Path, separator: str) -> None:
    with path.open("wb") as file:
        # Without the mark, Excel reads UTF-8 in the system's old encoding.
        file.write(codecs.BOM_UTF8)
        file.write(_lines(pd.DataFrame([list(map(str, frame.columns))]), separator))
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            file.write(_lines(frame.iloc[start : start + _ROWS_AT_ONCE], separator))


def _lines(frame: pd.DataFrame, separator: str) -> Any:
    fields = [_fields(column).fill_null("") for _, column in frame.items()]
    lines = pc.binary_join_element_wise(*fields, _text(separator))
    ended = pc.binary_join_element_wise(lines, _text(""), _text("\n"))
    return pc.binary_join(pa.LargeListArray.from_arrays([0, len(ended)], ended), _text(""))[
        0
    ].as_buffer()


def _fields(column: Any) -> Texts:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _fields(column.cat.categories.to_series()).take(
            pa.array(column.array.codes, mask=column.isna().to_numpy())
        )
    is_number = column.dtype.kind in "iuf"
    values = pa.table({"values": column if is_number else column.astype("string")})[0]
    texts = values.combine_chunks().cast(pa.large_string())
    if is_number:
        return texts
    runs = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _SIGNED_NUMBER)
    )
    texts = pc.if_else(runs, pc.binary_join_element_wise(_text("'"), texts, _text("")), texts)
    # Every usual separator, so that text stays in one cell whichever a spreadsheet expects.
    breaks = pc.match_substring_regex(texts, '[,;\t"\r\n]')
    doubled = pc.replace_substring(texts, '"', '""')
    return pc.if_else(
        breaks, pc.binary_join_element_wise(_text(""), doubled, _text(""), _text('"')), texts
    )


def _text(text: str) -> Any:
    return pa.scalar(text, pa.large_string())
