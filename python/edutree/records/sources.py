"""A user's table, given as a frame or a file, as polars frames of the columns that are needed."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from edutree.checks.findings import Finding
from edutree.encoding import as_frame
from edutree.errors import InputError
from edutree.records.description import TableFile
from edutree.tables import Kind, read_table
from edutree.wording import closest, column_like, listed, refuse_repeated_columns

# Matching a batch takes a few times its size in memory; larger ones are no faster.
_BATCH_ROWS = 2_000_000


class Source:
    """One table. `name` is how messages speak of it, and `findings` are those of its reading.

    Of a file, only the `wanted` columns are read, so that a fault in another stops nothing.
    """

    def __init__(
        self, table: Any, role: str, types: Mapping[str, Kind], wanted: Sequence[str] | None = None
    ) -> None:
        if isinstance(table, str | os.PathLike):
            table = TableFile(Path(table).expanduser())
        self.name: str = table.path.name if isinstance(table, TableFile) else role
        self.findings: list[Finding] = []
        self._types, self._wanted = types, wanted
        self._file = table if isinstance(table, TableFile) else None
        self._table = table
        if isinstance(table, TableFile):
            self._table = self._read(table)
        elif isinstance(table, pl.LazyFrame):
            self._table = table.collect()
        elif not isinstance(table, pl.DataFrame | pd.DataFrame):
            self._table = as_frame(table)
        if isinstance(self._table, pd.DataFrame):
            self._table = self._table.rename(columns=str)
            refuse_repeated_columns(self._table.columns)

    def _read(self, file: TableFile) -> Any:
        try:
            frame = read_table(file.path, columns=self._wanted, types=self._types, **file.options)
        except InputError as error:
            if "types" not in error.parameters:
                raise
            # Records take no types, and only the roster's columns can be labels.
            remedy = "list it as 'categorical' in [students]"
            raise InputError(re.sub(r"give `types=.*`", remedy, str(error))) from error
        self.findings = [
            Finding("reading", f"{self.name}: {note}", warning=note in frame.attrs["warnings"])
            for note in frame.attrs["notes"]
        ]
        return frame

    @property
    def columns(self) -> list[str]:
        return list(self._table.columns)

    def has(self, name: str | None) -> str | None:
        """The table's own spelling of a column's name, if it has the column."""
        if name is None or name in self.columns:
            return name
        return column_like(name, self.columns)

    def find(self, name: str, key: str, section: str) -> str:
        """As `has`, for the column given as `key` in `section`, which must be there."""
        columns = self.columns
        if self._file and self._wanted and not self.has(name):
            columns = _all_columns(self._file)
        return find_described(name, columns, self.name, f"{key!r} in {section}")

    def to_pandas(self) -> pd.DataFrame:
        table = self._table
        frame = table.to_pandas() if isinstance(table, pl.DataFrame) else table
        frame = frame.reset_index(drop=True)
        frame.attrs = {}
        return frame

    def select(self, columns: Sequence[str]) -> pl.DataFrame:
        if isinstance(self._table, pl.DataFrame):
            return self._table.select(columns)
        return pl.DataFrame([as_polars(self._table[name]) for name in columns])

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return self.select(columns).iter_slices(_BATCH_ROWS)


class EventSource(Source):
    """A table that may be too long to hold whole: Parquet is then read a batch at a time."""

    def _read(self, file: TableFile) -> Any:
        try:
            parquet = pq.ParquetFile(file.path)
        except (pa.ArrowException, OSError):
            # Another format, or a fault that `read_table` can put in words.
            return super()._read(file)
        return parquet if parquet.metadata.num_rows > _BATCH_ROWS else super()._read(file)

    @property
    def columns(self) -> list[str]:
        if isinstance(self._table, pq.ParquetFile):
            return list(self._table.schema_arrow.names)
        return super().columns

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        if not isinstance(self._table, pq.ParquetFile):
            yield from super().batches(columns)
            return
        try:
            with self._table as parquet:
                for batch in parquet.iter_batches(_BATCH_ROWS, columns=columns):
                    yield pl.DataFrame(batch)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"Cannot read {self.name}: it is damaged. Export it again.") from error


def _all_columns(file: TableFile) -> list[str]:
    with suppress(pa.ArrowException):
        return list(pq.read_schema(file.path).names)
    return list(read_table(file.path, other_columns="text", **file.options).columns)


def find_described(name: str, columns: Sequence[str], table: str, given_for: str) -> str:
    """The column that a description names; or an error that lists the table's columns."""
    found = name if name in columns else column_like(name, columns)
    if found is None:
        raise InputError(
            f"{table} has no column {name!r}, given for {given_for}.{closest(name, columns)} "
            f"Choose from {listed(columns, 40)}."
        )
    return found


def as_polars(cells: pd.Series) -> pl.Series:
    """A pandas column in polars. One of mixed types becomes text."""
    try:
        return pl.Series(str(cells.name), pa.array(cells, from_pandas=True))
    except pa.ArrowException:
        return as_polars(cells.astype(str).where(cells.notna()))


def as_text(cells: pl.Series) -> pl.Series:
    """Codes as text in which 3, 3.0 and " 3" are the same, and a blank is missing."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    text = cells.cast(pl.String).str.strip_chars()
    return (
        text.str.replace(r"^(-?\d+)\.0+$", "${1}")
        .str.replace(r" 00:00:00(\.0+)?$", "")
        .replace("", None)
    )


def as_amounts(cells: pl.Series, table: str) -> pl.Series:
    """A column of numbers as floats."""
    if not cells.dtype.is_numeric() and cells.dtype != pl.Boolean:
        cells = as_text(cells)
    amounts = cells.cast(pl.Float64, strict=False)
    if amounts.null_count() > cells.null_count():
        raise InputError(
            f"{cells.name!r} in {table} should hold numbers, but has "
            f"{cells.filter(amounts.is_null()).drop_nulls()[0]!r}. Correct or empty such cells."
        )
    if amounts.is_infinite().any():
        raise InputError(f"{cells.name!r} in {table} holds infinity. Correct or empty such cells.")
    return amounts.fill_nan(None)
