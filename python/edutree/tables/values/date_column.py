"""A column of dates.

A log has millions of different timestamps, but few different days and few times of day. So each
cell is cut in two, and each distinct half is read once.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edutree.tables.grid import Grid
from edutree.tables.text import Texts, spread_sample
from edutree.tables.values.dates import DAY_ZERO, read_day, read_time
from edutree.tables.values.distinct import Distinct
from edutree.tables.values.remarks import Remarks

# This span of spreadsheets' day numbers keeps years and marks from passing for dates.
_SERIALS = range(10_000, 80_000)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(\.\d+)?)?(Z| UTC|[+-][\d:]+)?)?")
_IN_UTC = "had times with an offset, which were converted to UTC"


def as_dates(
    name: str, texts: Texts, grid: Grid, remarks: Remarks, day_first: bool | None, *, required: bool
) -> NDArray[Any] | None:
    """Unless dates are `required`, return None for a column that is better read as text."""
    if (moments := _read_iso(texts, remarks)) is not None:
        return moments
    days, times = (Distinct(name, half, grid, remarks) for half in _cut_before_time(texts))
    readings = {text: dates for text in days.counts if (dates := read_day(text))}
    for text in days.counts if required or readings else []:
        if text.isdecimal() and len(text) == 5 and int(text) in _SERIALS:
            readings[text] = dict.fromkeys([True, False], DAY_ZERO + timedelta(int(text)))
    clock = {text: time for text in times.counts if (time := read_time(text))}
    since_midnight = times.spread({text: time[0] for text, time in clock.items()}, "m8[us]")
    parsed = days.spread(dict.fromkeys(readings, True), bool) & ~np.isnat(since_midnight)
    rest = Distinct(name, pc.if_else(parsed, None, texts), grid, remarks)
    # A fifth or more of other cells make it a column of remarks, some of which are dates.
    if not required and np.count_nonzero(parsed) <= 4 * rest.cells(rest.unparsed(())):
        return None
    problem = "which should hold dates. Write it like 2024-01-31"
    rest.leave_missing((), problem, any_parsed=bool(parsed.any()))

    order = _order(days, readings, day_first)
    for text, dates in readings.items():
        if order not in dates:
            first = "day" if order else "month"
            raise days.refusal(text, f"where the {first} comes first. Write all like 2024-01-31")
    if any(time.shifted for time in clock.values()):
        days.note(_IN_UTC)
    if zones := sorted({time.zone for time in clock.values()} - {""}):
        days.note(f"was read as local times, without the zone {' or '.join(zones[:3])}")
    midnights = days.spread({text: dates[order] for text, dates in readings.items()}, "M8[us]")
    return np.asarray(midnights + since_midnight)


def _read_iso(texts: Texts, remarks: Remarks) -> NDArray[Any] | None:
    """A column of nothing but ISO 8601, which Arrow parses at once."""
    sample = [_ISO.fullmatch(text) for text in spread_sample(texts, 20)]
    if not sample or not all(sample) or not (first := sample[0]):
        return None
    fraction, zone = first.groups("")
    if zone == " UTC":
        texts = pc.replace_substring(texts, zone, "Z")
    kind = pa.timestamp("ns" if len(fraction) > len(".123456") else "us", "UTC" if zone else None)
    with suppress(pa.ArrowInvalid):
        moments = texts.cast(kind).cast(pa.timestamp("us"), safe=False)
        if zone and any(match and match[2].strip("+0:Z UTC") for match in sample):
            remarks.notes.append(_IN_UTC)
        return np.asarray(moments.to_numpy(zero_copy_only=False, writable=True))
    return None


def _cut_before_time(texts: Texts) -> tuple[Texts, Texts]:
    """Each text up to the hour before its first colon, and from there on."""
    if any("午" in text for text in spread_sample(texts, 20)):
        for chinese, half in [("上午", "AM"), ("下午", "PM")]:
            texts = pc.replace_substring_regex(texts, rf"{chinese} ?([\d:]+)", rf"\1 {half}")
    days = pc.replace_substring_regex(texts, r"(?s)\d\d?:.*", "", max_replacements=1)
    times = pc.replace_substring_regex(texts, r"^[^:]*?(\d\d?:|$)", r"\1", max_replacements=1)
    return days, times


def _order(days: Distinct, readings: dict[str, dict[bool, datetime]], given: bool | None) -> bool:
    """Whether the day comes first: as given, as the column shows, or as other columns do."""
    if given is not None:
        return given
    if shown := _orders_shown(readings.values()):
        return shown[0]
    unclear = next((text for text, dates in readings.items() if dates[True] != dates[False]), None)
    if unclear is None:
        return True
    samples = (spread_sample(other.texts) for other in days.grid.columns if other.texts)
    shown = _orders_shown(read_day(text.split()[0]) for sample in samples for text in sample)
    if len(set(shown)) != 1:
        raise days.refusal(
            unclear,
            "and no date shows whether the day or the month comes first. Give `day_first=True` or "
            "`day_first=False`, or write dates like 2024-01-31",
        )
    return shown[0]


def _orders_shown(readings: Iterable[dict[bool, datetime]]) -> list[bool]:
    return [order for dates in readings if len(dates) == 1 for order in dates]
