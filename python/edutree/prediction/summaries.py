"""What each predictor was like in training, for reasons and for checks on new data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import MISSING, UNSEEN, Column, Encoder, Schema
from edutree.encoding.decimals import decimal_places
from edutree.runtime import map_long
from edutree.wording import number

Floats = NDArray[np.float64]

QUANTILES = np.linspace(0, 1, 21)
_SECONDS = {"d": 86_400, "h": 3_600, "min": 60, "s": 1}


@dataclass(frozen=True)
class ColumnSummary:
    """One predictor. Values are floats throughout: a category's code, a date's day.

    `missing` is the share without a value. `quantiles` are at `QUANTILES`; categories have none.
    `usual` is the commonest value, held by `usual_share` of the rows that have one.
    `importance` is a share of all columns' help on held-out students; `proven` if beyond chance.
    A `duration` is a number of days that was given as a length of time.
    """

    column: Column
    missing: float
    quantiles: tuple[float, ...]
    usual: float
    usual_share: float
    importance: float = 0.0
    proven: bool = False
    duration: bool = False

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def typical(self) -> float:
        """The median, or the commonest category."""
        return self.quantiles[len(QUANTILES) // 2] if self.quantiles else self.usual

    def text(self, value: float) -> str:
        """A value as the user would write it."""
        if self.column.kind == "category":
            known = 0 <= value < len(self.column.categories)
            return self.column.categories[int(value)] if known else "other values"
        if self.column.kind == "date":
            return str(np.datetime64(int(value), "D"))
        if self.column.kind == "boolean":
            return str(bool(value))
        return _length_of_time(value) if self.duration else _as_written(value)


def summarise(X: pd.DataFrame, n_jobs: int | None = None) -> tuple[ColumnSummary, ...]:
    """A summary of each column, with no importance yet."""
    # The encoder's columns forget values seen only once, which may be names.
    columns = Encoder.of(X).schema.columns
    summaries = map_long(summarise_values, len(X), columns, read_values(columns, X), n_jobs=n_jobs)
    kinds = zip(summaries, X.dtypes, strict=True)
    return tuple(replace(summary, duration=kind.kind == "m") for summary, kind in kinds)


def read_values(columns: Sequence[Column], frame: pd.DataFrame) -> Floats:
    """Columns by rows, with NaN for a missing value and `UNSEEN` for a new category."""
    return np.ascontiguousarray(Schema(tuple(columns), named=True).read(frame))


def values_frame(columns: Sequence[Column], values: Floats) -> pd.DataFrame:
    """The frame that `read_values` would turn into `values`."""
    pairs = zip(columns, values, strict=True)
    return pd.DataFrame({column.name: _cells(column, part) for column, part in pairs}, copy=False)


def _cells(column: Column, values: Floats) -> Any:
    if column.kind == "date":
        return pd.to_datetime(np.round(values * 86_400), unit="s")
    if column.kind != "category":
        return values
    unseen = "?" * (1 + max(map(len, column.categories), default=0))
    codes = np.where(values == UNSEEN, len(column.categories), np.nan_to_num(values, nan=MISSING))
    return pd.Categorical.from_codes(codes.astype(np.intp), [*column.categories, unseen])


@lru_cache(maxsize=4096)
def _as_written(value: float) -> str:
    decimals = decimal_places([value])
    return number(value, 3) if decimals is None else f"{value:z.{decimals}f}"


def _length_of_time(days: float) -> str:
    """In its two largest units, as "3 h 20 min"."""
    parts: list[str] = []
    left = round(abs(days) * _SECONDS["d"])
    for unit, seconds in _SECONDS.items():
        count, left = divmod(left, seconds)
        parts += [f"{count} {unit}"] if count else [""] * bool(parts)
    return "-" * int(days < 0) + " ".join(parts[:2]).strip() if parts else "0"


def summarise_values(column: Column, values: Floats) -> ColumnSummary:
    """The summary of one row of what `read_values` gives."""
    known = values[~np.isnan(values)]
    missing = 1 - len(known) / len(values)
    if not len(known):
        known = np.array([np.nan])
    known.sort()
    starts = np.append(0, np.flatnonzero(np.diff(known)) + 1)
    distinct, counts = known[starts], np.diff(starts, append=len(known))
    is_category = column.kind == "category"
    quantiles = (
        [] if is_category else known[np.rint(QUANTILES * (len(known) - 1)).astype(int)].tolist()
    )
    usual, share = float(distinct[counts.argmax()]), float(counts.max() / len(known))
    return ColumnSummary(column, missing, tuple(quantiles), usual, share)
