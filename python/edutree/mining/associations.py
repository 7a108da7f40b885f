"""Rules between the columns of a coded table."""

from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from edutree.mining.baskets import from_codes
from edutree.mining.itemsets import apriori
from edutree.mining.rules import association_rules

NONE = -1
# A search is kept to about this many itemsets, by seeking only pairs and then by taking the
# columns in blocks.
_ITEMSETS_AT_ONCE = 3_000_000
# Two blocks of this many items have fewer pairs than that.
_ITEMS_IN_A_BLOCK = 1_200
# In blocks, a rule needs this share of the rows: among millions of pairs, rarer ones are chance.
_WIDE_SUPPORT = 0.04


def column_rules(
    codes: NDArray[np.uint16],
    min_count: int,
    min_confidence: float,
    max_sources: int | None,
    n_jobs: int | None,
) -> pd.DataFrame:
    """Rules from the values of one or two columns (rows of `codes`) to the value of another.

    The frame has `column` and `code` for the consequent; `column_1`, `code_1`, `column_2` and
    `code_2` for the antecedent, the last two perhaps `NONE`; `count`, `confidence`, `lift` and
    `leverage`. With `max_sources=None`, two are tried if the table is narrow enough.
    """
    frequent = np.array([np.count_nonzero(np.bincount(column) >= min_count) for column in codes])
    if max_sources is None:
        triples = comb(len(codes), 3) * min(frequent.mean() ** 3, codes.shape[1] / min_count)
        max_sources = 2 if triples <= _ITEMSETS_AT_ONCE else 1
    blocks = np.cumsum(frequent) // _ITEMS_IN_A_BLOCK * (max_sources == 1)
    if blocks[-1] > 1:
        min_count = max(min_count, int(_WIDE_SUPPORT * codes.shape[1]))
    parts = []
    for pair in list(combinations(np.unique(blocks), 2)) or [blocks[:1]]:
        columns = np.flatnonzero(np.isin(blocks, pair))
        sizes = (codes[columns].max(axis=1).astype(int) + 1).tolist()
        baskets = from_codes(list(codes[columns]), sizes)
        itemsets = apriori(baskets, min_count, max_len=max_sources + 1, n_jobs=n_jobs)
        rules = association_rules(itemsets, min_confidence, max_consequent_len=1, n_jobs=n_jobs)
        parts.append(_by_column(rules, columns, sizes))
    return parts[0] if len(parts) == 1 else pd.concat(parts).drop_duplicates(ignore_index=True)


def _by_column(rules: pd.DataFrame, columns: NDArray[Any], sizes: list[int]) -> pd.DataFrame:
    column_of = np.append(np.repeat(columns, sizes), NONE)
    code_of = np.concatenate([*map(np.arange, sizes), [NONE]])
    antecedents, consequents = (
        pa.array(rules[side].array) for side in ("antecedent", "consequent")
    )
    items, offsets = antecedents.values.to_numpy(), antecedents.offsets.to_numpy()
    sides = {
        "": consequents.values.to_numpy(),
        "_1": items[offsets[:-1]],
        "_2": np.where(np.diff(offsets) == 2, items[offsets[1:] - 1], NONE),
    }
    frame = rules[["count", "confidence", "lift", "leverage"]].copy()
    for suffix, side in sides.items():
        frame[f"column{suffix}"], frame[f"code{suffix}"] = column_of[side], code_of[side]
    return frame
