"""A small neural network: the smooth member, which errs where the trees do not."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.cascade.features import spread_rows
from edutree.cascade.members.base import Fitted, Unit, best_round
from edutree.cascade.predictors import DensePredictor, padded
from edutree.cascade.scores import loss
from edutree.primitives.bins import MISSING_BIN

_MOST_ROWS = 300_000
_MOST_ROWS_A_ROUND = 30_000
_MANY_BINS = 30
_MOST_WHITENED = 200


@dataclass(frozen=True)
class Network:
    """Trained by AdamW until the running mean of its weights stops gaining on held-out rows."""

    hidden: tuple[int, ...] = (96,)
    batch_size: int = 64
    rate: float = 0.007
    decay: float = 0.05
    averaging: float = 0.01
    patience: int = 6
    most_rounds: int = 60
    name: str = "mlp"
    cost: int = 3

    def fit(self, unit: Unit) -> Fitted:
        random, classes = np.random.default_rng(unit.seed), unit.outcome.n_classes
        unit = unit.thinned(_MOST_ROWS)
        x = unit.with_ramps(unit.train.values)
        columns, whitening = _whitening(
            spread_rows(x, 10_000), spread_rows(unit.train.bins, 10_000)
        )
        _whiten(x, columns, whitening)
        weights = np.ones(len(x)) if unit.weights is None else unit.weights
        data = (x, unit.outcome.values.astype(np.float32), weights.astype(np.float32))
        layers = self._first_layers(unit, x.shape[1], random)
        trainer = _core.Trainer(layers, x.shape[1], max(classes, 1))
        rounds: list[DensePredictor] = []

        def advance() -> float:
            rows = random.choice(len(x), min(len(x), _MOST_ROWS_A_ROUND), replace=False)
            trainer.train(data, rows.astype(np.uint32), self)
            layers = trainer.layers()
            # Folded into the first layer, the whitening costs nothing at prediction.
            layers[0][columns] = whitening @ layers[0][columns]
            rounds.append(DensePredictor(unit.with_ramps, [layers], classes))
            return loss(rounds[-1].predict(unit.held_out, 1), unit.held_outcome)

        return Fitted(rounds[best_round(advance, unit, self.patience, self.most_rounds) - 1])

    def _first_layers(
        self, unit: Unit, inputs: int, random: np.random.Generator
    ) -> list[NDArray[np.float32]]:
        """Random hidden layers under an output that starts at the prior."""
        layers = [
            padded(random.uniform(-1, 1, (before + 1, after)) / np.sqrt(before))
            for before, after in pairwise([inputs, *self.hidden])
        ]
        prior = unit.outcome.prior()
        last = np.zeros((self.hidden[-1] + 1, len(prior)))
        last[-1] = np.log(prior + 1 / len(unit.train)) if unit.outcome.n_classes else prior
        return [*layers, padded(last)]


def _whitening(
    x: NDArray[np.float32], bins: NDArray[np.uint8]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The continuous columns, and a matrix that mostly removes their correlations.

    What tells students apart often lies in small differences between columns that move together.
    """
    continuous = np.where(bins == MISSING_BIN, 0, bins).max(axis=0) > _MANY_BINS
    columns = np.flatnonzero(continuous)[:_MOST_WHITENED]
    sample = x[:, columns].astype(np.float64)
    spreads, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    # Rounded, so that the last bits of LAPACK's answer on another CPU do not steer the training.
    return columns, (axes * (spreads + 0.003) ** -0.4 @ axes.T).round(3)


def _whiten(
    x: NDArray[np.float32], columns: NDArray[np.intp], whitening: NDArray[np.float64]
) -> None:
    if len(columns):
        layer = padded(np.pad(whitening, [(0, 1), (0, 0)]))
        for rows in np.split(x, range(_MOST_ROWS_A_ROUND, len(x), _MOST_ROWS_A_ROUND)):
            rows[:, columns] = _core.predict_dense(
                [[layer]], rows.take(columns, 1), len(columns), 1
            )
