"""Parquet files."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from edutree.errors import InputError
from edutree.tables import limits
from edutree.tables.formats.typed_columns import typed_grid
from edutree.tables.grid import Grid
from edutree.tables.notes import Notes
from edutree.tables.options import Options
from edutree.wording import listed, name_key

# pandas stores an index that has no name under such a one.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())


def read_parquet(data: bytes, options: Options, notes: Notes) -> Grid:
    try:
        table = _with_index(_read(data, options, notes), notes)
        names = ["" if _UNNAMED_INDEX.fullmatch(name) else name for name in table.column_names]
        return typed_grid(names, table.columns, options, notes)
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        # pyarrow reports some failed allocations as faults of the file.
        if re.search("bad_alloc|[Oo]ut of memory|alloc of size|size limit", str(error)):
            raise MemoryError from error
        raise InputError(
            f"it is a damaged Parquet file ({str(error)[:100]}). Export it again."
        ) from error


def _read(data: bytes, options: Options, notes: Notes) -> Any:
    file = pq.ParquetFile(pa.BufferReader(data))
    keys = set(map(name_key, options.columns or []))
    wanted = [field for field in file.schema_arrow if not keys or name_key(field.name) in keys]
    nested = [f for f in wanted if pa.types.is_nested(getattr(f.type, "storage_type", f.type))]
    for field in nested:
        if options.types.get(field.name, "text") != "text":
            raise InputError(
                f"column {field.name!r} holds {field.type}, not single values. Flatten it."
            )
    if nested:
        notes.add(f"Left out {listed(field.name for field in nested)}: lists or nested values.")
        wanted = [field for field in wanted if field not in nested]
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    limits.check_shape(sum(group.num_rows for group in groups), len(wanted))
    limits.check_bytes(sum(group.total_byte_size for group in groups))
    table = pq.ParquetFile(
        pa.BufferReader(data),
        metadata=file.metadata,
        # A text is stored once however many rows have it, so its full size is still unknown.
        read_dictionary=[field.name for field in wanted if field.type in _TEXT_TYPES],
        # In nanoseconds, the year 9999 that warehouses use for "not yet" wraps round to 1816.
        coerce_int96_timestamp_unit="us",
    ).read(
        None if options.columns is None and not nested else [field.name for field in wanted],
        use_threads=options.threads >= pa.cpu_count(),
    )
    table.validate(full=True)
    limits.check_bytes(sum(_text_bytes(chunk) for each in table.columns for chunk in each.chunks))
    return table


def _text_bytes(chunk: Any) -> int:
    if not pa.types.is_dictionary(chunk.type) or pa.types.is_primitive(chunk.type.value_type):
        return 0
    return int(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0)


def _with_index(table: Any, notes: Notes) -> Any:
    """`table` with the index that pandas saved in it, unless that only numbers the rows."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        # Evenly spaced IDs are stored as a range, and not as a column.
        if isinstance(index, dict) and index.get("name") is not None:
            span = range(index["start"], index["stop"], index["step"])
            if len(span) == table.num_rows:
                values = pa.array(np.arange(span.start, span.stop, span.step))
                table = table.add_column(0, str(index["name"]), values)
    for name in filter(_UNNAMED_INDEX.fullmatch, table.column_names):
        if pa.types.is_integer(table[name].type):
            notes.add("Left out pandas' index of row numbers. If it holds IDs, give it a name.")
            table = table.drop_columns(name)
    return table
