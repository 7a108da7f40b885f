"""Parquet files, whose columns have types already."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from edutree.errors import InputError
from edutree.tables import limits
from edutree.tables.grid import Cells, Grid
from edutree.tables.header import check_names
from edutree.tables.options import Options
from edutree.tables.source import Bytes
from edutree.tables.text import as_texts, tidy, tidy_all


def read_parquet(data: Bytes, options: Options, notes: list[str]) -> tuple[Grid, dict[str, Any]]:
    """The cells still to be interpreted, and every column by name: ready for pandas, or None."""
    try:
        table = _read(data)
        names = options.respell([tidy(name) for name in table.column_names], notes)
        check_names(names)
        cells, columns = [], dict.fromkeys(names)
        for name, values in zip(names, table.columns, strict=True):
            values = _plain(name, values.combine_chunks())
            if values.type == pa.large_string():
                cells.append(Cells(name, None, tidy_all(values)))
            elif options.kind_of(name) in (None, _kind(values.type)):
                columns[name] = _for_pandas(values)
            else:
                cells.append(Cells(name, None, _spelled(values)))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"it is a damaged Parquet file ({str(error)[:100]}). Export it again."
        ) from error
    return Grid(cells, np.arange(1, table.num_rows + 1), options.decimal or "."), columns


def _read(data: Bytes) -> Any:
    file = pq.ParquetFile(pa.BufferReader(data))
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    limits.check_shape(sum(group.num_rows for group in groups), file.metadata.num_columns)
    size = sum(group.total_byte_size for group in groups)
    limits.check_bytes(size, limits.MAX_FILE_BYTES, "Split it, or keep only the columns needed.")
    table = file.read()
    table.validate(full=True)
    # pandas stores an unnamed index under such a name.
    return table.select(
        [place for place, name in enumerate(table.column_names) if "__index_level_" not in name]
    )


def _plain(name: str, values: Any) -> Any:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _plain(name, values.dictionary_decode())
    if pa.types.is_decimal(kind) and kind.scale == 0:
        return values.cast(pa.large_string())  # Databases keep long IDs in this type.
    if pa.types.is_decimal(kind) or pa.types.is_floating(kind):
        return values.cast(pa.float64())
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return values.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_nested(kind):
        raise InputError(f"column {name!r} holds {kind}, not single values. Drop or flatten it.")
    return values if _kind(kind) else values.cast(pa.large_string())


def _kind(arrow_type: Any) -> str | None:
    if pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type):
        return "number"
    if pa.types.is_timestamp(arrow_type):
        return "date"
    return "boolean" if pa.types.is_boolean(arrow_type) else None


def _for_pandas(values: Any) -> Any:
    if pa.types.is_boolean(values.type) and values.null_count:
        return values.to_pandas().astype("boolean")
    return values.to_numpy(zero_copy_only=False, writable=True)


def _spelled(values: Any) -> Any:
    """The text that a workbook's cell of this value would give."""
    if pa.types.is_floating(values.type):
        return Cells("", values.to_numpy(zero_copy_only=False), None).as_text()
    if pa.types.is_timestamp(values.type):
        return as_texts(
            [moment and str(moment).removesuffix(" 00:00:00") for moment in values.to_pylist()]
        )
    return pc.utf8_upper(values.cast(pa.large_string()))
