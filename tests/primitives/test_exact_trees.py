import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier

from edutree import InputError, primitives, reference

GROWERS = [
    ("completely_random_tree", {}),
    ("completely_random_tree", {"shared_bins": True}),
    ("gini_tree", {}),
    ("gini_tree", {"max_features": 2, "min_samples_leaf": 3, "max_depth": 4}),
]


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.integers(0, 999), st.integers(1, 60), st.sampled_from([1, 3, 20]), st.sampled_from(GROWERS)
)
def test_trees_predictions_and_scans_match_their_twins(seed, rows, width, grower):
    random, (name, options) = np.random.default_rng(seed), grower

    def table(shape):
        X = (
            random.integers(2 + seed % 10, size=shape) ** 2 / 4
            if seed % 3
            else random.random(shape)
        )
        return np.where(random.random(shape) < seed % 2 / 5, np.nan, X)

    X, y, new = table((rows, width)), random.integers(3, size=rows), table((7, width + 9))
    forests = [], []
    for chance in ({"draws": random.random(rows)} | {"random_state": 1}, {"random_state": seed}):
        for module, forest in zip((primitives, reference), forests, strict=True):
            forest.append(getattr(module, name)(X, y, n_classes=3, **options, **chance))
        ours, twin = forests[0][-1], forests[1][-1]
        assert [part.tolist() for part in ours] == list(twin)
        assert_array_equal(primitives.predict_tree(new, twin), reference.predict_tree(new, ours))
    expected = reference.scan_rows(new.tolist(), forests[1], width, 2)
    for forest in forests:
        assert_allclose(primitives.scan_rows(new, forest, width, 2), expected, atol=1e-6)


def test_a_gini_tree_divides_the_rows_as_scikit_learns_does():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 4)).astype(np.float32)
    y = np.digitize(X[:, 0] + X[:, 1] + random.normal(size=500), [-1, 1])
    ours = primitives.gini_tree(X, y, max_depth=3, min_samples_leaf=20)
    theirs = DecisionTreeClassifier(max_depth=3, min_samples_leaf=20).fit(X, y)
    assert_allclose(primitives.predict_tree(X, ours), theirs.predict_proba(X))


def test_a_threshold_is_drawn_from_the_range_of_values_not_of_ranks():
    X, y = [[0], [1], [2], [100]], [0, 1, 0, 1]
    assert primitives.completely_random_tree(X, y, draws=[0, 0.1]).threshold[0] == 51


@pytest.mark.parametrize("grow", [primitives.completely_random_tree, primitives.gini_tree])
def test_a_tree_with_more_thresholds_than_bins_scans(grow):
    random = np.random.default_rng(0)
    X, y = random.random((1500, 6)), random.integers(2, size=1500)
    tree = grow(X[:, :4], y, random_state=0)
    assert len(np.unique(tree.threshold)) > 255
    assert_array_equal(primitives.scan_rows(X, [tree], 4)[:, 1], y)


def test_bad_scans_are_refused():
    X = np.random.default_rng(0).random((60, 4))
    tree = primitives.completely_random_tree(X, np.arange(60) % 2, random_state=0)
    with pytest.raises(InputError, match=r"window=5.* 1 to 4"):
        primitives.scan_rows(X, [tree], 5)
    with pytest.raises(InputError, match="reads column"):
        primitives.scan_rows(X, [tree], 2)
    with pytest.raises(InputError, match="list of trees"):
        primitives.scan_rows(X, [], 4)
