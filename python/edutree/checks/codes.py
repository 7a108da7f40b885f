"""Whole numbers that stand for categories: "a higher course" means nothing."""

import re

import numpy as np
import pandas as pd

from edutree.checks.categories import as_categories
from edutree.checks.id_kinds import are_serial_numbers
from edutree.checks.names import CATEGORY_WORDS, named_as_groups, words_of
from edutree.checks.protected import is_protected
from edutree.checks.table import CheckedTable

_TEXT = (
    "The whole numbers in {} look like category codes, and are used as such. `categorical=` names "
    "others, and `keep=` uses them as amounts."
)
# With one of these the last word says where or of what, as in "days in school".
_AMOUNT_WORDS = {
    *("in", "per", "on", "at", "to", "from", "by", "with", "n", "num", "count", "total", "mean"),
    *("days", "hours", "minutes", "years", "absences", "missed", "rank", "score", "mark", "age"),
    *("rate", "percent", "points", "credits", "size", "weeks", "months", "duration", "income"),
    *("day", "week", "month"),
}
_CHINESE_CODE = re.compile("(代码|编码|类别|类型|班级|专业|民族|学校|国籍|省份|生源地|职业)$")
# More values than this are amounts, such as marks, unless the name says "code", "ID" or "school".
_MOST_CODES = 60
# Codes repeat: on so many rows each, unless the name leaves no doubt.
_ROWS_A_CODE = 5
_LABEL_ENDINGS = {"id", "code", "postcode", "zip"}
# The square root of a count, doubled, has a standard deviation of 1, so a step of 5 between two
# of them is no chance. Amounts turn from rising to falling once or twice, and codes many times.
_CLEAR_STEP, _FEWEST_TURNS = 5, 4
# For each round number, a share of the rows well above what its multiples get by chance.
_HEAPS = ((2, 0.8), (3, 0.7), (5, 0.5))


def read_codes_as_categories(checked: CheckedTable) -> CheckedTable:
    """Make categories of the columns that the user names, and of those that look like codes."""
    roles, table = checked.roles, checked.table
    # Keeping a protected column only lifts its protection: a nationality is never an amount.
    amounts = {*roles.figures, *(name for name in roles.keep if not is_protected(table[name]))}
    names = [name for name in checked.predictors if name not in amounts]
    found = checked.examine(looks_like_codes, [*names, *roles.audit])
    checked = checked.with_columns({name: as_categories(table[name]) for name in found})
    return checked.noting("codes", _TEXT, (name for name in found if name not in roles.audit))


def looks_like_codes(cells: pd.Series) -> bool:
    """Whether whole numbers seem to stand for categories, by the name or by how they are spread."""
    if cells.dtype.kind not in "iuf":
        return False
    values = cells.to_numpy(float, na_value=np.nan)
    if (values[:100] % 1 > 0).any():
        return False
    codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # Two values say the same as amounts or as categories.
    if len(codes) < 3 or (codes % 1).any():
        return False
    name, words = str(cells.name), words_of(str(cells.name))
    is_label = _LABEL_ENDINGS.intersection(words[-1:]) or name.endswith(("代码", "编码", "编号"))
    if is_label or named_as_groups([name]):
        return True
    if len(codes) > counts.sum() / _ROWS_A_CODE or _AMOUNT_WORDS.intersection(words):
        return False
    if len(codes) > _MOST_CODES:
        return are_serial_numbers(codes)
    if CATEGORY_WORDS.intersection(words[-1:]) or _CHINESE_CODE.search(name):
        return True
    steps = np.diff(2 * np.sqrt(counts))
    turns = np.count_nonzero(np.diff(np.sign(steps[np.abs(steps) > _CLEAR_STEP])))
    # Counts start at 0, and marks, credits and months heap on multiples of a round number.
    heaped = any(counts[codes % step == 0].sum() > share * counts.sum() for step, share in _HEAPS)
    return bool(turns >= _FEWEST_TURNS and codes[0] > 0 and not heaped)
