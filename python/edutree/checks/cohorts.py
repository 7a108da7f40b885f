"""Train on the earlier cohorts and test on the latest, as the model will be used."""

import re
from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.encoding import Column, category_text
from edutree.errors import InputError
from edutree.evaluation.splits import Split
from edutree.evaluation.target import find_class
from edutree.wording import listed


def cohort_split(cohorts: pd.Series, latest: Any = None) -> tuple[str, Split]:
    """The latest cohort's name, and the split. Rows without a cohort are only trained on."""
    codes, uniques = pd.factorize(cohorts, sort=True)
    names = [category_text(value).removesuffix(" 00:00:00") for value in uniques]
    if len(names) < 2:
        raise InputError(
            f"`cohort=` needs at least two cohorts with known outcomes, and {cohorts.name!r} has "
            f"{listed(names) or 'none'}; leave the option out, or add earlier students."
        )
    column = Column.of("", cohorts)
    if latest is not None:
        name = find_class(latest, names)
    else:
        name = names[-1] if column.kind != "category" or column.ordered else _latest_text(names)
    if name is None:
        cause = "The latest cohort cannot be told" if latest is None else f"There is no {latest!r}"
        raise InputError(
            f"{cause} among the values of {cohorts.name!r}; name one of {listed(names, 20)} "
            "with `latest=`."
        )
    held_out = codes == names.index(name)
    if min(held_out.sum(), (~held_out).sum()) < SMALLEST_GROUP:
        raise InputError(
            f"The latest cohort, {name!r}, has {held_out.sum():,} of the {len(codes):,} rows, and "
            f"testing needs at least {SMALLEST_GROUP} on each side; leave out `cohort=`, or give a "
            "column of years or terms."
        )
    return name, (np.flatnonzero(~held_out), np.flatnonzero(held_out))


def _latest_text(names: list[str]) -> str | None:
    """The last by year, then by other numbers, then by a letter: 2014J after 2014B.

    None if that leaves it open, as for "Spring 2024" and "Fall 2024", or 1/6/2024 and 6/1/2024.
    """
    numbers = {name: [int(digits) for digits in re.findall(r"\d+", name)] for name in names}
    years = {name: [n for n in found if n >= 1900] for name, found in numbers.items()}
    last_year = [name for name in names if years[name] == max(years.values())]
    if len(last_year) == 1:
        return last_year[0]
    words = {name: re.findall(r"[^\W\d_]{2,}|[^\W\da-zA-Z_]", name) for name in last_year}
    last = max(last_year, key=lambda name: (numbers[name], name))
    rivals = [name for name in last_year if name != last]
    day_or_month_first = len(numbers[last]) > 2 and numbers[last][0] < 1900
    # Words matter within one year, or where no year is written and the numbers are equal.
    differ = any(
        words[n] != words[last] for n in rivals if years[last] or numbers[n] == numbers[last]
    )
    return None if differ or day_or_month_first or not numbers[last] else last
