"""Text that few students hold. It teaches a model nothing, and may be a name or a remark."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from edutree.checks.categories import as_categories
from edutree.checks.codebook import Codebook
from edutree.checks.hashing import hashed_words, pseudonym
from edutree.checks.id_kinds import reads_as_prose
from edutree.checks.names import named_as_groups, words_of
from edutree.checks.privacy import students_by_value
from edutree.checks.spellings import is_plain_answer
from edutree.checks.table import CheckedTable, holds_text
from edutree.encoding import INFREQUENT
from edutree.encoding.terms import is_free_text
from edutree.wording import column_like

_REMARKS = re.compile("(remark|comment|note|feedback)s?|.*(备注|评语|说明|意见)")
# Pooling costs accuracy if this share of the students are in small groups. Among many groups, whose
# differences are all that the column tells, a smaller share does.
_SHARE, _MANY_GROUPS, _SHARE_AMONG_MANY = 0.3, 30, 0.05
# A value that the typical student shares with so many is a school or a class, and not a family.
_LARGER_THAN_A_FAMILY = 5


def leave_out_free_text(checked: CheckedTable) -> CheckedTable:
    """Leave out remarks, and any other text of which no value is common enough to learn from."""
    least = checked.roles.min_frequency

    def tells_nothing(cells: pd.Series) -> bool:
        if not holds_text(cells):
            return False
        counts = students_by_value(cells, checked.students)
        if _are_groups(str(cells.name), counts):
            return False
        if len(_rare(counts, least)) == len(counts) or is_free_text(cells):
            return True
        own = counts.index[counts == 1].to_series()
        if 2 * len(own) <= len(counts):
            return False
        return any(map(_REMARKS.fullmatch, words_of(str(cells.name)))) or reads_as_prose(own)

    names = checked.examine(tells_nothing, checked.optional)
    text = "Left out {}: free text, or values that few students share. `keep=` overrides this."
    return checked.set_aside(names, "left out: free text").noting("free_text", text, names)


def hash_free_text(checked: CheckedTable) -> CheckedTable:
    """Hash the words of the free text that the user requires, before any model can store them."""
    required = [name for name in checked.predictors if name in checked.roles.required]
    names = tuple(
        checked.examine(lambda cells: holds_text(cells) and is_free_text(cells), required)
    )
    text = "The words in {} are hashed, so that no file quotes them. Only the cascades use them."
    return (
        checked.with_columns({name: hashed_words(checked.table[name]) for name in names})
        .changed(cleaning=replace(checked.cleaning, free_text=names))
        .noting("free_text", text, names)
    )


def hide_rare_categories(checked: CheckedTable) -> CheckedTable:
    """Rename the rare categories of each predictor, before any model can store their names.

    They become one category. Among small schools or classes that would lose what the column
    tells, so there, and in a column that the user requires, those of two students or more get
    pseudonyms.
    """
    least, table = checked.roles.min_frequency, checked.table

    def new_names(cells: pd.Series) -> dict[str, str]:
        if not holds_text(cells) or cells.name in checked.cleaning.free_text:
            return {}
        counts = students_by_value(as_categories(cells), checked.students)
        rare = _rare(counts, least)
        names = dict.fromkeys(rare, INFREQUENT)
        share = counts[rare].sum() / max(counts.sum(), 1)
        costs_accuracy = share > (_SHARE_AMONG_MANY if len(counts) > _MANY_GROUPS else _SHARE)
        required = cells.name in checked.roles.required
        if costs_accuracy and (required or _are_groups(str(cells.name), counts)):
            names |= {text: pseudonym(text) for text, n in counts[rare].items() if n > 1}
        return names

    found = checked.examine(new_names, checked.predictors)
    given = {name: tuple(sorted(set(new.values()) - {INFREQUENT})) for name, new in found.items()}
    given = {name: pseudonyms for name, pseudonyms in given.items() if pseudonyms}
    text = (
        f"In {{}}, the values that fewer than {least} students hold %s, so that no model file or "
        "report names them. `min_frequency=1` leaves them as they are."
    )
    return (
        checked.with_columns({name: as_categories(table[name], new) for name, new in found.items()})
        .changed(cleaning=replace(checked.cleaning, pseudonyms=given))
        .noting("rare_values", text % "count as one", (n for n in found if n not in given))
        .noting("rare_values", text % "are given pseudonyms", given)
    )


def _rare(counts: pd.Series, least: int) -> list[str]:
    return [text for text in counts.index[counts < least] if not is_plain_answer(str(text))]


def _are_groups(name: str, counts: pd.Series) -> bool:
    """Whether a column sorts students into groups, given the students with each value."""
    if len(counts) < 2:
        return False
    if named_as_groups([name]):
        return bool(counts.max() > 1)
    # Stock phrases among remarks are common too, but then most of the values occur once.
    typical = np.median(np.repeat(counts.to_numpy(), counts.to_numpy()))
    return bool(typical >= _LARGER_THAN_A_FAMILY and counts.median() > 2)


def trim_codebook(checked: CheckedTable) -> CheckedTable:
    """Match the codebook to the table, and forget the labels of values that few students hold."""
    roles, table = checked.roles, checked.table
    book, values = roles.codebook.for_columns(table.columns), {}
    for name, labels in book.values.items():
        counts = students_by_value(as_categories(table[name]), checked.students)
        common = counts.index[counts >= roles.min_frequency]
        values[name] = {value: label for value, label in labels.items() if value in common}
    checked = checked.changed(roles=replace(roles, codebook=Codebook(book.names, values)))
    unknown = [
        name
        for name in roles.codebook.names | roles.codebook.values
        if name not in table.columns and not column_like(name, table.columns)
    ]
    return checked.noting("labels", "The codebook names {}, which the table lacks.", unknown)
