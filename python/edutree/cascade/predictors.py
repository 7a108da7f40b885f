"""Fitted members. Whatever library trained them, they predict from plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.cascade.features import Features
from edutree.cascade.pairs import Pairs, on_shared_pairs
from edutree.cascade.standardiser import Standardiser
from edutree.primitives.trees import Trees


class Predictor(Protocol):
    """Its class joins those of the folds by `mean_of`, unless the member is refitted."""

    def predict(self, features: Features, threads: int) -> NDArray[np.float64]:
        """For each row, the classes' probabilities or one standardised number."""


def softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    # By class, because NumPy is slow to reduce along a short last axis.
    by_class = np.ascontiguousarray(scores.T)
    powers = np.exp(by_class - by_class.max(axis=0))
    powers /= powers.sum(axis=0)
    return np.asarray(powers.T)


def from_scores(scores: NDArray[np.float64], n_outputs: int) -> NDArray[np.float64]:
    """Probabilities from log-odds, of which two classes need only one; a regression's as it is."""
    if n_outputs == 1:
        return scores
    return softmax(scores if scores.shape[1] == n_outputs else scores * [-0.5, 0.5])


@dataclass(frozen=True, eq=False)
class ForestPredictor:
    trees: Trees

    def predict(self, features: Features, threads: int) -> NDArray[np.float64]:
        return self.trees.predict(features.bins, threads)

    @classmethod
    def mean_of(cls, parts: Sequence[Self]) -> Self:
        return cls(Trees.joined([part.trees for part in parts]))


@dataclass(frozen=True, eq=False)
class BoosterPredictor:
    """Scores are `bias` plus the sum of the trees over the number of boosters that gave them.

    The trees read any `pairs` after the features.
    """

    trees: Trees
    bias: NDArray[np.float64]
    n_outputs: int
    n_boosters: int = 1
    pairs: Pairs | None = None

    def scores(self, bins: NDArray[np.uint8], threads: int) -> NDArray[np.float64]:
        return self.trees.predict(bins, threads) * (len(self.trees) / self.n_boosters) + self.bias

    def predict(self, features: Features, threads: int) -> NDArray[np.float64]:
        bins = features.bins if self.pairs is None else self.pairs.appended_to(features, threads)
        return from_scores(self.scores(bins, threads), self.n_outputs)

    @classmethod
    def mean_of(cls, parts: Sequence[Self]) -> Self:
        bias = np.mean([part.bias for part in parts], axis=0)
        trees, pairs = on_shared_pairs([(part.trees, part.pairs) for part in parts])
        return cls(Trees.joined(trees), bias, parts[0].n_outputs, len(parts), pairs)


@dataclass(frozen=True, eq=False)
class DensePredictor:
    """The mean scores of some networks. A layer is a row for each input, then one of biases."""

    standardiser: Standardiser
    networks: list[list[NDArray[np.float32]]]
    n_outputs: int

    def predict(self, features: Features, threads: int) -> NDArray[np.float64]:
        scores = _core.predict_dense(
            self.networks, features.values, self.n_outputs, threads, self.standardiser
        )
        return from_scores(scores, self.n_outputs)

    @classmethod
    def mean_of(cls, parts: Sequence[Self]) -> Self:
        networks = [network for part in parts for network in part.networks]
        if len(networks[0]) == 1:
            networks = [[np.mean([layer for (layer,) in networks], axis=0)]]
        return cls(parts[0].standardiser, networks, parts[0].n_outputs)


def padded(layer: NDArray[Any]) -> NDArray[np.float32]:
    """A layer as the engine takes it: with a multiple of eight outputs."""
    wide = np.zeros((len(layer), -(-layer.shape[1] // 8) * 8), dtype=np.float32)
    wide[:, : layer.shape[1]] = layer
    return wide


@dataclass(frozen=True, eq=False)
class EstimatorPredictor:
    """A user's own estimators, one from each fold, kept as they are."""

    standardiser: Standardiser
    estimators: list[Any]
    n_outputs: int

    def predict(self, features: Features, threads: int) -> NDArray[np.float64]:
        standard = self.standardiser(features.values).astype(np.float64)
        outputs = np.zeros((len(standard), self.n_outputs))
        classification = self.n_outputs > 1
        for estimator in self.estimators:
            if not classification:
                outputs[:, 0] += np.ravel(estimator.predict(standard))
            elif hasattr(estimator, "predict_proba"):
                outputs[:, estimator.classes_] += estimator.predict_proba(standard)
            else:
                outputs[np.arange(len(standard)), estimator.predict(standard)] += 1
        return outputs / (
            outputs.sum(axis=1, keepdims=True) if classification else len(self.estimators)
        )

    @classmethod
    def mean_of(cls, parts: Sequence[Self]) -> Self:
        estimators = [estimator for part in parts for estimator in part.estimators]
        return cls(parts[0].standardiser, estimators, parts[0].n_outputs)
