from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edutree import InputError, apriori, association_rules, reference

BASKETS = [["a", "b"]] * 3 + [["a"]] + [["b"]] * 2 + [["c"]] * 4


def parts(items):
    return (frozenset(c) for size in range(1, len(items)) for c in combinations(items, size))


def confidences(rules):
    sides = zip(
        *(map(frozenset, rules[s].tolist()) for s in ("antecedent", "consequent")), strict=True
    )
    found = dict(zip(sides, rules["confidence"], strict=True))
    assert len(found) == len(rules)
    return found


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.sets(st.sampled_from("abcde")), max_size=14).map(lambda rest: [{"a", "b"}, *rest]),
    st.sampled_from([0, 0.4, 0.5, 1]),
)
def test_rules_and_their_options_match_brute_force(baskets, least):
    counts = reference.count_itemsets(baskets, 1)
    every = {(x, both - x): n / counts[x] for both, n in counts.items() for x in parts(both)}
    strong = {rule: value for rule, value in every.items() if value >= least}
    itemsets = apriori(baskets, 1)

    def check(keep, **options):
        expected = {rule: value for rule, value in strong.items() if keep(*rule)}
        assert confidences(association_rules(itemsets, least, **options)) == expected

    check(lambda x, y: True)
    check(lambda x, y: y == {"a"}, consequent="a")
    check(lambda x, y: y <= {"a", "b"}, consequent=["a", "b"])
    check(lambda x, y: len(y) == 1, max_consequent_len=1)
    check(lambda x, y: all(every[z, y] < every[x, y] for z in parts(x)), drop_redundant=True)


def test_the_measures_of_one_rule():
    rule = association_rules(apriori(BASKETS, 1), 0.7).iloc[0].to_dict()
    assert (rule.pop("antecedent"), rule.pop("consequent")) == (["a"], ["b"])
    assert rule == pytest.approx(
        {
            "support": 0.3,
            "confidence": 0.75,
            "lift": 1.5,
            "antecedent_support": 0.4,
            "consequent_support": 0.5,
            "leverage": 0.1,
            "conviction": 2,
            "zhangs_metric": 0.1 / 0.18,
            "jaccard": 0.5,
            "certainty": 0.5,
            "kulczynski": 0.675,
            "count": 3,
        }
    )


def test_itemsets_may_be_sorted_sliced_or_turned_into_sets():
    itemsets = apriori([[5, 7, 9], [5, 7], [9]], 1)
    expected = confidences(association_rules(itemsets, 0.5))
    as_sets = itemsets.assign(itemset=list(map(frozenset, itemsets["itemset"].tolist())))
    for changed in (itemsets.sort_values("support"), as_sets):
        assert confidences(association_rules(changed, 0.5)) == expected
    assert len(association_rules(itemsets.iloc[:-1], 0.5)) == 6
    assert association_rules(itemsets, 1, consequent=7)["consequent"].tolist() == [[7], [7]]


def test_a_flood_of_redundant_rules_stops_too():
    with pytest.raises(InputError, match="max_rules"):
        association_rules(apriori([range(15)], 1), drop_redundant=True, max_rules=10_000)


def test_a_rule_that_always_holds_has_infinite_conviction():
    assert association_rules(apriori([["a", "b"], []], 1))["conviction"].tolist() == [np.inf] * 2


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame.iloc[3:], {}, "subset"),
        (lambda frame: frame.iloc[[0, 0]], {}, "twice"),
        (lambda frame: frame[["support"]], {}, "needs the columns"),
        (lambda frame: frame.assign(itemset=1), {}, "lists of items"),
        (lambda frame: frame.assign(count=np.nan), {}, "count and support"),
        (lambda frame: frame, {"consequent": "z"}, "'z' is not an item"),
        (lambda frame: frame, {"min_confidence": 80}, "min_confidence=80"),
        (lambda frame: frame, {"min_confidence": 0, "max_rules": 1}, "max_rules.*min_confidence"),
    ],
)
def test_bad_input(change, options, message):
    with pytest.raises(InputError, match=message):
        association_rules(change(apriori(BASKETS, 1)), **options)
