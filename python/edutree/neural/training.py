"""The epochs: shuffling, early stopping, the loss curve, and how far to trust the result."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.neural.network import Array, Floats, Inputs, Weights, forward_in_blocks
from edutree.runtime import progress_bar

if TYPE_CHECKING:
    from edutree.neural.steps import Optimiser

# Targets are standardised, so a network that has learnt nothing has a loss of about 1.
_DIVERGED = 1e3
# An epoch of a small table is too few steps to judge by, and one of a huge table is plenty.
_PATIENT_STEPS = 300, 30_000
# In standard errors. The best of many epochs shows about this much gain by luck alone.
_LUCK = 2.0
# Fewer held-out rows give no usable standard error.
_FEWEST_TO_JUDGE = 10


class Rows(NamedTuple):
    """Students to train or validate on."""

    inputs: Inputs
    targets: Array
    weights: Array

    def take(self, mask: NDArray[np.bool_]) -> "Rows":
        """Some of the rows, in single precision."""
        inputs = self.inputs.take(np.flatnonzero(mask)).in_single_precision()
        return Rows(inputs, *(part[mask].astype(np.float32) for part in self[1:]))


@dataclass(frozen=True)
class Schedule:
    """The estimator's training parameters, checked."""

    max_epochs: int
    batch_size: int
    learning_rate: float
    patience: int
    average: bool
    verbose: int


def train(
    weights: Weights,
    training: Rows,
    validation: Rows | None,
    schedule: Schedule,
    generator: np.random.Generator,
    spread: Floats,
) -> tuple[Weights, int, pd.DataFrame]:
    """The weights kept, their epoch, and the loss curve in the units that `spread` restores."""
    optimiser = _start(weights, schedule.learning_rate)
    n_rows = len(training.targets)
    n_batches = -(-n_rows // schedule.batch_size)
    least_steps, most_steps = _PATIENT_STEPS
    patience = max(least_steps // n_batches, min(schedule.patience, most_steps // n_batches), 1)
    order = np.full(n_batches * schedule.batch_size, -1)
    curve, best_epoch, least = [], 0, np.inf
    with progress_bar(schedule.verbose, schedule.max_epochs) as advance:
        for epoch in range(1, schedule.max_epochs + 1):
            order[:n_rows] = generator.permutation(n_rows)
            last, average, errors = optimiser.run_epoch(*training, order.reshape(n_batches, -1))
            current = average if schedule.average else last
            loss = errors / training.weights.sum()
            _refuse_divergence(loss, current, epoch, schedule.learning_rate)
            held_out = np.full(1, np.nan) if validation is None else _loss(current, validation)
            rmses = [float(np.sqrt(np.mean(each * spread**2))) for each in (loss, held_out)]
            curve.append((epoch, *rmses))
            advance(f"epoch {epoch}: RMSE {rmses[validation is not None]:.4g}")
            if validation is None or held_out.mean() < least:
                weights, best_epoch, least = current, epoch, held_out.mean()
            elif epoch - best_epoch >= patience:
                break
    columns = ["epoch", "training_rmse", "validation_rmse"]
    return weights, best_epoch, pd.DataFrame(curve, columns=columns)


def trust(weights: Weights, validation: Rows) -> Floats:
    """For each target, the share of the network's correction that held-out rows bear out."""
    if len(validation.targets) < _FEWEST_TO_JUDGE:
        return np.zeros(validation.targets.shape[1])
    output = forward_in_blocks(weights, validation.inputs)
    agreement = validation.weights[:, None] * output * validation.targets
    size = validation.weights @ output**2
    slope = agreement.sum(axis=0) / size.clip(1e-30)
    noise = ((agreement - slope * validation.weights[:, None] * output**2) ** 2).sum(axis=0)
    by_luck = _LUCK**2 * noise / (agreement.sum(axis=0) ** 2).clip(1e-30)
    return np.asarray(slope.clip(0, 1) * (1 - by_luck).clip(0))


def _start(weights: Weights, learning_rate: float) -> "Optimiser":
    try:
        from edutree.neural.steps import Optimiser
    except ModuleNotFoundError as error:
        raise InputError(
            f"Training MFNN needs edutree's extra 'neural', and {error.name} is not installed. "
            "Install it with: pip install jax optax"
        ) from error
    return Optimiser(weights, learning_rate)


def _loss(weights: Weights, rows: Rows) -> Floats:
    squared = (forward_in_blocks(weights, rows.inputs) - rows.targets) ** 2
    return np.asarray(np.average(squared, axis=0, weights=rows.weights))


def _refuse_divergence(loss: Floats, weights: Weights, epoch: int, learning_rate: float) -> None:
    # The last step comes after the last loss, so the weights are checked too. NaN fails both.
    if not (loss.mean() < _DIVERGED and all(abs(w).max() < _DIVERGED for w in weights.values())):
        raise InputError(
            f"Training diverged in epoch {epoch} with learning_rate={learning_rate:g}; "
            "lower it (the default is 0.001)."
        )
