"""Arrow columns that have types already, as those of Parquet, SPSS, Stata and SAS do."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edutree.runtime import map_long
from edutree.tables.grid import Cells, Grid
from edutree.tables.layout.names import name_columns, settle_names
from edutree.tables.notes import Notes
from edutree.tables.options import Kind, Options
from edutree.tables.text import Texts, as_texts, in_one_piece, tidy, tidy_all, unchunked
from edutree.wording import listed

# A longer whole number is a label, of which a float would lose the end.
_LONGEST_AMOUNT = 10**15 - 1


def typed_grid(names: list[str], columns: Sequence[Any], options: Options, notes: Notes) -> Grid:
    names = settle_names(list(map(tidy, names)), options, notes)
    rows = len(columns[0]) if columns else 0
    zones = [getattr(values.type, "tz", None) or "UTC" for values in columns]
    if shifted := [name for name, zone in zip(names, zones, strict=True) if zone != "UTC"]:
        notes.add(f"The times in {listed(shifted)} were converted to UTC.")
    cells = map_long(
        lambda name, values: _cells(name, values, options.kind_of(name) if name else "text"),
        rows,
        names,
        columns,
        n_jobs=options.threads,
    )
    grid = Grid(cells, np.arange(1, rows + 1), options.decimal or ".", unit="row")
    return name_columns(grid, range(1, len(names) + 1), notes)


def _cells(name: str, values: Any, wanted: Kind | None) -> Cells:
    values = _plain(in_one_piece(values) if pa.types.is_string(values.type) else unchunked(values))
    kind = _kind(values.type)
    if kind is None:
        return Cells(name, None, tidy_all(values))
    if wanted == kind or (wanted is None and not _are_long_labels(values)):
        return Cells(name, None, None, _for_pandas(values))
    return Cells(name, None, _spelled(values))


def _plain(values: Any) -> Any:
    """`values` in one type for each kind."""
    kind, types = values.type, pa.types
    if types.is_float64(kind) or types.is_integer(kind):
        return values
    if kind == pa.uuid():
        return as_texts([key and str(UUID(bytes=key)) for key in values.storage.to_pylist()])
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(values.storage)
    if types.is_dictionary(kind):
        return _plain(values.dictionary).take(values.indices)
    if types.is_decimal(kind) and kind.scale == 0:
        return in_one_piece(values)  # Databases keep long IDs in this type.
    if types.is_decimal(kind) or types.is_float32(kind):
        # By way of their digits: a direct cast makes 2.7 a little more or less than 2.7.
        return values.cast(pa.string()).cast(pa.float64())
    if types.is_floating(kind) or types.is_null(kind):
        return values.cast(pa.float64())
    if types.is_date(kind) or types.is_timestamp(kind):
        return values.cast(pa.timestamp("us"), safe=False)
    if types.is_time(kind):
        return values.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    if types.is_duration(kind):
        return values.cast(pa.duration("us"), safe=False)
    try:
        return values if _kind(kind) else in_one_piece(values)
    except pa.ArrowInvalid:
        return as_texts([key and key.hex() for key in values.to_pylist()])  # Bytes, not text.


def _kind(arrow_type: Any) -> Kind | None:
    if pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type):
        return "number"
    if pa.types.is_timestamp(arrow_type):
        return "date"
    if pa.types.is_duration(arrow_type):
        return "duration"
    return "boolean" if pa.types.is_boolean(arrow_type) else None


def _are_long_labels(values: Any) -> bool:
    if not pa.types.is_integer(values.type):
        return False
    return any(abs(end or 0) > _LONGEST_AMOUNT for end in pc.min_max(values).as_py().values())


def _for_pandas(values: Any) -> Any:
    if pa.types.is_boolean(values.type) and values.null_count:
        return values.to_pandas().astype("boolean")
    return values.to_numpy(zero_copy_only=False, writable=True)


def _spelled(values: Any) -> Texts:
    """The text that a workbook's cell of this value would give."""
    if pa.types.is_floating(values.type):
        return Cells("", values.to_numpy(zero_copy_only=False), None).as_text()
    if pa.types.is_timestamp(values.type):
        return pc.replace_substring_regex(in_one_piece(values), r"( 00:00:00)?\.0+$", "")
    if pa.types.is_duration(values.type):
        return as_texts([None if span is None else str(span) for span in values.to_pylist()])
    return pc.utf8_upper(in_one_piece(values))
