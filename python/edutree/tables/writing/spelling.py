"""A frame's columns as text, for the formats and types that have nothing better."""

import pandas as pd
import pyarrow as pa

from edutree.tables.text import Texts, in_one_piece


def spelt_out(values: pd.Series) -> Texts:
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = pa.array(values.array.codes, mask=values.isna().to_numpy())
        return spelt_out(pd.Series(values.cat.categories)).take(codes)
    if values.dtype.kind == "m":
        values = values.map(_clock, na_action="ignore").astype(object)
    elif values.dtype.kind == "M":
        values = values.astype("string")  # Without the times, if all are midnight.
    if not isinstance(values.dtype, pd.StringDtype) and values.dtype.kind not in "iu":
        values = values.astype(object).map(str, na_action="ignore").astype("string")
    return in_one_piece(pa.array(values))


def _clock(span: pd.Timedelta) -> str:
    """Such as 25:10:28, which spreadsheets read as a length of time."""
    minutes, seconds = divmod(abs(span.total_seconds()), 60)
    clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
    return f"-{clock}" if span < pd.Timedelta(0) else clock
