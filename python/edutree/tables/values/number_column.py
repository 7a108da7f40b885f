"""A column of numbers with other things among them."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edutree.tables.grid import Cells
from edutree.tables.notes import shorten
from edutree.tables.text import has_digit, spread_sample
from edutree.tables.values.distinct import Distinct
from edutree.tables.values.numerals import CHOICES, Numeral, is_label, marks_shown, read_numeral

# Up to this many whole numbers may be levels of a category, such as school years.
_FEW_LEVELS = 12
# Words that extend a scale of few levels: kindergarten, reception, an ungraded exam.
_LEVEL_WORDS = {"more", "many", "none", "other", "k", "kg", "pk", "tk", "pre-k", "r", "u"}
# A school has a handful of codes for absences and exemptions; more words than that are answers.
_MOST_MARKERS = 5
# Among this share of numbers, any other cell is a marker or a slip.
_MOSTLY = 0.9
# From this share of numbers on, a user may expect the column to be numeric.
_SOME = 0.25
# A question has no more boxes to tick than this.
_MOST_CHOICES = 30
# The digits around a decimal comma ascend about half the time, so not in this many cells.
_ENOUGH_LISTS = 10


def as_numbers(
    column: Distinct, typed: NDArray[np.float64] | None, decimal: str | None, *, required: bool
) -> NDArray[np.float64] | None:
    """Join the texts of `column` to the cells that are `typed` as numbers already.

    Unless numbers are `required`, return None for a column that is better read as text.
    `decimal` is the mark that the user gave, if any.
    """
    numerals = {text: numeral for text in column.counts if (numeral := read_numeral(text))}
    present = np.empty(0) if typed is None else typed[~np.isnan(typed)]
    if not required and (
        (decimal != "," and _are_choices(column, present))
        or _suffixes_matter(column, numerals)
        or not _is_numeric(column, numerals, present)
    ):
        return None
    remedy = "" if required else f", or for labels give `types={ {column.name: 'category'} }`"
    column.leave_missing(
        numerals,
        f"which should hold numbers. Correct the cell or empty it{remedy}",
        any_parsed=bool(numerals or len(present)),
    )
    _check_units(column, numerals, present)
    if annotated := [text for text, numeral in numerals.items() if numeral.annotation]:
        column.note(
            f"was read without the remarks beside {column.cells(annotated):,} of its numbers, as "
            f"in {shorten(annotated[0])}"
        )
    values = column.spread(_values(column, numerals), float)
    return values if typed is None else np.where(np.isnan(typed), values, typed)


def _is_numeric(
    column: Distinct, numerals: dict[str, Numeral], present: NDArray[np.float64]
) -> bool:
    count = len(present) + column.cells(numerals)
    unparsed = column.unparsed(numerals)
    labels = [text for text in numerals if is_label(text)]
    if not count or not (unparsed or labels):
        return count > 0
    levels = np.unique([*present, *(numeral.lowest for numeral in numerals.values())])
    whole = bool((levels == np.floor(levels)).all())
    unique = len(levels) == count
    if labels and whole:
        # A few marks typed as 05 among many small numbers do not make those codes.
        stray_padding = levels[-1] < 1000 and 20 * column.cells(labels) < count
        if unique or not stray_padding:
            return False
    if not unparsed:
        return True
    if whole and unique and levels[0] >= 100:
        return False  # IDs, of which a few have letters.
    share = count / (count + column.cells(unparsed))
    few_words = len(unparsed) <= _MOST_MARKERS and not any(map(has_digit, unparsed))
    if not whole or len(levels) > _FEW_LEVELS:
        if share >= _MOSTLY or (few_words and (share >= 0.5 or len(levels) > _FEW_LEVELS)):
            return True
    # On a short scale a word may be one more level, so it must be rare and not read like one.
    elif few_words and share > 0.75 and _LEVEL_WORDS.isdisjoint(map(str.casefold, unparsed)):
        return True
    if share >= _SOME:
        column.note(
            f"was read as text, because it has values such as {shorten(unparsed[0])} beside its "
            "numbers"
        )
    return False


def _are_choices(column: Distinct, present: NDArray[np.float64]) -> bool:
    """Whether `1,2` lists two choices, and is not 1.2."""
    answers = column.unparsed(())
    texts = [text for text in answers if "," in text]
    if not texts or (present % 1).any() or not all(map(CHOICES.fullmatch, answers)):
        return False
    lists = [list(map(int, text.split(","))) for text in texts]
    if any(len(set(each)) < len(each) or max(each) > _MOST_CHOICES for each in lists):
        return False
    others = [cells for cells in column.grid.columns if cells.name != column.name]
    marks = {mark for cells in others for mark in _marks_of(cells, column.grid.decimal)}
    is_sure = max(map(len, lists)) > 2 or marks == {"."}
    ascending = all(a < b for each in lists for a, b in pairwise(each))
    # Half marks ascend too.
    if not is_sure and ascending and "," not in marks and any(each[-1] != 5 for each in lists):
        # No program writes the decimals 1,10 and 1,2 in one column.
        keeps_zero = {each[-1] % 10 == 0 for each in lists} == {True, False}
        is_sure = keeps_zero or column.cells(texts) >= _ENOUGH_LISTS
        if not is_sure:
            column.note(
                f"was read with decimal commas; if {shorten(texts[0])} is a list of choices, give "
                f"`types={ {column.name: 'category'} }`"
            )
    if is_sure:
        column.note(
            f"was read as text, because {shorten(texts[0])} looks like a list of choices; give "
            '`decimal=","` if it has decimals'
        )
    return is_sure


def _marks_of(cells: Cells, decimal: str | None) -> set[str]:
    """The decimal marks of another column, in a file whose plain numbers have `decimal`."""
    if cells.numbers is not None and (cells.numbers % 1 > 0).any():
        return {decimal or "."}
    sample = spread_sample(cells.texts) if cells.texts else []
    if all(map(CHOICES.fullmatch, sample)):
        return set()
    return marks_shown(filter(None, map(read_numeral, sample)))


def _suffixes_matter(column: Distinct, numerals: dict[str, Numeral]) -> bool:
    """Whether what follows the numbers tells values apart, as in `9 (A)` and `9 (B)`, or `7/2`."""
    out_of = {text: n.unit for text, n in numerals.items() if n.unit.startswith("/")}
    if len(maxima := sorted(set(out_of.values()))) > 1:
        if all(" " in text for text in out_of):
            column.note(f"was read as text, because it has marks {maxima[0]} and marks {maxima[1]}")
        return True
    if 0 < len(out_of) < 3 and not any(" " in text for text in out_of):
        return True  # 1/2 and 2/2 may be terms or classes.
    remarked = {text: n for text, n in numerals.items() if n.annotation[:1] in ("(", "（")}
    is_usual = 2 * column.cells(remarked) > column.cells(numerals)
    return is_usual and len({n.lowest for n in remarked.values()}) < len(remarked)


def _check_units(
    column: Distinct, numerals: dict[str, Numeral], present: NDArray[np.float64]
) -> None:
    units = {numeral.unit: text for text, numeral in numerals.items() if numeral.unit}
    if not units:
        return
    (unit, example), *more = units.items()
    if more:
        raise column.refusal(more[0][1], f"where others are like {example!r}. Use one unit")
    bare = [*present, *(numeral.lowest for numeral in numerals.values() if not numeral.unit)]
    if unit == "%" and bare and 0 < max(bare) <= 1:
        raise column.refusal(example, f"beside shares such as {max(bare):g}. Write all in one way")
    column.note(f"was read as numbers without their {unit!r}")


def _values(column: Distinct, numerals: dict[str, Numeral]) -> dict[str, float]:
    """The column's own decimal mark settles 1,234, and failing that the file's."""
    shown = marks_shown(numerals.values())
    mark = next(iter(shown)) if len(shown) == 1 else column.grid.decimal
    values = {}
    for text, numeral in numerals.items():
        if not numeral.is_ambiguous:
            values[text] = numeral.lowest
        elif mark:
            values[text] = numeral.values[mark]
        else:
            low, high = sorted(numeral.values.values())
            raise column.refusal(
                text,
                f'which could be {low:g} or {high:g}. Give `decimal="."` or `decimal=","` to say '
                "which mark comes before the decimals",
            )
    return values
