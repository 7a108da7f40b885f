from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from edutree import _core
from edutree.cascade.features import TrainingFeatures
from edutree.cascade.members.base import FoldTask, Rows, Stop
from edutree.cascade.members.linear import Linear
from edutree.cascade.members.network import Network
from edutree.cascade.predictors import DensePredictor, padded
from edutree.cascade.standardiser import Standardiser
from edutree.primitives.trees import EncodedTarget


def table(kind, n_rows):
    """Rows and their standardiser. A sparse table has categories, missing values and pieces."""
    random = np.random.default_rng(0)
    values = random.normal(size=(2000, 5))
    if kind == "sparse":
        amounts = random.integers(20, size=(2000, 2))
        with_gaps = np.where(values[:, 0] > 0, np.nan, values[:, 1])
        values = np.column_stack([amounts, np.eye(30)[random.integers(30, size=2000)], with_gaps])
    features = TrainingFeatures.of(values.astype(np.float32), 1)
    plain = Standardiser.of(features.values)
    return features[:n_rows], plain.with_piecewise_features(features.values, features.binning.edges)


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_a_network_predicts_as_numpy_does_whatever_the_other_rows(kind):
    random, (rows, standardiser) = np.random.default_rng(0), table(kind, 77)
    # Rows with few zeros take their batch off the path that skips zeros.
    rows.values[20:64] += 0.5
    x = standardiser(rows.values)
    hidden, last = random.normal(size=(x.shape[1] + 1, 136)), random.normal(size=(137, 1))
    network = DensePredictor(standardiser, [[padded(hidden), padded(last)]], 1)
    found = network.predict(rows, 1)
    assert_allclose(found, (x @ hidden[:-1] + hidden[-1]).clip(0) @ last[:-1] + last[-1], atol=1e-3)
    assert_array_equal(found[:20], network.predict(rows[:20], 1))


@pytest.mark.parametrize(("kind", "n_outputs"), [("dense", 1), ("dense", 3), ("sparse", 3)])
def test_backpropagation_gives_the_slopes_of_the_loss(kind, n_outputs):
    random, (rows, standardiser) = np.random.default_rng(0), table(kind, 7)
    x = standardiser(rows.values)
    sizes = [x.shape[1], 40, 8, n_outputs]
    shapes = [(before + 1, after) for before, after in pairwise(sizes)]
    layers = [padded(random.normal(0, 0.3, shape)) for shape in shapes]
    y, weights = random.integers(3, size=7), random.random(7)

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
    trainer = _core.Trainer(layers, standardiser, n_outputs)
    schedule = Network(batch_size=7, learning_rate=1e4, weight_decay=0, averaging=1)
    trainer.train(data, np.arange(7, dtype=np.uint32), schedule)
    step, slopes = flat(layers) - flat(trainer.layers()), approx_fprime(flat(layers), loss)
    assert_allclose(step / np.abs(step).max(), slopes / np.abs(slopes).max(), atol=2e-3)


@pytest.mark.parametrize("n_classes", [2, 3, 11])
def test_the_linear_member_is_scikit_learn_s_logistic_regression(n_classes):
    random, (rows, standardiser) = np.random.default_rng(0), table("sparse", 300)
    x = standardiser(rows.values).astype(float)
    y = (x[:, :n_classes] + random.gumbel(size=(300, n_classes))).argmax(axis=1)
    train = Rows(rows, EncodedTarget(y, n_classes, weights=random.random(300)))
    fitted = Linear().fit(FoldTask(train, (train,), standardiser, standardiser, Stop()))
    peer = LogisticRegression(C=0.1, tol=1e-8, max_iter=1000).fit(x, y, train.weights)
    assert_allclose(fitted.outputs, peer.predict_proba(x), atol=0.01)
