"""A table as small whole codes, one for each category or range, and those codes in words."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.encoding import UNSEEN, Categorical, Schema, as_table
from edutree.encoding.encoder import forget_single_values
from edutree.mining.conditions import Condition, Scale, scale_of
from edutree.runtime import fields_only

# Codes have 16 bits, and two of them are kept for unknown and missing values.
_MOST_CATEGORIES = 2**16 - 3


@dataclass(frozen=True)
class Coding:
    """The codes of each column. The last is for a missing value.

    Before it come a category's values and one code for any other value, or the ranges between a
    number's `cuts`. `scales` says how to word those ranges.
    """

    schema: Schema
    cuts: tuple[NDArray[np.float64], ...]
    scales: tuple[Scale, ...]

    @classmethod
    def learn(
        cls, X: Any, n_ranges: int, threads: int, categorical: Categorical = None
    ) -> tuple[Self, NDArray[np.uint16]]:
        """The coding of `X`, and its codes. Columns in `categorical` are not cut into ranges."""
        table = as_table(X)
        if isinstance(categorical, str) and categorical == "all":
            categorical = [True] * table.shape[1]
        schema, values = learn_columns(table, threads, categorical)
        kinds = [column.kind for column in schema.columns]
        wanted = [0 if kind == "category" else n_ranges for kind in kinds]
        found = _core.learn_ranges(values.T, wanted, [kind == "date" for kind in kinds], threads)
        scales = (scale_of(low, high, whole) for _, low, high, whole in found)
        coding = cls(schema, tuple(cuts for cuts, *_ in found), tuple(scales))
        return coding, _core.encode_ranges(values.T, coding.packed, threads)

    @cached_property
    def ordered(self) -> list[bool]:
        return [column.kind != "category" for column in self.schema.columns]

    @cached_property
    def sizes(self) -> list[int]:
        """How many codes each column has."""
        pairs = zip(self.schema.columns, self.cuts, strict=True)
        return [len(column.categories) + len(cuts) + 2 for column, cuts in pairs]

    @cached_property
    def packed(self) -> tuple[NDArray[np.float64], list[int], list[bool]]:
        """As the kernels take it."""
        return np.concatenate(self.cuts), self.sizes, self.ordered

    def encode(self, X: Any, threads: int) -> NDArray[np.uint16]:
        """The codes of `X`, a row for each of its columns."""
        return _core.encode_ranges(self.schema.read(X, threads).T, self.packed, threads)

    __getstate__ = fields_only

    def condition(self, position: int, codes: Collection[int]) -> Condition:
        """The condition that the column at `position` has one of `codes`."""
        column, cuts = self.schema.columns[position], self.cuts[position]
        missing_code = len(column.categories) + len(cuts) + 1
        known, missing = sorted(set(codes) - {missing_code}), missing_code in codes
        if not known:
            return Condition(column, values=(), missing=True)
        if column.kind != "category":
            low = float(cuts[known[0] - 1]) if known[0] else -np.inf
            high = float(cuts[known[-1]]) if known[-1] < len(cuts) else np.inf
            return Condition(column, low, high, missing=missing, scale=self.scales[position])
        negated = known[-1] == len(column.categories)
        named = np.setdiff1d(np.arange(missing_code - 1), known).tolist() if negated else known
        values = tuple(sorted(column.categories[code] for code in named))
        return Condition(column, values=values, negated=negated, missing=missing)


def readable_cuts(values: NDArray[Any], n_ranges: int) -> NDArray[np.float64]:
    """Round numbers that cut `values` into at most `n_ranges` ranges of about equal size."""
    column = np.ascontiguousarray(values, dtype=np.float64)[:, None]
    return _core.learn_ranges(column, [n_ranges], [False], 1)[0][0]


def learn_columns(
    X: Any, threads: int, categorical: Categorical = None
) -> tuple[Schema, NDArray[np.float64]]:
    """The schema and the values of `X`, without the categories that could name a student."""
    schema, values = Schema.learn(X, threads, categorical)
    columns = list(schema.columns)
    for place, column in enumerate(schema.columns):
        kept = min(len(forget_single_values(column).categories), _MOST_CATEGORIES)
        if kept < len(column.categories):
            values[place, values[place] >= kept] = UNSEEN
            columns[place] = replace(
                column, categories=column.categories[:kept], counts=column.counts[:kept]
            )
    return replace(schema, columns=tuple(columns)), values
