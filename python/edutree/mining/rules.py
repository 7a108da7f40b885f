"""Association rules from frequent itemsets."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from edutree import _core
from edutree.errors import InputError
from edutree.mining.itemsets import frame_of, list_column
from edutree.runtime import check_number, check_whole, thread_count

# A frame of this many already takes gigabytes.
MAX_RULES = 20_000_000
_COLUMNS = pd.Index(["antecedent", "consequent", *_core.RULE_MEASURES, "count"])
_LARGEST = 2**31 - 1


def association_rules(
    itemsets: pd.DataFrame,
    min_confidence: float = 0.8,
    *,
    consequent: Any = None,
    max_consequent_len: int | None = None,
    drop_redundant: bool = False,
    max_rules: int = MAX_RULES,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Every rule that splits a frequent itemset in two and reaches `min_confidence`.

    Parameters
    ----------
    itemsets
        The frame that `apriori` returned.
    min_confidence
        The least share of the antecedent's baskets that hold the consequent too. It is inclusive.
    consequent
        An item, or a list of items. Consequents are then made of these alone.
    max_consequent_len
        The most items in a consequent.
    drop_redundant
        Leave out a rule if part of its antecedent gives the same consequent at least as
        confidently.
    max_rules
        Past this many, redundant ones included, the search ends with an `InputError`.

    Returns
    -------
    A frame of `antecedent` and `consequent` (Arrow list columns), `support`, `confidence`, `lift`,
    `antecedent_support`, `consequent_support`, `leverage`, `conviction`, `zhangs_metric`,
    `jaccard`, `certainty`, `kulczynski` and `count`.
    """
    items, offsets, labels = _read_lists(itemsets)
    counts, n_baskets = _read_counts(itemsets)
    longest = _LARGEST if max_consequent_len is None else max_consequent_len
    wanted = SimpleNamespace(
        min_confidence=check_number("min_confidence", min_confidence, 0, 1),
        consequent_items=None if consequent is None else _find_items(consequent, items, labels),
        max_consequent_len=min(check_whole("max_consequent_len", longest, 1), _LARGEST),
        drop_redundant=bool(drop_redundant),
        max_rules=min(check_whole("max_rules", max_rules, 1), _LARGEST),
    )
    antecedents, consequents, rule_counts, measures = _core.find_rules(
        items, offsets, counts, n_baskets, wanted, thread_count(n_jobs)
    )
    sides = list_column(*antecedents, labels), list_column(*consequents, labels)
    return frame_of(
        _COLUMNS, [*sides, *measures.reshape(len(_core.RULE_MEASURES), -1), rule_counts]
    )


def _read_lists(itemsets: Any) -> tuple[NDArray[np.int32], NDArray[np.int32], "pa.Array | None"]:
    """The items as numbers, the offsets, and the labels that the numbers stand for, if any."""
    needed = ("itemset", "count", "support")
    if not isinstance(itemsets, pd.DataFrame) or not all(name in itemsets for name in needed):
        raise InputError(
            "itemsets needs the columns itemset, count and support; pass the frame that "
            "edutree.apriori returned."
        )
    column = itemsets["itemset"].array
    try:
        # A column of Python sets or tuples comes from a user who converted ours.
        lists = pa.array(column if isinstance(column.dtype, pd.ArrowDtype) else map(list, column))
        lists = lists.combine_chunks() if isinstance(lists, pa.ChunkedArray) else lists
        lists = (
            lists
            if len(lists) or pa.types.is_list(lists.type)
            else pa.array([], pa.list_(pa.int32()))
        )
        values, offsets = lists.values, np.require(lists.offsets, np.int32, ["C", "A"])
        if values.type == pa.int32():
            return values.to_numpy(), offsets, None
        values = values.dictionary_encode()
        return (
            np.require(values.indices.to_numpy(), np.int32, ["C", "A"]),
            offsets,
            values.dictionary,
        )
    except (pa.ArrowException, TypeError, AttributeError) as error:
        raise InputError(f"The column itemset must hold lists of items ({error}).") from error


def _read_counts(itemsets: pd.DataFrame) -> tuple[NDArray[np.int64], int]:
    """The itemsets' counts, and the number of baskets."""
    counts, supports = itemsets["count"].to_numpy(), itemsets["support"].to_numpy()
    if not all(values.dtype.kind in "iuf" and (values > 0).all() for values in (counts, supports)):
        raise InputError("count and support must be positive numbers, as apriori gives them.")
    n_baskets = round(counts[0] / supports[0]) if len(counts) else 0
    return np.require(counts, np.int64, ["C", "A"]), n_baskets


def _find_items(consequent: Any, items: NDArray[np.int32], labels: "pa.Array | None") -> list[int]:
    wanted = list(consequent) if pd.api.types.is_list_like(consequent) else [consequent]
    if labels is None:
        return [item for item in pd.unique(items).tolist() if item in wanted]
    numbers = {label: number for number, label in enumerate(labels.to_pylist())}
    if unknown := [item for item in wanted if item not in numbers]:
        raise InputError(
            f"consequent={unknown[0]!r} is not an item of these baskets; write it like "
            f"{next(iter(numbers), 'column=value')!r}."
        )
    return [numbers[item] for item in wanted]
