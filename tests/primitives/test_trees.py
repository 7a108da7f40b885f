"""Whatever arrays reach the tree and network kernels, the answer is a result or an error."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from edutree import InputError, _core
from edutree.primitives.bins import Bins
from edutree.primitives.trees import EncodedTarget, Growth, Sliding, Trees, grow_forest

seeded = settings(derandomize=True, max_examples=100, deadline=None)
small = st.integers(0, 5)


def matrices(dtype, min_side=0):
    return arrays(dtype, array_shapes(min_dims=2, max_dims=2, min_side=min_side, max_side=20))


@seeded
@given(matrices(np.float32, 1), st.booleans())
def test_bins_keep_the_order_of_values(matrix, by_column):
    matrix = np.asfortranarray(matrix) if by_column else matrix
    matrix[np.isinf(matrix)] = np.nan
    binned = Bins.learn(matrix, 2)[0].apply(matrix, 2)
    for values, bins in zip(matrix.T, binned.T, strict=True):
        known = ~np.isnan(values)
        assert (bins[known] == np.unique(values[known], return_inverse=True)[1]).all()
        assert (bins[~known] == 255).all()


@seeded
@given(matrices(np.uint8, 1), st.data())
def test_any_sound_training_gives_a_forest(bins, data):
    draw, (rows, width) = data.draw, bins.shape
    sliding = draw(
        st.none()
        | st.builds(
            Sliding,
            st.just((1, width)),
            st.tuples(st.just(1), st.integers(1, width)),
            st.integers(1, 5),
            st.integers(1, 5),
        )
    )
    centres = np.resize(draw(arrays(np.float32, 3)), (1 if sliding else width, 255))
    weights = draw(st.none() | arrays(float, rows, elements=st.floats(0, 1e30)).filter(np.any))
    groups = draw(st.none() | arrays(np.intp, rows, elements=st.integers(0, rows - 1)))
    classes = draw(st.sampled_from([None, 6, 70]))
    target = EncodedTarget(draw(arrays(np.intp, rows, elements=small)), classes, weights, groups)
    growth = Growth(
        2,
        random_thresholds=draw(st.booleans()),
        max_features=draw(st.integers(1, 12)),
        seed=0,
        bootstrap=draw(st.none() | st.floats(0.01, 2)),
        out_of_bag=True,
        max_depth=draw(st.none() | small),
        min_split=draw(small),
        min_leaf=draw(st.integers(1, 3)),
        max_leaves=draw(st.none() | st.integers(2, 5)),
        entropy=target.is_classification and draw(st.booleans()),
        keep_covers=True,
    )
    trees = grow_forest(bins, centres, target, growth, 2, sliding=sliding).trees
    again = Trees.from_state(trees.__getstate__())
    assert np.isfinite(trees.predict(bins, 2, sliding)).all()
    assert_allclose(again.predict(bins[:1], 1, sliding), trees.predict(bins, 2, sliding)[:1])


BINS = np.random.default_rng(0).integers(4, size=(40, 3), dtype=np.uint8)
SOUND = {
    "bins": BINS,
    "centres": np.arange(255, dtype=np.float32)[None],
    "target": EncodedTarget(np.arange(40) % 3, 3),
    "growth": Growth(2, random_thresholds=False, max_features=2, seed=0, keep_covers=True),
    "threads": 1,
}


@pytest.mark.parametrize(
    "unsound",
    [
        {"bins": BINS[:0]},
        {"bins": BINS[1:]},
        {"centres": np.zeros((2, 255), np.float32)},
        {"target": EncodedTarget(np.arange(40), 3)},
        {"target": EncodedTarget(np.full(40, np.nan))},
        {"target": replace(SOUND["target"], weights=np.zeros(40))},
        {"target": replace(SOUND["target"], groups=np.arange(40) + 1)},
        {"growth": replace(SOUND["growth"], max_features=0)},
        {"growth": replace(SOUND["growth"], min_leaf=0)},
        {"growth": replace(SOUND["growth"], bootstrap=0)},
        {"sliding": Sliding((1, 3), (1, 4))},
        {"sliding": Sliding((1, 3), (1, 2), stride=0)},
    ],
)
def test_unsound_training_is_refused(unsound):
    with pytest.raises(InputError):
        grow_forest(**SOUND | unsound)


@pytest.mark.parametrize("classes", [None, 2, 3, 7, 11])
@pytest.mark.parametrize("max_leaves", [2, 9, 16, 17, 32, 33, 257, 1017, 1018, None])
def test_blocks_of_rows_get_the_same_bits_as_rows_alone(max_leaves, classes):
    random = np.random.default_rng(0)
    bins = random.integers(240, 256, size=(3600, 5 + (max_leaves or 0) % 2 * 14), dtype=np.uint8)
    target = EncodedTarget(random.integers(classes or 1000, size=3000), classes)
    growth = replace(SOUND["growth"], n_trees=3, random_thresholds=True, max_leaves=max_leaves)
    trees = grow_forest(bins[:3000], SOUND["centres"], target, growth, 1).trees
    alone = [trees.predict(bins[row : row + 5], 1) for row in range(3000, 3600, 5)]
    assert_array_equal(trees.predict(bins[3000:], 2), np.concatenate(alone))


def test_damaged_trees_are_refused_or_predict_safely():
    sound, random, accepted = grow_forest(**SOUND).trees, np.random.default_rng(0), []
    for name in [*sound.__getstate__()] * 20:
        state, number = sound.__getstate__(), random.integers(-2, 2 ** random.integers(41))
        if not isinstance(state[name], np.ndarray):
            state[name] = abs(int(number))
        elif random.random() < 0.2 or not len(state[name]):
            state[name] = state[name][1:]
        else:
            state[name][random.integers(len(state[name]))] = number.astype(state[name].dtype)
        try:
            trees = Trees.from_state(state)
            values, _ = trees.shap_values(BINS, np.arange(3), 2)
            accepted.append([len(trees.predict(BINS, 2)), len(trees.apply(BINS, 2)), len(values)])
        except InputError:
            continue
    assert 50 < len(accepted) < 200
    assert np.all(np.equal(accepted, 40))


@seeded
@given(
    st.lists(st.tuples(st.sampled_from([0, 4, 9]), st.sampled_from([0, 3, 8])), max_size=3),
    st.sampled_from([0, 3, 8]),
    small,
)
def test_any_network_matches_numpy_or_is_refused(shapes, inputs, outputs):
    random = np.random.default_rng(0)
    layers = [random.normal(size=shape).astype(np.float32) for shape in shapes]
    x = expected = random.normal(size=(6, inputs)).astype(np.float32)
    with suppress(InputError):
        found = _core.predict_dense([layers], x, outputs, 1)
        for depth, layer in enumerate(layers):
            expected = (np.maximum(expected, 0) if depth else expected) @ layer[:-1] + layer[-1]
        assert_allclose(found, expected[:, :outputs], atol=1e-4)
