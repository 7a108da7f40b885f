"""A frame as Parquet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from edutree.runtime import thread_count
from edutree.tables.writing.spelling import spelt_out
from edutree.wording import refuse_repeated_columns


def write_parquet(frame: pd.DataFrame, path: Path, n_jobs: int | None) -> None:
    plain = frame.rename(columns=str)
    refuse_repeated_columns(plain.columns)
    plain.attrs = {}
    for name, values in plain.items():
        if not _has_parquet_type(values):
            plain[name] = pd.array(spelt_out(values).to_pylist(), "string")
    table = pa.Table.from_pandas(plain, preserve_index=False, nthreads=thread_count(n_jobs))
    pq.write_table(table, path)


def _has_parquet_type(values: pd.Series) -> bool:
    """Numbers mixed with words have none, and nor have the intervals that `pd.cut` gives."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = pd.Series(values.cat.categories)
    if values.dtype.kind in "biufmM" or isinstance(values.dtype, pd.StringDtype):
        return True
    try:
        return not isinstance(pa.array(values).type, pa.ExtensionType)
    except (pa.ArrowException, OverflowError):
        return False
