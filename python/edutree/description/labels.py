"""A table in the words of a codebook, so that whatever describes it reads in them too."""

from collections import Counter

import pandas as pd

from edutree.checks.categories import as_categories
from edutree.checks.codebook import Codebook
from edutree.encoding import category_text

# A column of numbers is told by its labels if this share of its cells has one. Fewer label only
# the ends of a scale, or a special value among amounts.
_LABELLED = 0.9


def labelled_table(
    table: pd.DataFrame, codebook: Codebook, like: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The table with labels for names and values. Two columns with one label stay apart.

    Its numbers get labels where those of the table `like` do.
    """
    like = table if like is None else like
    repeats = Counter(map(codebook.name, table.columns))
    columns = {}
    for name, cells in table.items():
        label = codebook.name(name)
        label = f"{label} ({name})" if repeats[label] > 1 and label != name else label
        labels = codebook.values.get(name, {})
        columns[label] = _labelled(cells, labels) if _fit(labels, like[name]) else cells
    return pd.DataFrame(columns, index=table.index, copy=False)


def _fit(labels: dict[str, str], cells: pd.Series) -> bool:
    if not labels or cells.dtype.kind not in "iuf":
        return bool(labels)
    return bool(as_categories(cells).dropna().isin(list(labels)).mean() >= _LABELLED)


def _labelled(cells: pd.Series, labels: dict[str, str]) -> pd.Series:
    """Numbers and ordered categories keep their order."""
    texts = map(category_text, pd.factorize(cells, sort=True)[1])
    in_order = list(dict.fromkeys(labels.get(text, text) for text in texts))
    ordered = cells.dtype.kind in "iuf" or getattr(cells.dtype, "ordered", False)
    return as_categories(cells, labels).cat.set_categories(in_order, ordered=ordered)
