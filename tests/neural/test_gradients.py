"""The gradient that training follows, against finite differences of the pass that predicts."""

import numpy as np
import pytest

from edutree.neural.network import Backend, Inputs, forward, initial_weights

pytestmark = pytest.mark.jax


@pytest.mark.parametrize(
    ("network", "attention", "n_exams"),
    [("lstm", False, 7), ("bilstm", True, 2), ("rnn", False, 2), ("mlp", False, 2)],
)
def test_backpropagation(network, attention, n_exams):
    import jax

    from edutree.neural.steps import _loss

    random = np.random.default_rng(0)
    inputs = Inputs(
        exams=random.normal(size=(9, n_exams, 3)),
        sat=random.random((9, n_exams)) < 0.8,
        codes=random.integers(4, size=(9, 2)),
        numbers=random.normal(size=(9, 2)),
    )
    targets, row_weights = random.normal(size=(9, 2)), random.random(9)
    sizes = {"short_term_size": 3, "long_term_size": 3, "fusion_size": 4}
    shapes = initial_weights(
        inputs, random, network=network, attention=attention, n_codes=4, n_targets=2, **sizes
    )
    weights = {name: random.normal(0.1, 0.4, array.shape) for name, array in shapes.items()}
    gradient, _ = jax.jit(jax.grad(_loss, has_aux=True))(weights, inputs, targets, row_weights)

    def loss(changed):
        errors = forward(weights | changed, inputs, Backend()) - targets
        return np.mean(row_weights[:, None] * errors**2)

    for name, array in weights.items():
        step = 1e-6 * random.normal(size=array.shape)
        change = (loss({name: array + step}) - loss({name: array - step})) / 2
        assert change != 0, name
        assert np.vdot(gradient[name], step) == pytest.approx(change, rel=2e-3), name
