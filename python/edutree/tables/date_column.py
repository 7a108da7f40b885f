"""A column of dates."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from numpy.typing import NDArray

from edutree.tables.dates import DAY_ZERO, read_date
from edutree.tables.distinct import Distinct
from edutree.tables.text import is_marker, spread_sample

# This span of spreadsheets' day numbers keeps years and marks from passing for dates.
_SERIALS = range(10_000, 80_000)


def as_dates(column: Distinct, day_first: bool | None, *, required: bool) -> NDArray[Any] | None:
    """Unless dates are `required`, return None for a column that is better read as text."""
    readings = {text: dates for text in column.counts if (dates := read_date(text))}
    for text in column.counts if required or readings else []:
        if text.isdecimal() and len(text) == 5 and int(text) in _SERIALS:
            readings[text] = dict.fromkeys([True, False], DAY_ZERO + timedelta(int(text)))
    others = [text for text in column.counts if text not in readings]
    strangers = [text for text in others if not is_marker(text)]
    if not required and column.cells(readings) <= 4 * column.cells(strangers):
        return None
    for text in strangers:
        if any(map(str.isdigit, text)) or not readings:
            raise column.refusal(text, "which should hold dates. Write it like 2024-01-31")

    order = _order(column, readings, day_first)
    values = {}
    for text, dates in readings.items():
        if order not in dates:
            first = "day" if order else "month"
            raise column.refusal(text, f"where the {first} comes first. Write all like 2024-01-31")
        values[text] = dates[order]
    column.note_gaps(others)
    return column.spread(values, "datetime64[us]")


def _order(column: Distinct, readings: dict[str, dict[bool, datetime]], given: bool | None) -> bool:
    """Whether the day comes first: as given, as the column shows, or as other columns do."""
    if given is not None:
        return given
    if shown := _orders_shown(readings.values()):
        return shown[0]
    unclear = next((text for text, dates in readings.items() if dates[True] != dates[False]), None)
    if unclear is None:
        return True
    samples = (spread_sample(other.texts) for other in column.grid.columns if other.texts)
    shown = _orders_shown(read_date(text) for sample in samples for text in sample)
    if len(set(shown)) != 1:
        raise column.refusal(
            unclear,
            "and no date shows whether the day or the month comes first. Give --day-first or "
            "--month-first, or write dates like 2024-01-31",
        )
    return shown[0]


def _orders_shown(readings: Iterable[dict[bool, datetime]]) -> list[bool]:
    return [order for dates in readings if len(dates) == 1 for order in dates]
