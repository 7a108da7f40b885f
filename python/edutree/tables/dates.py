"""Dates as people write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d+)?)?"
    r" ?(?P<half>[ap]m)?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)?)?"
)
_YEAR, _DAY, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<name>[a-z]+)"
_FORMS = [
    re.compile(form + _TIME, re.ASCII | re.IGNORECASE)
    for form in [
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"(?P<day>\d\d?(?=\.\d\d?\.\d{{4}})|\d\d(?=\.\d\d))\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<first>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}",
        rf"{_DAY}[- ]{_NAME}\.?,?[- ]{_YEAR}",
        rf"{_NAME}\.? {_DAY},? {_YEAR}",
    ]
]
# Spreadsheets count days from here.
DAY_ZERO = datetime(1899, 12, 30)
# A fixed split of two-digit years, so that a file reads alike every year.
_FIRST_YEAR_OF_1900S = 50


def read_date(text: str) -> dict[bool, datetime]:
    """The date if the day comes first (True) and if the month does (False), where each exists."""
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not match:
        return {}
    parts = match.groupdict("")
    if "first" in parts:
        orders = [(parts["other"], parts["first"]), (parts["first"], parts["other"])]
    else:
        month = parts.get("month") or str(_MONTH_NUMBERS.get(parts["name"].lower(), 0))
        orders = [(month, parts["day"])] * 2
    readings = {}
    for day_first, (month, day) in zip((True, False), orders, strict=True):
        with suppress(ValueError, OverflowError):
            readings[day_first] = _moment(parts, int(month), int(day))
    return readings


def has_month_first(text: str) -> bool:
    """Whether it starts as "Jan 31, 2024" does."""
    return " " in text and text.partition(" ")[0].removesuffix(".").lower() in _MONTH_NUMBERS


def _moment(parts: dict[str, str], month: int, day: int) -> datetime:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 1900 if year >= _FIRST_YEAR_OF_1900S else 2000
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{parts['fraction']}"
    moment = datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{clock}{parts['zone'].upper()}")
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
