"""One category, spelt in several ways."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from edutree.checks.table import CheckedTable
from edutree.wording import folded

# "A" and "a" may be two grades, unless one is this many times as common as the other.
_SLIP_OF_CASE = 4
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "是"), "yes") | dict.fromkeys(
    ("no", "n", "false", "0", "否"), "no"
)


def merge_spellings(checked: CheckedTable) -> CheckedTable:
    """Give each column its `usual_spellings`. The finding quotes no cell."""
    given = {name: cells for name, cells in checked.table.items() if name not in checked.roles.drop}
    changed = {
        n: spelt for n, cells in given.items() if (spelt := usual_spellings(cells)) is not cells
    }
    text = "In {}, values that differ only in capitals, spaces or a last full stop count as one."
    return checked.with_columns(changed).noting("spelling", text, changed)


def usual_spellings(cells: pd.Series) -> pd.Series:
    """`cells`, with each category spelt as most rows spell it.

    It is the same object if nothing had to change.
    """
    if cells.dtype.kind != "O":
        return cells
    is_categorical = isinstance(cells.dtype, pd.CategoricalDtype)
    kind = pd.api.types.infer_dtype(cells.cat.categories if is_categorical else cells)
    if kind != "string" or (is_categorical and cells.cat.ordered):
        return cells
    codes, uniques = pd.factorize(cells)
    distinct = np.asarray(uniques)
    if _has_one_spelling(distinct):
        return cells
    texts = pd.DataFrame({"text": distinct, "rows": np.bincount(codes[codes >= 0])})
    texts["key"] = [_spelling_key(text) for text in texts["text"]]
    if texts["key"].is_unique:
        return cells
    usual = texts.sort_values(["rows", "text"], ascending=[False, True]).groupby("key")
    usual = usual.transform("first").sort_index()
    both_letters = (texts["text"].str.len() == 1) & (usual["text"].str.len() == 1)
    apart = both_letters & (texts["rows"] * _SLIP_OF_CASE > usual["rows"])
    spelt = usual["text"].mask(apart, texts["text"])
    if (spelt == texts["text"]).all():
        return cells
    return pd.Series(spelt.array.take(codes, allow_fill=True), cells.index, name=cells.name)


def _spelling_key(text: str) -> str:
    return folded(text).removesuffix(".")


def _has_one_spelling(texts: Iterable[str]) -> bool:
    """A quick test for a million IDs: ASCII with no space, last stop or letter in both cases."""
    text = "~".join([*texts, ""])
    if not text.isascii() or ".~" in text:
        return False
    used = bytes(np.flatnonzero(np.bincount(np.frombuffer(text.encode(), "u1"))).tolist())
    return min(used, default=0) > ord(" ") and len(set(used.lower())) == len(used)


def is_letter_grade(text: str) -> bool:
    """Whether it is a grade such as B, A+ or A*."""
    return bool(re.fullmatch("[A-FU][+*-]?", text))


def is_plain_answer(text: str) -> bool:
    """Whether it is a letter grade, yes or no: a step of a scale, and nobody's own words."""
    return is_letter_grade(text) or (folded(text) in _ANSWERS and not text.isdecimal())


def known_categories(texts: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each new text, the one known category that it spells differently, if there is one.

    Zeros in front of a code do not count, and Y or TRUE is yes in a column of yes and no.
    """
    is_question = {_ANSWERS.get(folded(text)) for text in known} == {"yes", "no"}

    def key(text: str) -> str:
        plain = _spelling_key(text)
        if is_question:
            return _ANSWERS.get(plain, plain)
        return plain.lstrip("0") if plain.isdecimal() else plain

    alike: dict[str, list[str]] = {}
    for category in known:
        alike.setdefault(key(category), []).append(category)
    matches = {text: alike.get(key(text), []) for text in texts}
    return {t: found[0] for t, found in matches.items() if len(found) == 1 and found != [t]}
