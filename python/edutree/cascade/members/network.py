"""A small neural network: the smooth member, which errs where the trees do not."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.cascade.members.base import Fitted, Unit, best_round
from edutree.cascade.predictors import DensePredictor, padded
from edutree.cascade.scores import loss

_MOST_ROWS_A_ROUND = 30_000


@dataclass(frozen=True)
class Network:
    """Trained by AdamW until the running mean of its weights stops gaining on held-out rows."""

    hidden: tuple[int, ...] = (64, 32)
    batch_size: int = 64
    rate: float = 0.005
    decay: float = 0.1
    averaging: float = 0.02
    patience: int = 5
    most_rounds: int = 60
    name: str = "mlp"
    cost: int = 3

    def fit(self, unit: Unit) -> Fitted:
        x, held_out = unit.standardiser(unit.train.values), unit.standardiser(unit.held_out.values)
        weights = np.ones(len(x)) if unit.weights is None else unit.weights
        data = (x, unit.outcome.values.astype(np.float32), weights.astype(np.float32))
        random, classes = np.random.default_rng(unit.seed), unit.outcome.n_classes
        trainer = _core.Trainer(
            self._first_layers(unit, x.shape[1], random), x.shape[1], max(classes, 1)
        )
        rounds: list[DensePredictor] = []

        def advance(_: int) -> float:
            rows = random.choice(len(x), min(len(x), _MOST_ROWS_A_ROUND), replace=False)
            trainer.train(data, rows.astype(np.uint32), self)
            rounds.append(DensePredictor(unit.standardiser, [trainer.layers()], classes))
            return loss(rounds[-1].predict_standard(held_out, 1), unit.held_outcome)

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
