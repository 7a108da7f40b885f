from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import log_softmax

from edutree import _core
from edutree.cascade.members.network import Network
from edutree.cascade.predictors import padded


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_backpropagation_gives_the_slopes_of_the_loss(n_outputs):
    random, sizes = np.random.default_rng(0), [5, 40, 8, n_outputs]
    shapes = [(before + 1, after) for before, after in pairwise(sizes)]
    layers = [padded(random.normal(0, 0.3, shape)) for shape in shapes]
    x, y, weights = random.normal(size=(7, 5)), random.integers(3, size=7), random.random(7)

    def flat(layers):
        parts = [layer[:, :width].ravel() for layer, width in zip(layers, sizes[1:], strict=True)]
        return np.concatenate(parts, dtype=float)

    def loss(parameters):
        values = x
        for depth, shape in enumerate(shapes):
            layer, parameters = np.split(parameters, [np.prod(shape)])
            layer = layer.reshape(shape)
            values = (values.clip(0) if depth else values) @ layer[:-1] + layer[-1]
        if n_outputs == 1:
            return weights @ (values[:, 0] - y) ** 2
        return -weights @ log_softmax(values, axis=1)[np.arange(7), y]

    # Far below Adam's epsilon, its first step is in proportion to the slopes.
    data = tuple(part.astype(np.float32) for part in (x, y, 1e-10 * weights))
    trainer = _core.Trainer(layers, 5, n_outputs)
    schedule = Network(batch_size=7, learning_rate=1e4, weight_decay=0, averaging=1)
    trainer.train(data, np.arange(7, dtype=np.uint32), schedule)
    step, slopes = flat(layers) - flat(trainer.layers()), approx_fprime(flat(layers), loss)
    assert_allclose(step / np.abs(step).max(), slopes / np.abs(slopes).max(), atol=2e-3)
