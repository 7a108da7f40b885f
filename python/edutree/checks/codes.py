"""Whole numbers that stand for categories: "a higher course" means nothing."""

import re

import numpy as np
import pandas as pd

from edutree.checks.names import named_as_groups, words_of
from edutree.checks.protected import is_protected
from edutree.checks.table import CheckedTable
from edutree.encoding import category_text

_TEXT = (
    "The whole numbers in {} look like category codes, and are used as such. `categorical=` names "
    "others, and `keep=` uses them as amounts."
)
_CODE_WORDS = {
    *("id", "code", "type", "kind", "mode", "status", "category", "group", "class", "track"),
    *("course", "major", "programme", "program", "department", "school", "campus", "region"),
    *("occupation", "qualification", "nationality", "nacionality", "ethnicity", "race"),
    *("religion", "country", "province", "district", "postcode", "zip"),
}
# With one of these the last word says where or of what, as in "days in school".
_AMOUNT_WORDS = {
    *("in", "per", "on", "at", "to", "from", "by", "with", "n", "num", "count", "total", "mean"),
    *("days", "hours", "minutes", "years", "absences", "missed", "rank", "score", "mark", "age"),
    *("rate", "percent", "points", "credits", "size", "weeks", "months", "duration", "income"),
}
_CHINESE_CODE = re.compile("(代码|编码|类别|类型|班级|专业|民族|学校|国籍|省份|生源地|职业)$")
# More values than this are amounts, such as marks, unless the name says "code" or "ID".
_MOST_CODES = 60
# Codes repeat. With fewer rows for each than this, nothing could be learnt from them either.
_ROWS_A_CODE = 5
# The square root of a count, doubled, has a standard deviation of 1, so a step of 5 between two
# of them is no chance. Amounts turn from rising to falling once or twice, and codes many times.
_CLEAR_STEP, _FEWEST_TURNS = 5, 4
# For each round number, a share of the rows well above what its multiples get by chance.
_HEAPS = ((2, 0.8), (3, 0.7), (5, 0.5))


def read_codes_as_categories(checked: CheckedTable) -> CheckedTable:
    """Make categories of the columns that the user names, and of those that look like codes."""
    roles, table = checked.roles, checked.table
    # Keeping a protected column only lifts its protection: a nationality is never an amount.
    names = [n for n in checked.predictors if n not in roles.keep or is_protected(table[n])]
    found = checked.examine(looks_like_codes, [*names, *roles.audit])
    checked = checked.with_columns({name: as_categories(table[name]) for name in found})
    return checked.noting("codes", _TEXT, (name for name in found if name not in roles.audit))


def as_categories(values: pd.Series) -> pd.Series:
    """The values as a categorical of text, in which 3, 3.0 and "3" are one category."""
    codes, uniques = pd.factorize(values)
    merged, texts = pd.factorize(pd.Index([category_text(value) for value in uniques], dtype=str))
    categories = pd.Categorical.from_codes(np.append(merged, -1)[codes], texts)
    return pd.Series(categories, values.index, name=values.name)


def looks_like_codes(cells: pd.Series) -> bool:
    """Whether whole numbers seem to stand for categories, by the name or by how they are spread."""
    if cells.dtype.kind not in "iuf" or (cells.iloc[:100] % 1).any():
        return False
    values = cells.to_numpy(float, na_value=np.nan)
    codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # Two values say the same as amounts or as categories.
    if not 3 <= len(codes) <= counts.sum() / _ROWS_A_CODE or (codes % 1).any():
        return False
    name, words = str(cells.name), words_of(str(cells.name))
    if {"id", "code", "postcode", "zip"}.intersection(words[-1:]) or name.endswith(
        ("代码", "编码")
    ):
        return True
    if len(codes) > _MOST_CODES or _AMOUNT_WORDS.intersection(words):
        return False
    named = _CODE_WORDS.intersection(words[-1:]) or _CHINESE_CODE.search(name)
    if named or named_as_groups([name]):
        return True
    steps = np.diff(2 * np.sqrt(counts))
    turns = np.count_nonzero(np.diff(np.sign(steps[np.abs(steps) > _CLEAR_STEP])))
    # Counts start at 0, and marks, credits and months heap on multiples of a round number.
    heaped = any(counts[codes % step == 0].sum() > share * counts.sum() for step, share in _HEAPS)
    return bool(turns >= _FEWEST_TURNS and codes[0] > 0 and not heaped)
