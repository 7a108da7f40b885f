"""Train on the earlier cohorts and test on the latest, as the model will be used."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.findings import Finding
from edutree.checks.names import named_as_groups, words_of
from edutree.checks.privacy import SMALLEST_GROUP, count_students
from edutree.checks.table import CheckedTable
from edutree.encoding import Column, category_text
from edutree.errors import InputError
from edutree.evaluation.splits import Split
from edutree.evaluation.target import find_class
from edutree.wording import listed

# Words in a cohort column's name, the surest first.
_NAMES = (
    re.compile(r"\b(cohort|intake)\b|class of$|届"),
    re.compile(r"\b(entry|enrol+ment|admission|matriculation|presentation)\b|入学|年级"),
    re.compile(r"\b(term|semester|session|year|yr)\b|学期|学年|年份|年度"),
)
# Numbers that are no years are cohorts only under such a name: "term mark" and "entry" are marks.
_NAME_OF_A_CODE = re.compile(
    r"((academic|school|start|entry|admit) )?(cohort|intake|term|semester|session|year)"
    r"( (code|id|no|number))?|class of|届|学期|学年"
)
_YEAR = r"(?:19[5-9]\d|20\d\d)"
_SEASONS = "spring|summer|autumn|fall|winter|semester|sem|term|[春夏秋冬]季?|级|届|年|学年"
_PART = rf"(?:(?:{_SEASONS}|[a-z])[ _-]?\d?|\d)"
# 2023, 2013J, 2007\2008, 2023/24 S1, Fall 2023 and the like, which need no name to be cohorts.
_YEAR_OR_TERM = re.compile(
    rf"(?:(?:{_SEASONS})[ _-]?)?{_YEAR}(?:[/\\–-](?:{_YEAR}|\d\d))?"
    rf"(?:[ _.-]{_PART}|(?!\d){_PART})?",
    re.IGNORECASE,
)
# Spring, summer, fall, autumn and winter by a letter, which is not their order.
_SEASON_LETTERS = set("sufaw")
# Four terms a year for ten years. A column with more values is a date or an amount.
_MOST_COHORTS = 40
# Unasked, a cohort is tested on only if its scores are steadier than a guess, and the earlier
# ones make a model that is like the final one.
_FEWEST_TO_TEST, _LEAST_SHARE_TO_TRAIN = 20, 0.25


def find_cohort(checked: CheckedTable) -> CheckedTable:
    """Use a plain column of years or terms as the cohort. Its values never come again."""
    roles = checked.roles
    if roles.cohort is not None:
        _refuse_unfinished(checked, roles.cohort)
    if roles.cohort is None and roles.seeks_cohort:
        unchosen = [name for name, use in checked.uses.items() if use == "not chosen"]
        levels = checked.examine(_cohort_level, [*checked.optional, *unchosen])
        names = sorted(levels, key=lambda name: (levels[name], name))
        if names:
            _refuse_unfinished(checked, names[0])
        if checked.target is not None and (usable := [n for n in names if _can_test(checked, n)]):
            checked = checked.changed(roles=replace(roles, cohort=usable[0]))
            checked = checked.set_aside(usable[:1], "cohort").adding(_chosen(checked, usable[0]))
        rest = [name for name in names if name in checked.predictors]
        text = "Left out {}: years or terms, which differ for new students. `keep=` overrides this."
        if checked.target is not None and checked.roles.cohort is None:
            text += " The cohorts are too small to test on, unless you give `cohort=`."
        checked = checked.set_aside(rest, "left out: year or term").noting("year", text, rest)
    if roles.latest is not None and checked.roles.cohort is None and checked.target is not None:
        raise InputError("`latest=` names a cohort; also give its column with `cohort=`.")
    return checked


def holds_cohorts(cells: pd.Series) -> bool:
    """Whether a column plainly holds years or terms."""
    return _cohort_level(cells) is not None


def cohort_split(cohorts: pd.Series, latest: Any = None) -> tuple[str, Split]:
    """The latest cohort's name, and the split. Rows without a cohort are only trained on."""
    codes, names = _cohort_names(cohorts)
    if len(names) < 2:
        raise InputError(
            f"`cohort=` needs at least two cohorts with known outcomes, and {cohorts.name!r} has "
            f"{listed(names) or 'none'}; leave the option out, or add earlier students."
        )
    if (name := _latest(cohorts, names, latest)) is None:
        raise InputError(_ask_for_latest(cohorts, names, latest))
    held_out = codes == names.index(name)
    if min(held_out.sum(), (~held_out).sum()) < SMALLEST_GROUP:
        raise InputError(
            f"The latest cohort, {name!r}, has {held_out.sum():,} of the {len(codes):,} rows, and "
            f"testing needs at least {SMALLEST_GROUP} on each side; leave out `cohort=`, or give a "
            "column of years or terms."
        )
    return name, (np.flatnonzero(~held_out), np.flatnonzero(held_out))


def _cohort_level(cells: pd.Series) -> int | None:
    """How surely a column holds cohorts, from 1 down; None if it plainly does not."""
    name = " ".join(words_of(str(cells.name)))
    level = next((n for n, words in enumerate(_NAMES, 1) if words.search(name)), None)
    head = (category_text(cell) for cell in cells.array[:50] if pd.notna(cell) is True)
    if level is None and not all(map(_YEAR_OR_TERM.fullmatch, head)):
        return None
    # A year that many students lack is that of an event, such as graduating.
    if cells.count() < 0.9 * len(cells) or not 2 <= cells.nunique() <= _MOST_COHORTS:
        return None
    texts = _cohort_names(cells)[1]
    if all(map(_YEAR_OR_TERM.fullmatch, texts)):
        return level or (None if named_as_groups([str(cells.name)]) else len(_NAMES) + 1)
    # "Year 10" and "term 2" come round again, but "cohort 2" and "S116" do not.
    digits = min(len(re.findall(r"\d", text)) for text in texts)
    is_amount = cells.dtype.kind in "iuf" and not _NAME_OF_A_CODE.fullmatch(name)
    return level if level and digits >= (1 if level == 1 else 3) and not is_amount else None


def _refuse_unfinished(checked: CheckedTable, name: str) -> None:
    """Raise if the latest cohort's usual class is a new one, as "In progress" would be."""
    if checked.target is None or checked.y is None or not checked.target.classes:
        return
    codes, names = _cohort_names(checked.table[name])
    if (
        len(names) < 2
        or (last := _latest(checked.table[name], names, checked.roles.latest)) is None
    ):
        return
    is_latest = codes == names.index(last)
    now, before = checked.y[is_latest].value_counts(), checked.y[~is_latest]
    is_usual = now.iloc[0] >= _FEWEST_TO_TEST and 2 * now.iloc[0] > now.sum()
    if is_usual and len(before) >= _FEWEST_TO_TEST and not (before == now.index[0]).any():
        raise InputError(
            f"Most of the latest cohort, {last}, have {category_text(now.index[0])!r} in "
            f"{checked.target.name!r}, which no earlier student has. If it means that the outcome "
            "is not known yet, leave that column empty for the cohort; if it is a new word for an "
            "earlier outcome, use one word for both."
        )


def _can_test(checked: CheckedTable, name: str) -> bool:
    cohorts = checked.table[name]
    codes, names = _cohort_names(cohorts)
    if (latest := _latest(cohorts, names, checked.roles.latest)) is None:
        # The user is asked which it is, if any of them is large enough.
        return bool(np.bincount(codes + 1)[1:].max() >= _FEWEST_TO_TEST)
    held_out, outcomes = codes == names.index(latest), pd.factorize(checked.y)[0]
    return bool(
        count_students(checked.students[held_out]) >= _FEWEST_TO_TEST
        and np.mean(~held_out) >= _LEAST_SHARE_TO_TRAIN
        and min(len(pd.unique(outcomes[side])) for side in (held_out, ~held_out)) > 1
    )


def _chosen(checked: CheckedTable, name: str) -> Finding:
    cohorts, latest = checked.table[name], checked.roles.latest
    names = _cohort_names(cohorts)[1]
    if (last := _latest(cohorts, names, latest)) is None:
        return Finding("cohort", _ask_for_latest(cohorts, names, latest), (name,), warning=True)
    text = (
        f"{name!r} is taken as the cohort, so the test is on the latest, {last}, as if it were "
        'next year. `cohort="none"` tests on random students instead.'
    )
    return Finding("cohort", text, (name,))


def _ask_for_latest(cohorts: pd.Series, names: list[str], latest: Any) -> str:
    cause = "The latest cohort cannot be told" if latest is None else f"There is no {latest!r}"
    return (
        f"{cause} among the values of {cohorts.name!r}; name one of {listed(names, 20)} with "
        '`latest=`, or test on random students with `cohort="none"`.'
    )


def _cohort_names(cohorts: pd.Series) -> tuple[Any, list[str]]:
    codes, uniques = pd.factorize(cohorts, sort=True)
    return codes, [category_text(value).removesuffix(" 00:00:00") for value in uniques]


def _latest(cohorts: pd.Series, names: list[str], given: Any) -> str | None:
    if given is not None:
        return find_class(given, names)  # type: ignore[no-any-return]
    column = Column.of("", cohorts.dropna().iloc[:100])
    if column.kind == "date" or column.ordered:
        return names[-1]
    answers = {_last_by(reading, names) for reading in _readings(names)}
    return answers.pop() if len(answers) == 1 else None


def _readings(names: list[str]) -> list[Callable[[str], list[int]]]:
    """Each way in which the names' digits may give their order, as a key to sort by."""

    def numbers(name: str) -> list[int]:
        return [int(digits) for digits in re.findall(r"\d+", name)]

    def year_then_rest(name: str) -> list[int]:
        year = re.search(_YEAR, name)
        return [int(year[0]), *numbers(name.replace(year[0], " ", 1))] if year else []

    def year_then_rest_backwards(name: str) -> list[int]:
        year, *rest = year_then_rest(name)
        return [year, *rest[::-1]]

    def last_two_digits_first(name: str) -> list[int]:
        return list(divmod(numbers(name)[0], 100))[::-1]

    if all(map(year_then_rest, names)):
        # After a year, the larger unit comes first. Before it, 1/6 may be June or January.
        year_leads = all(re.match(rf"\D*{_YEAR}", name) for name in names)
        return [year_then_rest] if year_leads else [year_then_rest, year_then_rest_backwards]
    if all(len(numbers(name)) == 1 and numbers(name)[0] >= 100 for name in names):
        # S116 may be the first semester of 2016.
        return [numbers, last_two_digits_first]
    return [numbers, lambda name: numbers(name)[::-1]]


def _last_by(key: Callable[[str], list[int]], names: list[str]) -> str | None:
    """The last name by its numbers and then by a letter, as 2014J is after 2014B.

    None if words would decide, as between "Spring 2024" and "Fall 2024".
    """
    last = max(names, key=lambda name: (key(name), name))
    if not key(last):
        return None
    year = key(last)[:1]
    rivals = [name for name in names if key(name)[:1] == year]
    words = {tuple(re.findall(r"[^\W\d_]{2,}|[^\W\da-zA-Z_]", name)) for name in rivals}
    letters = {re.sub(r"[\W\d_]", "", name).lower() for name in rivals}
    return None if len(words) > 1 or (len(letters) > 1 and letters <= _SEASON_LETTERS) else last
