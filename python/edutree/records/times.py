"""Times, which are day numbers or dates, as whole days from the start of a course."""

import datetime
from dataclasses import dataclass
from typing import Any

import polars as pl

from edutree.errors import InputError
from edutree.records.sources import as_text

EPOCH = datetime.date(1970, 1, 1)
# No course lasts for twenty years, so larger numbers are dates in some code.
_MOST_DAYS = 7_300
# Seconds and milliseconds since 1970, from 1973 to 2286, as Moodle and many databases keep them.
_UNIX_SECONDS, _UNIX_MILLISECONDS = (1e8, 1e10), (1e11, 1e13)


@dataclass(frozen=True)
class Times:
    """A column as whole `days`: since 1970 if they `are_dates`, else since the course's start."""

    days: pl.Series
    are_dates: bool


def read_times(cells: pl.Series, table: str) -> Times:
    """The days of a column. A moment belongs to its calendar day, in its own time zone."""
    if cells.dtype == pl.Date or cells.dtype == pl.Datetime:
        return Times(cells.dt.date().cast(pl.Int32), are_dates=True)
    if cells.dtype == pl.Duration:
        return read_times(cells.dt.total_seconds() / 86_400, table)
    if not cells.dtype.is_numeric():
        return read_times(_parsed(as_text(cells), table), table)
    if not cells.dtype.is_integer():
        cells = cells.cast(pl.Float64).fill_nan(None).floor()
    middle: Any = cells.gather_every(len(cells) // 1000 + 1).median() or cells.median() or 0
    if abs(middle) <= _MOST_DAYS:
        return Times(cells.cast(pl.Int32, strict=False), are_dates=False)
    for (low, high), in_a_day in {_UNIX_SECONDS: 86_400, _UNIX_MILLISECONDS: 86_400_000}.items():
        if low <= middle < high:
            # Such systems write 0 for "never".
            days = (cells.replace(0, None) // in_a_day).cast(pl.Int32, strict=False)
            return Times(days, are_dates=True)
    raise InputError(
        f"{cells.name!r} in {table} has numbers such as {middle:.0f}, which are not days from the "
        "start of a course. Write dates like 2024-01-31."
    )


def needs_start(column: str, table: str) -> InputError:
    return InputError(
        f"{column!r} in {table} holds dates, so edutree must know when each course began. Add "
        "'start' to [students]: a date, as in start = 2024-09-02, or a column of dates."
    )


def day_since_epoch(date: Any) -> int | None:
    """A date, or text such as 2024-01-31, as days since 1970; None for anything else."""
    if isinstance(date, str):
        try:
            date = datetime.datetime.fromisoformat(date.strip())
        except ValueError:
            return None
    if isinstance(date, datetime.datetime):
        date = date.date()
    return (date - EPOCH).days if isinstance(date, datetime.date) else None


def date_text(day: int) -> str:
    """Days since 1970 as a date."""
    return str(EPOCH + datetime.timedelta(int(day)))


def _parsed(texts: pl.Series, table: str) -> pl.Series:
    """Text as numbers or dates. `read_table` has already converted the dates that it can read."""
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count():
        return numbers
    dates = texts.str.head(10).str.to_date("%Y-%m-%d", strict=False)
    nearest = min(numbers, dates, key=pl.Series.null_count)
    if nearest.null_count() > texts.null_count():
        raise InputError(
            f"{texts.name!r} in {table} should hold day numbers or dates, but has "
            f"{texts.filter(nearest.is_null()).drop_nulls()[0]!r}. Write dates like 2024-01-31."
        )
    return dates
