"""Adam steps, compiled by JAX. This is the only module that imports it."""

import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.neural.network import Array, Backend, Inputs, State, Weights, forward, python_scan

# The compiled program takes this many batches, whatever the size of the table. So it serves every
# fold of a cross-validation, and Ctrl-C is heard between two calls.
BATCHES_AT_ONCE = 16
# Longer histories get a compiled loop: slower to run, but quicker to compile.
_MOST_UNROLLED = 5
_ADAM = optax.scale_by_adam()
_PROCESS = os.getpid()


class Optimiser:
    """Weights under training, with Adam's state."""

    def __init__(self, weights: Weights, learning_rate: float) -> None:
        if os.getpid() != _PROCESS:
            raise InputError(
                "MFNN cannot train in a process forked after an earlier fit, because JAX would "
                "hang. Start workers with multiprocessing.get_context('spawn'), or use joblib."
            )
        self._learning_rate = np.float32(learning_rate)
        # Made with NumPy, since JAX would compile a program for each array of zeros.
        zeros = {name: np.zeros_like(array) for name, array in weights.items()}
        adam = optax.ScaleByAdamState(count=np.int32(0), mu=zeros, nu=zeros)
        self._state = jax.device_put((weights, adam))

    def run_epoch(
        self, inputs: Inputs, targets: Array, row_weights: Array, batches: NDArray[np.intp]
    ) -> tuple[Weights, Weights, NDArray[np.float64]]:
        """Take a step on each row of `batches`, in which -1 is padding.

        Returns the last weights, their average over the epoch, and each target's weighted sum of
        squared errors.
        """
        total = {name: np.zeros(array.shape) for name, array in self._state[0].items()}
        errors = np.zeros(targets.shape[1])
        for start in range(0, len(batches), BATCHES_AT_ONCE):
            chunk = batches[start : start + BATCHES_AT_ONCE]
            rows = np.resize(chunk, (BATCHES_AT_ONCE, batches.shape[1]))
            data = inputs.take(rows), targets[rows], row_weights[rows] * (rows >= 0)
            self._state, squared = _steps(self._state, data, len(chunk), self._learning_rate)
            errors += np.asarray(squared)
            last = {name: np.array(array) for name, array in self._state[0].items()}
            for name, array in last.items():
                total[name] += len(chunk) * array
        average = {name: (array / len(batches)).astype(np.float32) for name, array in total.items()}
        return last, average, errors


def _scan(step: Callable[..., Any], state: State, exams: tuple[Array, ...]) -> Any:
    loop = python_scan if len(exams[0]) < _MOST_UNROLLED else jax.lax.scan
    return loop(step, state, exams)


def _loss(weights: Weights, inputs: Inputs, targets: Array, row_weights: Array) -> Any:
    squared = row_weights @ (forward(weights, inputs, Backend(jnp, _scan)) - targets) ** 2
    return squared.mean() / len(targets), squared


@jax.jit
def _steps(state: Any, data: Any, n_batches: Array, learning_rate: Array) -> Any:
    def step(number: Array, carried: Any) -> Any:
        (weights, adam), errors = carried
        batch = jax.tree.map(lambda part: part[number], data)
        gradient, squared = jax.grad(_loss, has_aux=True)(weights, *batch)
        direction, adam = _ADAM.update(gradient, adam)
        weights = jax.tree.map(lambda old, way: old - learning_rate * way, weights, direction)
        return (weights, adam), errors + squared

    return jax.lax.fori_loop(0, n_batches, step, (state, jnp.zeros_like(data[1][0, 0])))
