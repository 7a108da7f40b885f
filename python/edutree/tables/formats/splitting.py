"""Delimited text split into fields by pyarrow, with the line on which each record starts.

pyarrow wants every record to be as wide, and hands over the text of those that are not. They are
split by further calls, one for each width.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from edutree.errors import InputError
from edutree.tables import limits
from edutree.tables.grid import Row
from edutree.tables.text import bytes_of

LINE_END = r"\r\n?|\n"
# Remarks, totals and slips are few. Past this many records of other widths it is not a table.
_MAX_RAGGED = 20_000
# A block fits the processor's cache, yet holds enough of each column to repay starting on it.
_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 2**20, 2**12
_LARGEST_BLOCK = 2**31 - 1


class Split(NamedTuple):
    columns: list[Any]
    """The chosen columns, as chunked Arrow arrays with nulls for empty fields."""
    fields: NDArray[np.int32]
    """The number of fields in each record."""
    starts: NDArray[np.int32]
    """The line of each record, counted from 0, and one more for the end."""


class TooRaggedError(Exception):
    """Its arguments are the first record of another width, counted from 0, and that width."""


@dataclass(frozen=True)
class Splitter:
    separator: str
    quoted: bool
    """Whether the text has a quotation mark. If not, each line is a record."""

    def rows(self, text: bytes) -> tuple[list[Row], list[int]]:
        """The records of a few lines, and their `starts`."""
        table, ragged = self._parse_ragged(text, 1, [0])
        rows = [[cell or ""] for cell in table.column(0).to_pylist()]
        for record, row in zip(ragged, self._split_ragged(ragged), strict=True):
            rows.insert(record.number - 1, row)
        spans = [1 + len(re.findall(LINE_END, "\0".join(row))) for row in rows]
        return rows, np.cumsum([0, *spans]).tolist()

    def columns(
        self,
        text: memoryview,
        width: int,
        chosen: Sequence[int],
        floats: Collection[int],
        threads: int,
    ) -> Split:
        """The records of any number of lines, padded or cut to `width` fields.

        The columns in `floats` are parsed on the way, if every cell of them all is a plain number.
        """
        # A line break in a column that is not chosen would go uncounted.
        parsed = range(width) if self.quoted else chosen
        table = self._parse_even(text, width, parsed, floats, threads)
        table, ragged = self._parse_ragged(text, width, parsed) if table is None else (table, [])
        columns = dict(zip(parsed, table.columns, strict=True))
        fields = np.full(table.num_rows + len(ragged), width, np.int32)
        if ragged:
            rows, places = self._split_ragged(ragged), [record.number - 1 for record in ragged]
            fields[places] = list(map(len, rows))
            order = np.argsort(np.concatenate([np.delete(np.arange(len(fields)), places), places]))
            for place, column in columns.items():
                cells = [(row[place] or None) if place < len(row) else None for row in rows]
                joined = pa.chunked_array([*column.chunks, pa.array(cells, column.type)])
                columns[place] = joined if places[0] == table.num_rows else joined.take(order)
        starts = np.arange(len(fields) + 1, dtype=np.int32)
        for column in columns.values() if self.quoted else []:
            if column.type == pa.string() and any(map(_has_line_end, column.chunks)):
                breaks = pc.count_substring_regex(column, LINE_END).fill_null(0).to_numpy()
                starts[1:] += np.cumsum(breaks, dtype=np.int32)
        return Split([columns[place] for place in chosen], fields, starts)

    def _parse_even(
        self,
        text: memoryview,
        width: int,
        chosen: Sequence[int],
        floats: Collection[int],
        threads: int,
    ) -> Any:
        """The table, or None unless every record has `width` fields."""
        block = max(_BLOCK_BYTES, width * _BLOCK_BYTES_A_COLUMN)
        # pyarrow uses one thread or its whole pool.
        in_parallel = len(text) > block and threads >= pa.cpu_count()
        with suppress(pa.ArrowInvalid):
            table = self._parse(text, width, chosen, block, in_parallel=in_parallel, floats=floats)
            # pyarrow takes "NaN" for a number, and it has to be noted as a missing value.
            totals = (pc.sum(table[str(place)]).as_py() or 0 for place in floats)
            if not any(map(math.isnan, totals)):
                return table
        return self._parse_even(text, width, chosen, (), threads) if floats else None

    def _parse_ragged(
        self, text: bytes | memoryview, width: int, chosen: Sequence[int]
    ) -> tuple[Any, list[Any]]:
        """The records of `width` fields, and pyarrow's account of the others."""
        ragged: list[Any] = []

        def collect(record: Any) -> str:
            ragged.append(record)
            return "skip" if len(ragged) <= _MAX_RAGGED else "error"

        try:
            # Records are numbered only on one thread, and must not be longer than a block.
            return self._parse(text, width, chosen, len(text) + 1, on_ragged=collect), ragged
        except pa.ArrowInvalid as error:
            if ragged:
                raise TooRaggedError(ragged[0].number - 1, ragged[0].actual_columns) from error
            raise InputError(f"it is not a table ({str(error)[:100]}). Export it again.") from error

    def _split_ragged(self, ragged: list[Any]) -> list[Row]:
        by_width = defaultdict(list)
        for place, record in enumerate(ragged):
            by_width[record.actual_columns].append(place)
        limits.check_shape(0, max(by_width, default=0))
        rows: list[Row] = [[] for _ in ragged]
        for width, places in by_width.items():
            text = "\n".join(ragged[place].text for place in places).encode()
            table = self._parse(text, width, range(width), len(text) + 1)
            chunks = [chunk for column in table.columns for chunk in column.chunks]
            cells = pa.concat_arrays(chunks).fill_null("").to_pylist()
            for number, place in enumerate(places):
                rows[place] = cells[number :: len(places)]
        return rows

    def _parse(
        self,
        text: bytes | memoryview,
        width: int,
        chosen: Sequence[int],
        block: int,
        *,
        in_parallel: bool = False,
        floats: Collection[int] = (),
        on_ragged: Any = None,
    ) -> Any:
        names = list(map(str, range(width)))
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(
                column_names=names, use_threads=in_parallel, block_size=min(block, _LARGEST_BLOCK)
            ),
            csv.ParseOptions(
                delimiter=self.separator,
                quote_char='"' if self.quoted else False,
                newlines_in_values=self.quoted,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string())
                | {names[place]: pa.float64() for place in floats},
                include_columns=[names[place] for place in chosen],
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )


def _has_line_end(chunk: Any) -> bool:
    return bool(bytes_of(chunk).min(initial=255) <= ord("\r"))
