"""Dates that a frame holds as text."""

import re
import warnings
from collections.abc import Sequence
from itertools import compress, filterfalse

import pandas as pd
from pandas.tseries.api import guess_datetime_format

ISO = "ISO8601"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# Two-digit years are left alone: 01-02-03 is as likely to be a code.
_HOLDS_A_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")


def date_format(texts: Sequence[str]) -> str | None:
    """The one format that reads all `texts` as dates, if there is exactly one. Blanks pass."""
    first = next(filterfalse(is_blank, texts), "")
    if _ISO_DATE.match(first):
        return ISO if _reads(texts, ISO) else None
    if first.isdigit() or not _HOLDS_A_YEAR.search(first):
        return None
    orders = [False] if _HOLDS_A_YEAR.match(first) else [False, True]
    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(first, dayfirst=order) for order in orders}
    formats = [guess for guess in guesses if guess and "%d" in guess and _reads(texts, guess)]
    return formats[0] if len(formats) == 1 else None


def is_blank(text: str) -> bool:
    """Whether the text is empty, or what `str` makes of a missing date."""
    return text.strip().lower() in ("", "nat", "nan")


def _reads(texts: Sequence[str], spelling: str) -> bool:
    unread = pd.to_datetime(texts, format=spelling, utc=True, errors="coerce").isna()
    return all(map(is_blank, compress(texts, unread)))
