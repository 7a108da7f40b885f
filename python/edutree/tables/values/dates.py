"""Dates and times of day as people and programs write them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

# In English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = [
    "january januar janvier enero janeiro gennaio januari",
    "february februar février febrero fevereiro febbraio februari",
    "march märz mars marzo março maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
]
_MONTH_NUMBERS = {
    spelling: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
    if spelling != "jui"  # French for either June or July.
}
_YEAR, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<name>[a-zéûäç]+)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_WEEKDAY = r"(?:[a-zà-ü-]{2,13}\.?,? )?"
# What may stand between the day and the time.
_JOINT = r"(?: ?星期.)?(?:T|,? *(?:at |um |à |- )?)"
_DAY_FORMS = [
    re.compile(form + _JOINT, re.ASCII | re.IGNORECASE)
    for form in [
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        # 1.2.24 would as soon be a section's number, so a short year needs two digits before it.
        rf"(?P<day>\d\d?(?=\.\d\d?\.\d{{4}})|\d\d(?=\.\d\d))\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<first>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}",
        rf"{_WEEKDAY}{_DAY}(?: de |[- ]){_NAME},?(?: de |[- ]){_YEAR}",
        rf"{_WEEKDAY}{_NAME} {_DAY},? {_YEAR}",
    ]
]
_TIME = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?:(?P<half>(?i:[ap]))\.? ?(?i:m)\.?)?"
    r" ?(?:(?:Z|GMT|UTC)?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?"
    r"|(?P<zone>[A-Z]{2,5}))",
    re.ASCII,
)
_TIME_START = re.compile(r"(?:[上下]午 ?)?\d\d?:")
# Every form has a day and a year, which rules out most other text at little cost.
_TWO_NUMBERS = re.compile(r"\d\D++\d")
# Spreadsheets count days from here.
DAY_ZERO = datetime(1899, 12, 30)
# A fixed split of two-digit years, so that a file reads alike every year.
_FIRST_YEAR_OF_1900S = 50


class Time(NamedTuple):
    since_midnight: timedelta
    """In UTC, if the text gives its offset from that."""
    shifted: bool = False
    zone: str = ""
    """An abbreviation such as CST, which stands for several offsets and so is not applied."""


def is_date(text: str) -> bool:
    if not _TWO_NUMBERS.search(text):
        return False
    time = _TIME_START.search(text)
    return bool(read_day(text[: time.start()] if time else text))


def read_day(text: str) -> dict[bool, datetime]:
    """The date if the day comes first (True) and if the month does (False), where each exists."""
    match = next(filter(None, (form.fullmatch(text) for form in _DAY_FORMS)), None)
    if not match:
        return {}
    parts = match.groupdict("")
    if "first" in parts:
        orders = [(parts["other"], parts["first"]), (parts["first"], parts["other"])]
    else:
        month = parts.get("month") or str(_MONTH_NUMBERS.get(parts["name"].lower(), 0))
        orders = [(month, parts["day"])] * 2
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= _FIRST_YEAR_OF_1900S else 2000
    readings = {}
    for day_first, (month, day) in zip((True, False), orders, strict=True):
        with suppress(ValueError):
            readings[day_first] = datetime(year, int(month), int(day))
    return readings


def read_time(text: str) -> Time | None:
    """The part of a date after its day, which may be empty."""
    if not text:
        return Time(timedelta())
    if not (parts := _TIME.fullmatch(text)) or (hour := int(parts["hour"])) > 24:
        return None
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] in "pP")
    offset = 60 * int(parts["hours"] or 0) + int(parts["minutes"] or 0)
    minutes = 60 * hour + int(parts["minute"]) + (offset if parts["sign"] == "-" else -offset)
    since_midnight = timedelta(minutes=minutes, seconds=float(parts["second"] or 0))
    return Time(since_midnight, bool(offset), parts["zone"] or "")
