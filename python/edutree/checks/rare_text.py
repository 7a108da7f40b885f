"""Text that few students hold. It teaches a model nothing, and may be a name or a remark."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from edutree.checks.codebook import Codebook
from edutree.checks.codes import as_categories
from edutree.checks.identifiers import reads_as_prose
from edutree.checks.names import words_of
from edutree.checks.privacy import students_by_value
from edutree.checks.spellings import is_plain_answer
from edutree.checks.table import CheckedTable, holds_text
from edutree.encoding import INFREQUENT
from edutree.wording import column_like

_REMARKS = re.compile("(remark|comment|note|feedback)s?|.*(备注|评语|说明|意见)")


def leave_out_free_text(checked: CheckedTable) -> CheckedTable:
    """Leave out remarks, and any other text of which no value is common enough to learn from."""
    least = checked.roles.min_frequency

    def is_free_text(cells: pd.Series) -> bool:
        if not holds_text(cells):
            return False
        counts = students_by_value(cells, checked.students)
        if len(_rare(counts, least)) == len(counts):
            return True
        own = counts.index[counts == 1].to_series()
        if 2 * len(own) <= len(counts):
            return False
        return any(map(_REMARKS.fullmatch, words_of(str(cells.name)))) or reads_as_prose(own)

    names = checked.examine(is_free_text, checked.optional)
    text = (
        f"Left out {{}}: free text, or values that fewer than {least} students share. `keep=` "
        "overrides this."
    )
    return checked.set_aside(names, "left out: free text").noting("free_text", text, names)


def pool_rare_categories(checked: CheckedTable) -> CheckedTable:
    """Give the rare categories of each predictor one name, before any model can store theirs."""
    least, table = checked.roles.min_frequency, checked.table

    def rare(cells: pd.Series) -> list[str]:
        if not holds_text(cells):
            return []
        return _rare(students_by_value(as_categories(cells), checked.students), least)

    found = checked.examine(rare, checked.predictors)
    pooled = {name: _pooled(as_categories(table[name]), texts) for name, texts in found.items()}
    text = (
        f"In {{}}, the values that fewer than {least} students hold count as one, so that no model "
        "file or report names them. `min_frequency=1` keeps them apart."
    )
    return checked.with_columns(pooled).noting("rare_values", text, pooled)


def _rare(counts: pd.Series, least: int) -> list[str]:
    return [text for text in counts.index[counts < least] if not is_plain_answer(str(text))]


def _pooled(cells: pd.Series, rare: list[str]) -> pd.Series:
    texts = cells.cat.categories
    merged, names = pd.factorize(texts.where(~texts.isin(rare), INFREQUENT))
    categories = pd.Categorical.from_codes(np.append(merged, -1)[cells.cat.codes], names)
    return pd.Series(categories, cells.index, name=cells.name)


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
