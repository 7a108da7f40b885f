import numpy as np
from numpy.testing import assert_allclose

from edutree.cascade.blend import Blend, PriorCorrection
from edutree.primitives.trees import EncodedTarget


def drawn_from(probabilities):
    draws = np.random.default_rng(1).random((len(probabilities), 1))
    return EncodedTarget((draws > probabilities.cumsum(axis=1)).sum(axis=1), 3)


def probabilities(members):
    return np.random.default_rng(0).dirichlet([1, 1, 1], (members, 20_000))


def test_it_finds_the_mixture_that_the_classes_were_drawn_from():
    outputs = probabilities(3)
    blend = Blend.fit(list(outputs), drawn_from(0.7 * outputs[0] + 0.3 * outputs[1]))
    assert_allclose([*blend.weights, blend.power], [0.7, 0.3, 0, 1], atol=0.04)


def test_it_calibrates_a_member_that_is_too_sure():
    (truth,) = probabilities(1)
    sure = truth**2 / (truth**2).sum(axis=1, keepdims=True)
    assert np.abs(Blend.fit([sure], drawn_from(truth))([sure]) - truth).mean() < 0.01


def test_a_regressions_weights_follow_the_members_precision():
    random = np.random.default_rng(0)
    y = random.normal(size=20_000)
    outputs = [(y + random.normal(0, noise, len(y)))[:, None] for noise in (1, 2, 30)]
    assert_allclose(Blend.fit(outputs, EncodedTarget(y)).weights, [0.8, 0.2, 0], atol=0.02)


def test_the_prior_correction_undoes_class_weights():
    (truth,) = probabilities(1)
    weighted = truth * [1, 4, 9] / (truth @ [1, 4, 9])[:, None]
    assert np.abs(PriorCorrection.fit(weighted, drawn_from(truth))(weighted) - truth).mean() < 0.01


def test_a_regression_that_is_drawn_to_the_middle_is_stretched_back():
    y = np.random.default_rng(0).normal(size=2000)
    outputs = [0.9 * y[:, None] + 0.3]
    blend = Blend.fit(outputs, EncodedTarget(y))
    assert_allclose(blend(outputs)[:, 0], y, atol=0.02)
