"""Frequent itemsets against pyfim and rusket, and rules against mlxtend.

Each peer is timed from the input that it is made for, with its quickest algorithm for the case.
rusket does the same work as edutree: it uses every core and returns Arrow lists. pyfim uses one
thread and returns Python tuples, so it is also compared on one thread with both sides making Python
objects, and with pyfim making none.
"""

from functools import partial

import fim
import pytest
import rusket
from mlxtend import frequent_patterns as mlxtend

from benches import baskets
from benches.datasets import THREADS
from benches.timing import least_seconds
from edutree import apriori, association_rules
from edutree.mining.itemsets import least_count
from edutree.primitives import count_itemsets

SUPPORTS = {
    "chess": (0.9, 0.75, 0.6),
    "mushroom": (0.4, 0.2, 0.1),
    "retail": (0.01, 0.001, 0.0003),
    "T10I4D100K": (0.01, 0.001, 0.0002),
    "groceries": (0.02, 0.002, 0.0005),
    # Student and census tables as `column=value` items, and synthetic baskets with a long tail.
    "oulad": (0.1, 0.04),
    "bank": (0.1, 0.02),
    "pendigits": (0.01,),
    "zipf": (0.003,),
}
CASES = [(name, support) for name, supports in SUPPORTS.items() for support in supports]
SPARSE = ("retail", "T10I4D100K", "groceries")


def quickest(calls):
    seconds = least_seconds(dict(enumerate(calls)), rounds=1)
    return calls[min(seconds, key=seconds.get)]


def counts_of(frame):
    return dict(
        zip(map(frozenset, frame["itemset"].tolist()), frame["count"].tolist(), strict=True)
    )


@pytest.mark.parametrize(("name", "support"), CASES)
def test_lists(record_seconds, name, support):
    lists = baskets.lists(name)
    count = least_count(support, len(lists))
    # On dense data its own Apriori, SaM and RElim are far behind these two.
    algorithms = [fim.eclat, fim.fpgrowth] + [fim.apriori, fim.relim] * (name in SPARSE)
    theirs = quickest([partial(algorithm, lists, supp=-count) for algorithm in algorithms])
    seconds = least_seconds(
        {
            "ours": partial(apriori, lists, count, n_jobs=THREADS),
            "one thread": partial(apriori, lists, count, n_jobs=1),
            "tuples": lambda: count_itemsets(lists, count, n_jobs=1).to_list(),
            "theirs": theirs,
            "only counting": partial(theirs, report="#"),
        }
    )
    for how, ours, peer in [
        ("", "ours", "theirs"),
        (", one thread", "one thread", "theirs"),
        (", one thread, both making tuples", "tuples", "theirs"),
        (", one thread, pyfim only counting", "one thread", "only counting"),
    ]:
        sides = {"edutree": seconds[ours], "pyfim": seconds[peer]}
        record_seconds(f"apriori from lists{how}", f"{name} {support}", sides)
    # pyfim omits an itemset that is in every basket.
    expected = {i: n for i, n in count_itemsets(lists, count).to_dict().items() if n < len(lists)}
    assert {frozenset(items): n for items, n in theirs() if n < len(lists)} == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("form", ["a sparse matrix", "a boolean frame"])
@pytest.mark.parametrize(("name", "support"), CASES)
def test_one_hot(record_seconds, name, support, form):
    table = baskets.sparse(name)[0]
    if form == "a boolean frame":
        if table.shape[1] > 1000:
            pytest.skip("a dense frame of this many items takes gigabytes")
        table = baskets.one_hot(name)
    ours = partial(apriori, table, support, n_jobs=THREADS)
    # Its Eclat wins only where few items are frequent, and elsewhere takes many seconds.
    methods = ["fpgrowth", "eclat"] if len(ours(max_len=1)) < 200 else ["fpgrowth"]
    theirs = quickest([partial(rusket.mine, table, support, method=method) for method in methods])
    seconds = least_seconds({"edutree": ours, "rusket": theirs})
    record_seconds(f"apriori from {form}", f"{name} {support}", seconds)
    found = theirs()
    counts = (found["support"] * table.shape[0]).round().astype(int)
    itemsets = (frozenset(map(str, items)) for items in found["itemsets"].tolist())
    expected = {frozenset(map(str, items)): n for items, n in counts_of(ours()).items()}
    assert dict(zip(itemsets, counts, strict=True)) == expected


@pytest.mark.parametrize("side", ["edutree", "mlxtend"])
@pytest.mark.parametrize(
    ("name", "support", "confidence"),
    [
        ("chess", 0.85, 0.9),
        ("mushroom", 0.3, 0.8),
        ("retail", 0.001, 0.5),
        ("T10I4D100K", 0.002, 0.8),
        ("groceries", 0.001, 0.5),
        ("groceries", 0.005, 0.2),
    ],
)
def test_rules(timed, name, support, confidence, side):
    itemsets = apriori(baskets.lists(name), support)
    case = f"{name} {support} {confidence}"
    ours = partial(association_rules, itemsets, confidence, n_jobs=THREADS)
    if side == "edutree":
        timed("association rules", case, side, ours, rounds=5)
        return
    frame = itemsets[["support"]].assign(
        itemsets=list(map(frozenset, itemsets["itemset"].tolist()))
    )
    # It divides shares, and so misses some of the rules that are exactly at the threshold.
    theirs = partial(mlxtend.association_rules, frame, min_threshold=confidence - 1e-12)
    assert len(timed("association rules", case, side, theirs, rounds=2)) == len(ours())
