"""What the checks did to the values of past students, and must do alike to those of new ones."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.categories import as_categories
from edutree.checks.findings import Finding
from edutree.checks.hashing import hashed_words, pseudonym
from edutree.encoding import Column, category_text
from edutree.encoding.dates import ISO
from edutree.wording import counted, listed

_SECONDS_A_DAY = 86_400
# Terms and deadlines move by a week or two between years. A month off is another term.
_DAYS_OUT_OF_SEASON = 30


@dataclass(frozen=True)
class Season:
    """The twelve months from `start`, such as "2023-09", into which a column's dates are moved.

    `first` and `last` are the earliest and latest past dates once moved, as days since 1970.
    """

    start: str
    first: float
    last: float

    def excludes(self, days: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether each day is at another time of year than the past dates."""
        return (days < self.first - _DAYS_OUT_OF_SEASON) | (days > self.last + _DAYS_OUT_OF_SEASON)


@dataclass(frozen=True)
class Cleaning:
    """By column: how dates are written, the codes for a missing value, the year that dates belong
    in, and the pseudonyms given. In the columns of `free_text`, each word is hashed.
    """

    date_formats: dict[str, str] = field(default_factory=dict)
    missing_codes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    seasons: dict[str, Season] = field(default_factory=dict)
    pseudonyms: dict[str, tuple[str, ...]] = field(default_factory=dict)
    free_text: tuple[str, ...] = ()

    def apply(self, table: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
        """A table of new students, cleaned as the past ones were."""
        table, findings = table.copy(deep=False), []

        def present(names: Collection[str]) -> list[str]:
            return [name for name in names if name in table.columns]

        for name in present(self.date_formats):
            if pd.api.types.infer_dtype(table[name]) == "string":
                table[name] = parsed_dates(table[name], self.date_formats[name])
        for name in present(self.missing_codes):
            if (coded := holds_code(table[name], self.missing_codes[name])).any():
                codes = listed(map(category_text, table[name][coded].unique()), quoted=False)
                text = f"In {name!r}, {codes} counted as missing, in {counted(coded.sum(), 'row')}."
                findings.append(Finding("missing_code", text, (name,)))
                table[name] = without(table[name], coded)
        for name in present(self.seasons):
            table[name] = in_season(table[name], self.seasons[name].start)
            findings += _out_of_season(table[name], self.seasons[name])
        for name in present(self.pseudonyms):
            known, texts = set(self.pseudonyms[name]), as_categories(table[name]).cat.categories
            renamed = {text: new for text in texts if (new := pseudonym(text)) in known}
            table[name] = as_categories(table[name], renamed)
        for name in present(self.free_text):
            table[name] = hashed_words(table[name])
        return table, findings


def holds_code(cells: pd.Series, codes: Collection[str]) -> NDArray[np.bool_]:
    """Whether each cell is one of the codes, as a number or as text."""
    numbers = pd.to_numeric(pd.Series(list(codes), dtype=object), errors="coerce").dropna().tolist()
    if cells.dtype.kind == "M":
        places, days = pd.factorize(moments_of(cells).astype("datetime64[D]").view(np.int64))
        return np.asarray(np.isin(days.view("datetime64[D]").astype(str), list(codes))[places])
    if cells.dtype.kind in "bm":
        return np.zeros(len(cells), dtype=bool)
    return np.asarray(cells.isin(numbers if cells.dtype.kind in "iuf" else [*codes, *numbers]))


def without(cells: pd.Series, coded: NDArray[np.bool_]) -> pd.Series:
    """The cells with the coded ones missing; as numbers, if only a code had made them text."""
    rest = cells.mask(coded)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return rest.cat.remove_categories(list(cells[coded].unique()))
    if cells.dtype.kind in "iufM" or pd.to_numeric(cells[coded], errors="coerce").notna().all():
        return rest
    numbers = pd.to_numeric(rest, errors="coerce")
    return numbers.astype(float) if numbers.count() == rest.count() else rest


def days_of(dates: pd.Series, date_format: str = ISO) -> NDArray[np.float64]:
    """Dates as days since 1970, with NaN where missing."""
    return Column(str(dates.name), "date", date_format=date_format).read(dates)


def moments_of(dates: pd.Series, date_format: str = ISO) -> NDArray[np.datetime64]:
    """Dates in whole seconds, with NaT where missing."""
    return np.round(days_of(dates, date_format) * _SECONDS_A_DAY).astype("datetime64[s]")


def parsed_dates(texts: pd.Series, date_format: str) -> pd.Series:
    """A column of text as one of dates."""
    return pd.Series(moments_of(texts, date_format), texts.index, name=texts.name)


def in_season(dates: pd.Series, start: str) -> pd.Series:
    """Each date moved by whole years into the twelve months from `start`."""
    moments, first = moments_of(dates), np.datetime64(start, "M")
    months = moments.astype("datetime64[M]")
    moved = first + (months - first) % np.timedelta64(12, "M") + (moments - months)
    return pd.Series(moved, dates.index, name=dates.name)


def _out_of_season(dates: pd.Series, season: Season) -> list[Finding]:
    days = days_of(dates.dropna())
    if 2 * season.excludes(days).sum() <= len(days):
        return []
    text = (
        f"The dates in {dates.name!r} fall at another time of year than those that the model "
        "learnt from, so they are ignored. Fit a model without that column, or with days from the "
        "start of the term in its place."
    )
    return [Finding("season", text, (str(dates.name),), warning=True)]
