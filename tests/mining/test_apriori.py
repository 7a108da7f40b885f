import os
import signal
import threading
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from edutree import InputError, apriori, association_rules

BASKETS = [["b", "a"], ["a"], ["a", "b", "c"], []]
COUNTS = {("a",): 3, ("b",): 2, ("a", "b"): 2}
ONE_HOT = pd.DataFrame({"a": [1, 1, 1, 0], "b": [1, 0, 1, 0], "c": [0, 0, 1, 0]})


def counts(frame):
    return dict(zip(map(tuple, frame["itemset"].tolist()), frame["count"], strict=True))


@pytest.mark.parametrize(
    "transactions",
    [
        BASKETS,
        tuple(map(set, BASKETS)),
        pd.Series(BASKETS),
        pl.Series(BASKETS),
        [["a", "b", "a", np.nan], ["a", None, pd.NA, ""], ["c", "b", np.str_("a"), np.nan], None],
        ONE_HOT,
        ONE_HOT.astype(bool),
        ONE_HOT.astype("boolean"),
        ONE_HOT.replace(0, np.nan),
        ONE_HOT.astype(bool).astype(pd.SparseDtype(bool, False)),
        pl.from_pandas(ONE_HOT),
    ],
)
def test_every_form_of_the_same_baskets(transactions):
    found = apriori(transactions, 0.5)
    assert counts(found) == COUNTS
    assert found["support"].tolist() == (found["count"] / 4).tolist()
    assert isinstance(found["itemset"].dtype, pd.ArrowDtype)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, np.array])
def test_the_items_of_a_matrix_are_its_column_numbers(form):
    assert counts(apriori(form(ONE_HOT.to_numpy()), 2)) == {(0,): 3, (1,): 2, (0, 1): 2}


def test_a_stored_zero_is_not_an_item_and_the_matrix_is_left_alone():
    matrix = sparse.csr_array(([1, 0, 1], [0, 1, 0], [0, 2, 3]))
    assert counts(apriori(matrix, 1)) == {(0,): 2}
    assert matrix.data.tolist() == [1, 0, 1]


def test_a_matrix_that_holds_a_3_is_refused():
    with pytest.raises(InputError, match="Column 1 holds the value 3"):
        apriori(sparse.csr_array([[1, 0], [0, 3]]), 1)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_table_of_categories(dtype):
    table = pd.DataFrame({"数学": pd.Series(["A", "A", None], dtype=dtype), "n": [2, 2, np.nan]})
    assert counts(apriori(table, 1)) == {("数学=A",): 2, ("n=2",): 2, ("数学=A", "n=2"): 2}


@pytest.mark.parametrize("stray", [2, -1, 0.5, "x"])
@pytest.mark.parametrize("n_rows", [4, 1000])
def test_a_stray_value_in_a_one_hot_frame_is_named(stray, n_rows):
    marks = [0, 1] * (n_rows // 2)
    frame = pd.DataFrame({"art": marks, "maths": [*marks[:3], stray, *marks[4:]]})
    with pytest.raises(InputError, match=f"'maths' holds {stray!r} in row 3,"):
        apriori(frame)
    assert ("art=0",) in counts(apriori(frame.astype("category")))


def test_a_column_of_three_codes_beside_flags_is_a_category():
    frame = pd.DataFrame(np.tile([[0], [1]], (150, 60))).assign(year=[0, 1, 2] * 100)
    assert counts(apriori(frame, max_len=1))[("year=2",)] == 100


def test_items_of_any_size_and_of_mixed_types():
    assert counts(apriori([[-5, 2**40]], 1))[-5, 2**40] == 1
    assert counts(apriori([[1], [np.int64(1)], [1.0]], 1)) == {(1,): 3}
    assert set(counts(apriori([[1, "a"]], 1, max_len=1))) == {("1",), ("a",)}
    with pytest.raises(InputError, match="both as text"):
        apriori([[1, "1"]], 1)


@pytest.mark.parametrize("transactions", [["ab", "cd"], [1, 2], [[["a"]]], [{"a": 1}], 7])
def test_what_is_not_baskets_is_refused(transactions):
    with pytest.raises(InputError, match="Basket"):
        apriori(transactions, 1)


def test_thresholds_are_inclusive_despite_rounding():
    itemsets = apriori([["a", "b"]] * 7 + [["a"]] * 93, 0.07)
    assert counts(itemsets)["a", "b"] == 7
    assert association_rules(itemsets, 0.07)["confidence"].sort_values().tolist() == [0.07, 1]


@pytest.mark.parametrize("support", [20.0, 0, -1, 0.0, np.nan, True, "0.1"])
def test_a_support_that_is_neither_share_nor_count(support):
    with pytest.raises(InputError, match=rf"min_support={support!r} .*\(0, 1\].*whole count"):
        apriori(BASKETS, support)


def test_one_basket_of_40_items():
    with pytest.raises(InputError, match=r"10,000,000.*min_support.*max_len"):
        apriori([range(40)], 1)
    assert len(apriori([range(40)], 1, max_len=2)) == 820


def test_a_search_that_explodes_without_one_long_basket_stops():
    baskets = np.random.default_rng(0).random((300, 60)) < 0.7
    with pytest.raises(InputError, match="min_support"):
        apriori(baskets, 3, max_itemsets=200_000)


@pytest.mark.parametrize("baskets", [[["a"], ["b"], ["c"]], [], [[]], pd.DataFrame()])
def test_nothing_frequent_gives_empty_frames_with_the_usual_columns(baskets):
    itemsets = apriori(baskets, 0.9)
    rules = association_rules(itemsets, 0.5)
    assert (itemsets.empty, list(itemsets)) == (True, ["itemset", "count", "support"])
    assert rules.empty
    assert list(rules) == list(association_rules(apriori(BASKETS, 1)))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_ends_a_long_search():
    baskets = np.random.default_rng(0).random((200_000, 120), dtype=np.float32) < 0.6
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        apriori(baskets, 0.05, max_itemsets=2**30, n_jobs=2)
    assert time.monotonic() - start < 2.3
    assert counts(apriori(BASKETS, 2)) == COUNTS


def test_known_counts_on_a_public_file(data_dir):
    lines = (data_dir / "itemsets/mushroom.dat").read_text().splitlines()
    assert len(apriori([line.split() for line in lines], 0.1)) == 574_431
