"""Dates move on each year, so a model should see only where in the year they fall."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from edutree.checks.cleaning import Season, days_of, in_season, moments_of, parsed_dates
from edutree.checks.table import CheckedTable
from edutree.encoding import Column
from edutree.encoding.dates import date_format

_TEXT = (
    "The dates in {} count by their day in the year, so that next year's students are judged "
    "alike. `keep=` uses the years too."
)


def read_dates_in_text(checked: CheckedTable) -> CheckedTable:
    """Make dates of text such as 2024-03-10, which is how pandas leaves them in a frame."""
    names = [name for name in checked.predictors if name not in checked.roles.categorical]
    formats = checked.examine(_date_format, names)
    dates = {name: parsed_dates(checked.table[name], formats[name]) for name in formats}
    cleaning = replace(checked.cleaning, date_formats=formats)
    return checked.with_columns(dates).changed(cleaning=cleaning)


def _date_format(cells: pd.Series) -> str | None:
    if pd.api.types.infer_dtype(cells) != "string":
        return None
    # Every date has two separators, which spares going through a million IDs.
    known = cells.dropna()
    if known.empty or len(re.findall(r"\W", known.iloc[0])) < 2:
        return None
    return date_format(known.unique().tolist())


def align_years(checked: CheckedTable) -> CheckedTable:
    """Move each column's dates into one year: the middle one of the table."""
    names = [name for name in checked.predictors if name not in checked.roles.keep]
    starts = checked.examine(_season_start, names)
    moved = {name: in_season(checked.table[name], start) for name, start in starts.items()}
    seasons = {name: _season(moved[name], start) for name, start in starts.items()}
    checked = checked.with_columns(moved).noting("dates", _TEXT, moved)
    return checked.changed(cleaning=replace(checked.cleaning, seasons=seasons))


def _season_start(cells: pd.Series) -> str | None:
    """The month in which a column's year begins, or None if it holds no dates.

    It is the one farthest from the dates, so that a December deadline and the work handed in late
    in January stay neighbours.
    """
    if cells.dtype.kind not in "MO" or (known := cells.dropna()).empty:
        return None
    if Column.of("", known.iloc[:100]).kind != "date":
        return None
    months = moments_of(known).astype("datetime64[M]").astype(np.int64)
    after = (np.arange(12) + 0.5 - np.arange(12)[:, None]) % 12
    crowding = np.minimum(after, 12 - after) ** -2.0 @ np.bincount(months % 12, minlength=12)
    middle = int(np.median(months))
    return str(np.datetime64(middle - (middle - int(crowding.argmin())) % 12, "M"))


def _season(dates: pd.Series, start: str) -> Season:
    # Whole days, since a time to the second is one student's.
    days = np.floor(days_of(dates))
    return Season(start, float(np.nanmin(days)), float(np.nanmax(days)) + 1)
