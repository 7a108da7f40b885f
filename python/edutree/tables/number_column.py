"""A column of numbers with other things among them."""

import numpy as np
from numpy.typing import NDArray

from edutree.tables.distinct import Distinct
from edutree.tables.numerals import Numeral, is_label, marks_shown, read_numeral
from edutree.tables.text import is_marker, shorten

# Up to this many whole numbers may be levels of a category, such as 1, 2, 3 and "more".
_FEW_LEVELS = 12
_MOSTLY = 0.9


def as_numbers(
    column: Distinct, typed: NDArray[np.float64] | None, *, required: bool
) -> NDArray[np.float64] | None:
    """Join the texts of `column` to the cells that are `typed` as numbers already.

    Unless numbers are `required`, return None for a column that is better read as text.
    """
    numerals = {text: numeral for text in column.counts if (numeral := read_numeral(text))}
    others = [text for text in column.counts if text not in numerals]
    strangers = [text for text in others if not is_marker(text)]
    present = np.empty(0) if typed is None else typed[~np.isnan(typed)]
    if not required and not _is_numeric(column, numerals, strangers, present):
        return None
    for text in strangers:
        if any(map(str.isdigit, text)) or not (numerals or len(present)):
            raise column.refusal(
                text,
                "which should hold numbers. Correct the cell or empty it"
                + ("" if required else ", or give --categorical if the values are labels"),
            )
    _check_units(column, numerals, present)
    values = column.spread(_values(column, numerals), float)
    column.note_gaps(others)
    return values if typed is None else np.where(np.isnan(typed), values, typed)


def _is_numeric(
    column: Distinct,
    numerals: dict[str, Numeral],
    strangers: list[str],
    present: NDArray[np.float64],
) -> bool:
    count = len(present) + column.cells(numerals)
    labels = [text for text in numerals if is_label(text)]
    if not count or not (strangers or labels):
        return count > 0
    levels = np.unique([*present, *(min(numeral.values.values()) for numeral in numerals.values())])
    whole = bool((levels == np.floor(levels)).all())
    unique = len(levels) == count
    if labels and whole:
        stray_padding = levels[-1] < 1000 and 20 * column.cells(labels) < count
        if unique or not stray_padding:
            return False
    if not strangers:
        return True
    share = count / (count + column.cells(strangers))
    if whole and unique and levels[0] >= 100:
        return False  # IDs, of which a few have letters.
    if not whole or len(levels) > _FEW_LEVELS:
        only_words = not any(character.isdigit() for text in strangers for character in text)
        if share >= _MOSTLY or (only_words and share >= 0.5 and len(strangers) <= 5):
            return True
    if share >= 0.5:
        column.remarks.notes.append(
            f"Column {column.name!r} was read as text, because it has values such as "
            f"{shorten(strangers[0])} beside its numbers."
        )
    return False


def _check_units(
    column: Distinct, numerals: dict[str, Numeral], present: NDArray[np.float64]
) -> None:
    units = {numeral.unit: text for text, numeral in numerals.items() if numeral.unit}
    if not units:
        return
    (unit, example), *more = units.items()
    if more:
        raise column.refusal(more[0][1], f"where others are like {example!r}. Use one unit")
    bare = [*present, *(min(n.values.values()) for n in numerals.values() if not n.unit)]
    if unit == "%" and bare and 0 < max(bare) <= 1:
        raise column.refusal(example, f"beside shares such as {max(bare):g}. Write all in one way")
    column.remarks.notes.append(
        f"Column {column.name!r} was read as numbers without their {unit!r}."
    )


def _values(column: Distinct, numerals: dict[str, Numeral]) -> dict[str, float]:
    """The column's own decimal mark settles 1,234, and failing that the file's."""
    shown = marks_shown(numerals.values())
    mark = next(iter(shown)) if len(shown) == 1 else column.grid.decimal
    values = {}
    for text, numeral in numerals.items():
        if not numeral.is_ambiguous:
            values[text] = next(iter(numeral.values.values()))
        elif mark:
            values[text] = numeral.values[mark]
        else:
            low, high = sorted(numeral.values.values())
            raise column.refusal(
                text,
                f"which could be {low:g} or {high:g}. Give --decimal . or --decimal , to say "
                "which mark comes before the decimals",
            )
    return values
