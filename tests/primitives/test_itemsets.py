import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from edutree import InputError, _core, primitives, reference

SEEDED = settings(derandomize=True, deadline=None, max_examples=120)


@SEEDED
@given(
    st.lists(st.lists(st.integers(-2, 7), max_size=9), max_size=30),
    st.integers(1, 4),
    st.none() | st.integers(1, 4),
)
def test_counts_match_the_twin(baskets, min_count, max_len):
    expected = reference.count_itemsets(baskets, min_count, max_len)
    found = primitives.count_itemsets(baskets, min_count, max_len)
    assert len(found) == len(expected)
    assert found.to_dict() == expected


@pytest.mark.parametrize(
    "baskets",
    [
        [["a", 1, None], ["a", 1, float("nan"), ""], None, ("", pd.NA, "a"), {1}],
        pd.Series([["a", "b"], ["a"], ["b", "a", None]]),
        pl.Series([["a", "b"], None, ["b", "a", None]]),
        np.array([[1, 0, 1], [1, np.nan, 1], [0, 1, 1]]),
        np.array([["a", "b"], ["b", "a"], ["a", ""]]),
        csr_array(np.array([[1, 0, 1], [1, 0, 1]], dtype=bool)),
    ],
)
def test_the_twin_reads_the_same_kinds_of_input(baskets):
    expected = reference.count_itemsets(baskets, 2)
    assert len(expected) == 3
    assert primitives.count_itemsets(baskets, 2).to_dict() == expected
    with pytest.raises(InputError, match="max_itemsets"):
        reference.count_itemsets(baskets, 2, max_itemsets=2)


def sparse_baskets(rng):
    """Many rare items, so that the search divides the baskets; one item is in all of them."""
    return [[0, *(rng.zipf(1.3, rng.integers(8)) % 900).tolist()] for _ in range(5_000)], 4


def dense_baskets(rng):
    """Few items in many baskets, so that the search packs its bitsets."""
    return (rng.integers(3, size=(2_500, 9)) + 3 * np.arange(9)).tolist(), 85


@pytest.mark.parametrize("make", [sparse_baskets, dense_baskets])
def test_each_way_of_counting_matches_the_twin_in_each_layout(make):
    baskets, min_count = make(np.random.default_rng(0))
    expected = reference.count_itemsets(baskets, min_count)
    one_hot = np.zeros((len(baskets), 900), dtype=bool)
    for row, basket in zip(one_hot, baskets, strict=True):
        row[basket] = True
    for form in (baskets, one_hot, np.asfortranarray(one_hot), csr_array(one_hot)):
        assert primitives.count_itemsets(form, min_count).to_dict() == expected
    for max_len in (1, 2, 3):
        shorter = {items: n for items, n in expected.items() if len(items) <= max_len}
        assert primitives.count_itemsets(baskets, min_count, max_len).to_dict() == shorter

    runs = [primitives.count_itemsets(baskets, min_count, n_jobs=n) for n in (1, 2, 8)]
    assert runs[0].items.tolist() == runs[1].items.tolist() == runs[2].items.tolist()
    primitives.count_itemsets(baskets, min_count, max_itemsets=len(expected))
    with pytest.raises(InputError, match="max_itemsets"):
        primitives.count_itemsets(baskets, min_count, max_itemsets=len(expected) - 1)


NUMBERS = st.lists(st.integers(-1, 5), max_size=6)


@SEEDED
@given(NUMBERS, NUMBERS, NUMBERS, st.integers(0, 3), st.booleans())
def test_no_arrays_make_the_kernels_panic(first, items, last, small, mend):
    offsets = [0, *sorted(n for n in first if 0 <= n <= len(items)), len(items)] if mend else first
    items, names = np.array(items, np.int32), np.array(last, np.int32)
    for layout in ((np.array(offsets, np.int64), items), (items.astype(np.uint64), small)):
        with suppress(InputError):
            _core.mine_itemsets(layout, names, small, 3, 100, 2)
    wanted = SimpleNamespace(
        min_confidence=0,
        consequent_items=None,
        max_consequent_len=small,
        drop_redundant=mend,
        max_rules=99,
    )
    counts = np.resize(np.array([*last, 0], np.int64), max(len(offsets) - 1, 0))
    with suppress(InputError):
        _core.find_rules(items, np.array(offsets, np.int32), counts, small, wanted, 2)


def test_the_primitives_import_no_heavy_library():
    code = (
        "import sys; from edutree import primitives as p;"
        "p.entropy([1, 2]); p.information_gain([[1], [2]], [1, 2]); p.seed_centroids([[1]], 1);"
        "p.count_itemsets([['a']], 1);"
        "sys.exit(bool({'sklearn', 'lightgbm', 'xgboost', 'pandas'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_object_that_takes_a_freed_ones_address_is_another_item():
    baskets = ([f"item {n % 7}", 10**30 + n % 2, 1000 + n % 3] for n in range(420))
    counts = primitives.count_itemsets(baskets, 1, 1).counts
    assert sorted(counts) == [60] * 7 + [140] * 3 + [210] * 2


def test_texts_that_differ_in_one_character_or_in_length_are_different_items():
    texts = ["a" * at + "b" + "a" * (size - at - 1) for size in range(1, 36) for at in range(size)]
    texts += ["a" * size for size in range(1, 36)] + ["é", "\ud800"]
    # Each is a new object, and the set sends its neighbours down the path for any iterable.
    baskets = [["".join(list(text))] for text in texts * 3] + [{"é"}, None, ("é",)]
    expected = {frozenset([text]): 5 if text == "é" else 3 for text in texts}
    assert primitives.count_itemsets(baskets, 1).to_dict() == expected


def test_more_frequent_items_than_16_bits_can_rank():
    baskets = [[n, n + 1, n + 2] for n in range(70_000)]
    found = primitives.count_itemsets(baskets, 2)
    pairs = found.items[found.offsets[70_000] :].reshape(-1, 2)
    assert sorted(pairs.tolist()) == [[n, n + 1] for n in range(1, 70_000)]


@pytest.mark.parametrize("size", [8, 9, 16, 17])
def test_long_itemsets_are_whole_and_sorted(size):
    found = primitives.count_itemsets([list(range(size))[::-1], []], 1)
    subsets = np.add.reduceat(1 << found.items, found.offsets[:-1])
    assert np.array_equal(np.sort(subsets), np.arange(1, 2**size))
    assert found.items[-size:].tolist() == list(range(size))
    assert (found.supports == 0.5).all()
