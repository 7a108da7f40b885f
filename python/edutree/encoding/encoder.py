"""A user's table as one matrix of numbers, with a map back to the user's columns."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from edutree.encoding.columns import INFREQUENT, MISSING, UNSEEN, Column, check_finite
from edutree.encoding.frames import Table, as_block, as_table, holds_plain_numbers, take_rows
from edutree.encoding.schema import Categorical, Schema
from edutree.encoding.shifts import Shift, may_have_merged
from edutree.runtime import fields_only

_T = TypeVar("_T")

MAX_ONE_HOT = 32
# 16 MB of features: large enough to hide the cost of a call, small enough to stay in the cache.
CELLS_AT_ONCE = 2**22
# For one thread's batch: the fewest that repay its calls, and the most that stay in the cache.
_FEWEST_ROWS, _MOST_ROWS = 2**12, 2**15
# Kernels work on blocks of rows, and BLAS may round a row by its place in one.
_BLOCK_ROWS = 256
_DAYS_A_YEAR = 365.2425


@dataclass(frozen=True)
class Encoder:
    """Turns tables into float32 matrices, with NaN for a missing number.

    A number or boolean is one feature. A date is two: the day, and the day of the year, which
    still means the same next year. A category is one feature if it has two values; otherwise one
    for each of its 32 commonest values, one for missing values, its frequency if it has further
    values, and its rank if it is ordered.
    """

    schema: Schema
    shifts: tuple[Shift, ...] = ()

    @classmethod
    def of(cls, X: Any, categorical: Categorical = None) -> Self:
        """Learn the columns of `X`. Its numbers keep their values, as far as seven digits go."""
        schema = Schema.of(X, categorical)
        return cls(replace(schema, columns=tuple(map(forget_single_values, schema.columns))))

    @classmethod
    def learn(cls, X: Any, categorical: Categorical = None) -> tuple[Self, NDArray[np.float32]]:
        """`of` and `transform` at once. Numbers that single precision would merge are shifted."""
        table = as_table(X)
        return cls.of(table, categorical).with_shifts(table)

    def with_shifts(self, table: Table) -> tuple[Self, NDArray[np.float32]]:
        """This encoder with the shifts that its training `table` needs, and that table's matrix."""
        matrix = self._encode(table)
        if not (shifts := self._learn_shifts(table, matrix)):
            return self, matrix
        shifted = replace(self, shifts=shifts)
        return shifted, shifted._encode(table)

    def _learn_shifts(self, table: Table, matrix: NDArray[np.float32]) -> tuple[Shift, ...]:
        if isinstance(table, np.ndarray) and np.can_cast(table.dtype, np.float32):
            return ()
        is_first_of_column = np.diff(self.sources, prepend=-1) > 0
        suspects = np.flatnonzero(is_first_of_column & may_have_merged(matrix)).tolist()
        shifts = (
            Shift.learn(feature, self._read_source(table, feature))
            for feature in suspects
            if self._lookups[self.sources[feature]] is None
        )
        return tuple(shift for shift in shifts if shift is not None)

    def _read_source(self, table: Table, feature: int) -> NDArray[np.float64]:
        place = self.sources[feature]
        cells = table[:, place] if isinstance(table, np.ndarray) else table.iloc[:, place]
        return np.asarray(self.schema.columns[place].read(cells), dtype=np.float64)

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        """For each feature, the position of the user's column that it comes from."""
        return np.repeat(np.arange(len(self._widths)), self._widths)

    @property
    def discrete(self) -> NDArray[np.bool_]:
        """For each feature, whether it stands for a category or a boolean."""
        kinds = [column.kind in ("category", "boolean") for column in self.schema.columns]
        return np.array(kinds)[self.sources]

    @property
    def feature_names(self) -> list[str]:
        """A name for each feature, such as "campus=east"."""
        names = []
        for column in self.schema.columns:
            if column.kind == "category":
                names += [column.name + suffix for suffix in self._category_features(column)]
            else:
                names.append(column.name)
            if column.kind == "date":
                names.append(f"{column.name} (day of year)")
        return names

    def by_column(self, amounts: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
        """Add up an amount for each feature into shares for each of the user's columns."""
        sums = np.bincount(self.sources, amounts, minlength=len(self.schema.columns))
        return np.asarray(sums / (sums.sum() or 1.0), dtype=np.float64)

    def transform(self, X: Any) -> NDArray[np.float32]:
        """The matrix for `X`, in C or Fortran order. It may be `X` itself: do not write to it."""
        return self._encode(self.schema.select_values(X))

    def batches(self, X: Any) -> Iterator[NDArray[np.float32]]:
        """As `transform`, in runs of rows, so that memory does not grow with the table."""
        table = self.schema.select_values(X)
        return map(self._encode, _runs(table, CELLS_AT_ONCE // len(self.sources), 1))

    def map_batches(
        self, work: Callable[[NDArray[np.float32], int], _T], X: Any, extra_width: int, threads: int
    ) -> list[_T]:
        """`work` on each encoded run of rows and the threads that it may use.

        `extra_width` is the number of features a row that it adds. On a long table each thread has
        batches of its own, so that the encoding and NumPy's steps are shared out too.
        """
        table = self.schema.select_values(X)
        most = CELLS_AT_ONCE // (len(self.sources) + extra_width)
        if len(table) < threads * _FEWEST_ROWS:
            return [work(self._encode(run), threads) for run in _runs(table, most, 1)]
        runs = _runs(table, min(most, _MOST_ROWS), threads)
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda run: work(self._encode(run), 1), runs))

    def _encode(self, table: Table) -> NDArray[np.float32]:
        with np.errstate(over="ignore", invalid="ignore"):
            if self.schema.all_numbers and holds_plain_numbers(table):
                matrix = as_block(table, np.float32)
            else:
                matrix = self._encode_columns(table)
            if self.shifts:
                # A block of single precision is the user's own memory.
                matrix = matrix.copy(order="K")
            for shift in self.shifts:
                matrix[:, shift.feature] = shift.apply(self._read_source(table, shift.feature))
        if np.isinf(matrix).any():
            for source, values in zip(self.sources, matrix.T, strict=True):
                check_finite(self.schema.columns[source].name, values)
        return matrix

    def _encode_columns(self, table: Table) -> NDArray[np.float32]:
        features = np.empty((len(self.sources), len(table)), dtype=np.float32)
        start = 0
        arrays = self.schema.read_selected(table)
        for values, lookup, width in zip(arrays, self._lookups, self._widths, strict=True):
            if lookup is not None:
                lookup.take(values, axis=1, out=features[start : start + width], mode="wrap")
            else:
                features[start] = values
                if width == 2:
                    features[start + 1] = values % _DAYS_A_YEAR
            start += width
        return features.T

    @cached_property
    def _lookups(self) -> list[NDArray[np.float32] | None]:
        return [
            np.array([*self._category_features(column).values()], dtype=np.float32)
            if column.kind == "category"
            else None
            for column in self.schema.columns
        ]

    @cached_property
    def _widths(self) -> list[int]:
        return [
            1 + (column.kind == "date") if lookup is None else len(lookup)
            for column, lookup in zip(self.schema.columns, self._lookups, strict=True)
        ]

    @staticmethod
    def _category_features(column: Column) -> dict[str, NDArray[Any]]:
        """Each feature's value by category code, under the end of its name.

        The last two places are those of `UNSEEN` and `MISSING`, which are negative.
        """
        size, codes = len(column.categories), _codes(column)
        if size == 2:
            return {f"={column.categories[1]}": codes}
        commonest = np.argsort(-np.array(column.counts), kind="stable")[:MAX_ONE_HOT]
        features = {f"={column.categories[code]}": codes == code for code in commonest}
        if column.n_missing or not size:
            features[" (missing)"] = np.arange(-len(codes), 0) == MISSING
        if size > MAX_ONE_HOT:
            counts = np.array([*column.counts, 1, column.n_missing])
            features[" (frequency)"] = counts / sum(column.counts)
        if column.ordered:
            features[" (rank)"] = codes
        return features

    __getstate__ = fields_only


class OrdinalEncoder(Encoder):
    """As `Encoder`, but a category is always one feature, which suits deep trees.

    That is its position in the column's own order, or else from the commonest down. The target
    has no say in it, so out-of-bag predictions stay honest.
    """

    @staticmethod
    def _category_features(column: Column) -> dict[str, NDArray[Any]]:
        codes = _codes(column)
        if column.n_missing and not column.ordered and np.isnan(codes[UNSEEN]):
            # The trees may have learnt what an empty cell means, and this one is filled in.
            codes[UNSEEN] = len(column.categories)
        return {"": codes}


def _runs(table: Table, most_rows: int, threads: int) -> list[Table]:
    """Runs of whole blocks, about equally long and as many for each thread."""
    count = threads * math.ceil(len(table) / (threads * max(most_rows, 1)))
    step = _BLOCK_ROWS * math.ceil(len(table) / (count * _BLOCK_ROWS))
    if len(table) <= step:
        return [table]
    return [take_rows(table, slice(start, start + step)) for start in range(0, len(table), step)]


def forget_single_values(column: Column) -> Column:
    """Among many values, one seen once teaches nothing, and may be a student's name or ID."""
    if len(column.categories) <= MAX_ONE_HOT or column.ordered:
        return column
    repeated = sum(count > 1 for count in column.counts)
    return replace(column, categories=column.categories[:repeated], counts=column.counts[:repeated])


def _codes(column: Column) -> NDArray[np.float64]:
    """Each category's position, and then NaN in the places of `UNSEEN` and `MISSING`."""
    codes = np.array([*range(len(column.categories)), np.nan, np.nan])
    if INFREQUENT in column.categories:
        # A rare value cannot be told from a new one, since its name was not kept.
        codes[UNSEEN] = column.categories.index(INFREQUENT)
    return codes
