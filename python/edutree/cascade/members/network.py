"""A small neural network: the smooth member, which errs where the trees do not."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.cascade.features import spread_rows
from edutree.cascade.members.base import Fitted, FoldTask, Member, Rows
from edutree.cascade.members.stopping import EarlyStopping
from edutree.cascade.predictors import DensePredictor, padded
from edutree.cascade.scores import loss
from edutree.primitives.bins import MISSING_BIN

_MOST_ROWS = 300_000
_MOST_ROWS_A_ROUND = 30_000
# A column with more bins than this counts as continuous.
_MANY_BINS = 30
# Whitening takes time by the square of the columns.
_MOST_WHITENED = 200
_WHITENING_ROWS = 10_000


@dataclass(frozen=True)
class Network(Member):
    """Trained by AdamW until the running mean of its weights stops gaining on held-out rows."""

    hidden_layer_sizes: tuple[int, ...] = (96,)
    batch_size: int = 64
    learning_rate: float = 0.007
    weight_decay: float = 0.05
    averaging: float = 0.01
    patience: int = 6
    max_iter: int = 60
    name: str = "mlp"
    cost: int = 3

    def fit(self, task: FoldTask) -> Fitted:
        random, train = np.random.default_rng(task.seed), task.thinned(_MOST_ROWS).train
        standardiser, n_outputs = task.piecewise_standardiser, train.target.n_outputs
        x = standardiser(train.features.values)
        columns, whitening = _whitening(
            spread_rows(x, _WHITENING_ROWS), spread_rows(train.features.bins, _WHITENING_ROWS)
        )
        _whiten(x, columns, whitening)
        weights = np.ones(len(x)) if train.weights is None else train.weights
        data = (x, train.target.values.astype(np.float32), weights.astype(np.float32))
        trainer = _core.Trainer(
            self._first_layers(train, x.shape[1], random), standardiser, n_outputs
        )
        stopping = EarlyStopping(task, self.patience, self.max_iter)
        rounds: list[DensePredictor] = []

        def train_a_round(_: int) -> None:
            rows = random.choice(len(x), min(len(x), _MOST_ROWS_A_ROUND), replace=False)
            trainer.train(data, rows.astype(np.uint32), self)
            layers = trainer.layers()
            # Folded into the first layer, the whitening costs nothing at prediction.
            layers[0][columns] = whitening @ layers[0][columns]
            rounds.append(DensePredictor(standardiser, [layers], n_outputs))

        def measure() -> list[float]:
            halves = stopping.watched
            return [loss(rounds[-1].predict(half.features, 1), half.target) for half in halves]

        stopping.run(train_a_round, measure)
        return stopping.fitted(lambda number: rounds[number - 1])

    def _first_layers(
        self, train: Rows, inputs: int, random: np.random.Generator
    ) -> list[NDArray[np.float32]]:
        """Random hidden layers under an output that starts at the prior."""
        layers = [
            padded(random.uniform(-1, 1, (before + 1, after)) / np.sqrt(before))
            for before, after in pairwise([inputs, *self.hidden_layer_sizes])
        ]
        prior = train.target.prior()
        last = np.zeros((self.hidden_layer_sizes[-1] + 1, len(prior)))
        last[-1] = np.log(prior + 1 / len(train)) if train.target.is_classification else prior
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
