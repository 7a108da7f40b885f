"""Frequent itemsets against pyfim and rusket, and rules against mlxtend. Result frames count."""

import time
from functools import partial

import fim
import pytest
import rusket
from mlxtend import frequent_patterns as mlxtend

from benches import baskets
from benches.datasets import THREADS
from edutree import apriori, association_rules
from edutree.mining.itemsets import least_count

SUPPORTS = {
    "chess": (0.9, 0.75, 0.6),
    "mushroom": (0.4, 0.2, 0.1),
    "retail": (0.01, 0.001, 0.0003),
    "T10I4D100K": (0.01, 0.001, 0.0002),
    "groceries": (0.02, 0.002, 0.0005),
}
# Student and census tables as `column=value` items, and synthetic baskets with a long tail.
OTHER_SUPPORTS = {
    "oulad": (0.1, 0.04),
    "bank": (0.1, 0.02),
    "pendigits": (0.01,),
    "zipf": (0.003,),
}
CASES = [(name, s) for name, supports in (SUPPORTS | OTHER_SUPPORTS).items() for s in supports]


def fastest(calls):
    """The quickest of a peer's algorithms, by one run of each."""

    def seconds(call):
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return min(calls, key=seconds)


def family(name, form):
    return f"apriori from {form}{'' if name in SUPPORTS else ', other data'}"


def counts_of(frame):
    return dict(
        zip(map(frozenset, frame["itemset"].tolist()), frame["count"].tolist(), strict=True)
    )


@pytest.mark.parametrize("side", ["edutree", "pyfim"])
@pytest.mark.parametrize(("name", "support"), CASES)
def test_lists(timed, name, support, side):
    lists = baskets.lists(name)
    count = least_count(support, len(lists))
    ours = partial(apriori, lists, count, n_jobs=THREADS)
    if side == "edutree":
        timed(family(name, "lists"), f"{name} {support}", side, ours, rounds=5)
        return
    # On dense data its own Apriori, SaM and RElim are far behind these two.
    algorithms = [fim.eclat, fim.fpgrowth]
    if name in ("retail", "T10I4D100K", "groceries"):
        algorithms += [fim.apriori, fim.relim]
    theirs = fastest([partial(algorithm, lists, supp=-count) for algorithm in algorithms])
    found = timed(family(name, "lists"), f"{name} {support}", side, theirs, warmup=0)
    # pyfim omits an itemset that is in every basket.
    expected = {items: n for items, n in counts_of(ours()).items() if n < len(lists)}
    assert {frozenset(items): n for items, n in found if n < len(lists)} == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("side", ["edutree", "rusket"])
@pytest.mark.parametrize("form", ["a sparse matrix", "a boolean frame"])
@pytest.mark.parametrize(("name", "support"), CASES)
def test_one_hot(timed, name, support, form, side):
    table = baskets.sparse(name)[0]
    if form == "a boolean frame":
        if table.shape[1] > 1000:
            pytest.skip("a dense frame of this many items takes gigabytes")
        table = baskets.one_hot(name)
    ours = partial(apriori, table, support, n_jobs=THREADS)
    if side == "edutree":
        timed(family(name, form), f"{name} {support}", side, ours, rounds=5)
        return
    # Its Eclat wins only where few items are frequent, and elsewhere takes many seconds.
    methods = ["fpgrowth", "eclat"] if len(ours(max_len=1)) < 200 else ["fpgrowth"]
    theirs = fastest([partial(rusket.mine, table, support, method=method) for method in methods])
    found = timed(family(name, form), f"{name} {support}", side, theirs, warmup=0)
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
    assert len(timed("association rules", case, side, theirs, rounds=2, warmup=0)) == len(ours())
