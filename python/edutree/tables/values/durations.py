"""Lengths of time: `12:54:06`, `1 hour 5 mins`, `PT1H5M` and the like."""

import re
from datetime import timedelta
from typing import Any

from numpy.typing import NDArray

from edutree.tables.values.distinct import Distinct
from edutree.tables.values.numerals import read_numeral

_UNITS = {
    1: "s sec secs second seconds sek sekunde sekunden seconde secondes seg segundo segundos "
    "secondi seconden сек 秒 秒钟",
    60: "m min mins minute minutes minuten minuto minutos minuti minuut мин 分 分钟 分鐘",
    3600: "h hr hrs hour hours std stunde stunden heure heures hora horas ora ore uur ч час часа "
    "часов 时 小时 小時 時間",
    86400: "d j day days tag tage jour jours día días dia dias giorno giorni dag dagen дн день дня "
    "дней 天",
    604800: "w wk wks week weeks woche wochen semaine semaines semana semanas 周",
}
_SECONDS = {word: seconds for seconds, words in _UNITS.items() for word in words.split()}
_AMOUNT = r"\d{1,7}(?:[.,]\d+)?"
_PART = re.compile(rf"({_AMOUNT}) ?([^\W\d_]+)\.?,? ?(?:and )?")
# .NET writes the days before a point, as in 1.02:03:04.
_CLOCK = re.compile(
    r"(?:(\d{1,5})\.(?=\d\d:\d\d:))?\+?(\d{1,5}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"
)
_ISO = re.compile(rf"P(?:({_AMOUNT})D)?(?:T(?:({_AMOUNT})H)?(?:({_AMOUNT})M)?(?:({_AMOUNT})S)?)?")
# 7d and 7h may be classes, and 5m a distance.
_BARE_LETTER = re.compile(r"[\d.,]+ ?[a-zA-Z]")
_TWO_PARTS = re.compile(r"-?\d+:\d\d")
_NAMES_SECONDS = re.compile(r"(?i)(?<![h:m])m(m|in)?:s")
# Up to this many texts may be a survey's answers, such as "1 hour", "2 hours" and "3+ hours".
_FEW_ANSWERS = 12


def read_duration(text: str, *, minutes_first: bool = False) -> timedelta | None:
    """`minutes_first` reads `12:54` as minutes and seconds, and not as hours and minutes."""
    sign, text = (-1, text[1:]) if text[0] == "-" else (1, text)
    if (iso := _ISO.fullmatch(text)) and any(iso.groups()):
        return sign * _span(*iso.groups("0"))
    seconds, place = 0.0, 0
    while (part := _PART.match(text, place)) and part[2].lower() in _SECONDS:
        seconds += _amount(part[1]) * _SECONDS[part[2].lower()]
        place = part.end()
    if place and place == len(text):
        return sign * timedelta(seconds=seconds) if seconds < 10**12 else None
    if not (clock := _CLOCK.fullmatch(text, place)):
        return None
    days, first, second, third = clock.groups("0")
    rest = _span(days, first, second, third) / (60 if minutes_first and not clock[4] else 1)
    # Python and pandas write minus one hour as "-1 days +23:00:00".
    return sign * timedelta(seconds=seconds) + rest if place else sign * rest


def as_durations(column: Distinct, *, required: bool) -> NDArray[Any] | None:
    """Unless durations are `required`, return None for a column that is better read otherwise."""
    # Beside 1:02:03, as in a video call's report, 45:10 is less than an hour.
    minutes_first = bool(_NAMES_SECONDS.search(column.name)) or any(
        text.count(":") == 2 for text in column.counts
    )
    spans = {text: read_duration(text, minutes_first=minutes_first) for text in column.counts}
    values = {text: span for text, span in spans.items() if span is not None}
    if not required and not _are_durations(column, values):
        return None
    values |= {"0": timedelta()} if "0" in column.counts else {}
    problem = "which should hold lengths of time. Write it like 1:05:00"
    column.leave_missing(values, problem, any_parsed=bool(values))
    if any(map(_TWO_PARTS.fullmatch, values)):
        units = "minutes and seconds" if minutes_first else "hours and minutes"
        column.note(f"was read as lengths of time, with two parts as {units}")
    elif values:
        column.note("was read as lengths of time")
    return column.spread(values, "m8[us]")


def _are_durations(column: Distinct, values: dict[str, timedelta]) -> bool:
    if all(map(_BARE_LETTER.fullmatch, values)):
        return False
    numerals = [read_numeral(text) for text in values]
    if all(numerals) and len({numeral.unit for numeral in numerals if numeral}) == 1:
        return False  # "12 mins" and "15 mins" are numbers with a unit.
    unparsed = column.unparsed({"0", *values})
    if len(column.counts) <= _FEW_ANSWERS and any(":" not in text for text in values):
        return not unparsed
    return column.cells(values) > 4 * column.cells(unparsed)


def _span(days: str, hours: str, minutes: str, seconds: str) -> timedelta:
    return timedelta(
        _amount(days), _amount(seconds), minutes=_amount(minutes), hours=_amount(hours)
    )


def _amount(text: str) -> float:
    return float(text.replace(",", "."))
