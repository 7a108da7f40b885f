"""A table in the words of a codebook, so that whatever describes it reads in them too."""

from collections import Counter

import pandas as pd

from edutree.checks.categories import as_categories
from edutree.checks.codebook import Codebook
from edutree.encoding import category_text

# A column of numbers is told by its labels if this share of its cells has one. Fewer label only
# the ends of a scale, or a special value among amounts.
_LABELLED = 0.9


def labelled_table(table: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """The table with labels for names and values. Two columns with one label stay apart."""
    repeats = Counter(map(codebook.name, table.columns))
    columns = {}
    for name, cells in table.items():
        label = codebook.name(name)
        label = f"{label} ({name})" if repeats[label] > 1 and label != name else label
        columns[label] = labelled_cells(cells, codebook)
    return pd.DataFrame(columns, index=table.index, copy=False)


def labelled_cells(cells: pd.Series, codebook: Codebook) -> pd.Series:
    """A column with labels for its values. Numbers and ordered categories keep their order."""
    if not (labels := codebook.values.get(str(cells.name))):
        return cells
    codes = as_categories(cells)
    are_numbers = cells.dtype.kind in "iuf"
    if are_numbers and codes.dropna().isin(list(labels)).mean() < _LABELLED:
        return cells
    in_order = map(category_text, pd.factorize(cells, sort=True)[1])
    texts = {text: labels.get(text, text) for text in in_order}
    ordered = are_numbers or getattr(cells.dtype, "ordered", False)
    kind = pd.CategoricalDtype(list(dict.fromkeys(texts.values())), ordered)
    return codes.astype(object).map(texts).astype(kind)
