"""Whatever arrays reach the tree and network kernels, the answer is a result or an error."""

from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose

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
@given(matrices(np.uint8), st.data())
def test_any_training_gives_a_forest_or_an_error(bins, data):
    draw, rows = data.draw, len(bins) + data.draw(st.sampled_from([0, 0, 0, 1]))
    centres = np.resize(
        draw(arrays(np.float32, 3)), (draw(st.sampled_from([1, bins.shape[1], 3])), 255)
    )
    weights = draw(st.none() | arrays(float, max(rows, 1), elements=st.floats(0, 1e30)))
    groups = draw(st.none() | arrays(np.intp, rows, elements=small))
    classes = draw(st.sampled_from([0, 4, 6, 70]))
    outcome = EncodedTarget(draw(arrays(np.intp, rows, elements=small)), classes, weights, groups)
    growth = Growth(
        2,
        draw(st.booleans()),
        draw(st.integers(0, 12)),
        seed=0,
        bootstrap=draw(st.none() | st.floats(0, 2)),
        out_of_bag=True,
        max_depth=draw(st.none() | small),
        min_split=draw(small),
        min_leaf=draw(st.integers(0, 3)),
    )
    sliding = draw(
        st.none()
        | st.builds(
            Sliding, st.just((1, bins.shape[1])), st.tuples(st.just(1), small), small, small
        )
    )
    with suppress(InputError):
        trees = grow_forest(bins, centres, outcome, growth, 2, sliding=sliding).trees
        again = Trees.from_state(trees.__getstate__())
        assert np.isfinite(trees.predict(bins, 2, sliding)).all()
        assert_allclose(again.predict(bins[:1], 1, sliding), trees.predict(bins, 2, sliding)[:1])


@seeded
@given(st.data())
def test_damaged_trees_are_refused_or_predict_safely(data):
    bins = np.random.default_rng(0).integers(4, size=(40, 3), dtype=np.uint8)
    outcome, centres = EncodedTarget(np.arange(40) % 3, 3), np.arange(255, dtype=np.float32)[None]
    state = grow_forest(bins, centres, outcome, Growth(2, False, 2, 0), 1).trees.__getstate__()
    name = data.draw(st.sampled_from(sorted(state)))
    if not isinstance(state[name], np.ndarray):
        state[name] = data.draw(st.integers(0, 2**40) | small)
    elif data.draw(st.booleans()):
        state[name] = state[name][1:]
    else:
        place = data.draw(st.integers(0, len(state[name]) - 1))
        state[name][place] = data.draw(arrays(state[name].dtype, ()))
    with suppress(InputError):
        trees = Trees.from_state(state)
        assert len(trees.predict(bins, 2)) == len(trees.apply(bins, 2)) == 40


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
