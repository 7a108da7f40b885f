import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from edutree import InputError, primitives, reference


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 999), st.integers(1, 60), st.sampled_from([1, 3, 40, 150]), st.booleans())
def test_trees_and_scans_match_their_twins(seed, rows, width, shared):
    random = np.random.default_rng(seed)
    levels = random.integers(2, 12)
    X, y = random.integers(levels, size=(rows, width)) ** 2 / 4, random.integers(3, size=rows)
    forests = [], []
    for draws in random.random((3, 2 * rows)):
        ours = primitives.completely_random_tree(X, y, shared_bins=shared, draws=draws)
        twin = reference.completely_random_tree(
            X.tolist(), y.tolist(), shared_bins=shared, draws=draws.tolist()
        )
        for own, expected in zip(ours, twin, strict=True):
            assert_allclose(own, expected, rtol=1e-6)
        forests[0].append(ours)
        forests[1].append(twin)
    new = random.integers(120, size=(7, width + 9)) / 4
    expected = reference.scan_rows(new.tolist(), forests[1], width, 2)
    for forest in forests:
        assert_allclose(primitives.scan_rows(new, forest, width, 2), expected, atol=1e-6)


def test_a_threshold_is_drawn_from_the_range_of_values_not_of_ranks():
    X, y = [[0], [1], [2], [100]], [0, 1, 0, 1]
    assert primitives.completely_random_tree(X, y, draws=[0, 0.1]).threshold[0] == 51


def test_bad_scans_are_refused():
    X = np.random.default_rng(0).random((600, 4))
    tree = primitives.completely_random_tree(X, np.arange(600) % 2, random_state=0)
    with pytest.raises(InputError, match=r"window=5 .* 1 to 4"):
        primitives.scan_rows(X, [tree], 5)
    with pytest.raises(InputError, match="shared_bins=True"):
        primitives.scan_rows(X, [tree], 4)
    with pytest.raises(InputError, match="list of trees"):
        primitives.scan_rows(X, [], 4)
