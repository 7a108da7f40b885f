"""Columns as categories of text."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from edutree.encoding import category_text


def as_categories(values: pd.Series, renamed: Mapping[str, str] = {}) -> pd.Series:
    """The values as a categorical of text, in which 3, 3.0 and "3" are one category.

    `renamed` gives other texts for some; those that get the same one are merged.
    """
    codes, uniques = pd.factorize(values)
    texts = [renamed.get(text, text) for text in map(category_text, uniques)]
    merged, names = pd.factorize(pd.Index(texts, dtype=str))
    categories = pd.Categorical.from_codes(np.append(merged, -1)[codes], names)
    return pd.Series(categories, values.index, name=values.name)
