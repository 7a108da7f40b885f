"""The network's weights and forward pass.

The pass is written once for any array library. JAX differentiates it in training; NumPy runs it
afterwards, so a fitted model predicts without JAX and without compiling.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = dict[str, Array]
State: TypeAlias = tuple[Array, Array]

NETWORKS = ("lstm", "bilstm", "rnn", "mlp")
EMBEDDING_SIZE = 8
_ATTENTION_SIZE = 32
# Few enough for the gates to stay in the cache.
_ROWS_AT_ONCE = 128
# In standard deviations.
_FARTHEST = 10


class Inputs(NamedTuple):
    """What the network sees of each student."""

    exams: Array
    """Students by exams by features."""
    sat: Array
    """Students by exams: whether the student has any score in that exam."""
    codes: Array
    """Students by categorical columns: rows of the embedding table."""
    numbers: Array
    """Students by numeric background features."""

    def take(self, rows: NDArray[np.intp] | slice) -> "Inputs":
        return Inputs(*(part[rows] for part in self))

    def in_single_precision(self) -> "Inputs":
        """For the network. A slip of the keyboard must not overflow it, so outliers are capped."""
        exams, numbers = (
            part.clip(-_FARTHEST, _FARTHEST).astype(np.float32)
            for part in (self.exams, self.numbers)
        )
        return self._replace(exams=exams, numbers=numbers)


def python_scan(step: Callable[..., Any], state: State, exams: tuple[Array, ...]) -> Any:
    outputs = []
    for exam in zip(*exams, strict=True):
        state, output = step(state, exam)
        outputs.append(output)
    return state, outputs


@dataclass(frozen=True)
class Backend:
    """An array library, and its way to loop over the exams."""

    xp: Any = np
    scan: Callable[..., Any] = python_scan


def initial_weights(
    inputs: Inputs,
    generator: np.random.Generator,
    *,
    network: str,
    attention: bool,
    short_term_size: int,
    long_term_size: int,
    fusion_size: int,
    n_codes: int,
    n_targets: int,
) -> Weights:
    """Glorot-uniform weights. Which of them exist tells the forward pass what network this is."""
    weights: Weights = {}

    def matrix(n_in: int, n_out: int) -> Array:
        return generator.uniform(-1, 1, (n_in, n_out)) * np.sqrt(6 / (n_in + n_out))

    def dense(name: str, n_in: int, n_out: int) -> int:
        weights[name], weights[f"{name}_bias"] = matrix(n_in, n_out), np.zeros(n_out)
        return n_out

    _, n_exams, n_features = inputs.exams.shape
    if network == "mlp":
        width = dense("flat", n_exams * n_features, short_term_size)
    else:
        directions = ("forward", "backward") if network == "bilstm" else ("forward",)
        n_gates = 1 if network == "rnn" else 4
        for name in directions:
            dense(name, n_features, n_gates * short_term_size)
            weights[f"{name}_state"] = matrix(short_term_size, n_gates * short_term_size)
            # The LSTM's forget gate starts open.
            weights[f"{name}_bias"][short_term_size : 2 * short_term_size] = 1
        width = len(directions) * short_term_size
    if attention:
        weights["query"] = np.zeros(dense("attention", width, _ATTENTION_SIZE))
    if inputs.codes.shape[1]:
        # Rounded up, so that folds whose categories differ a little share one compiled program.
        n_rows = max(256, 1 << (n_codes - 1).bit_length())
        weights["embedding"] = generator.uniform(-0.05, 0.05, (n_rows, EMBEDDING_SIZE))
    if n_background := inputs.codes.shape[1] * EMBEDDING_SIZE + inputs.numbers.shape[1]:
        width += dense("background", n_background, long_term_size)
    if fusion_size:
        width = dense("fusion", width, fusion_size)
    dense("output", width, n_targets)
    return {name: array.astype(np.float32) for name, array in weights.items()}


def forward(weights: Weights, inputs: Inputs, backend: Backend) -> Array:
    """The output, students by targets."""
    xp = backend.xp
    joined = short_term(weights, inputs, backend)[0]
    if "background" in weights:
        background = inputs.numbers
        if "embedding" in weights:
            embedded = weights["embedding"][inputs.codes].reshape(len(background), -1)
            background = xp.concatenate([embedded, background], axis=1)
        long_term = xp.maximum(_dense(weights, "background", background), 0)
        joined = xp.concatenate([joined, long_term], axis=1)
    if "fusion" in weights:
        joined = xp.maximum(_dense(weights, "fusion", joined), 0)
    return _dense(weights, "output", joined)


def forward_in_blocks(weights: Weights, inputs: Inputs) -> Floats:
    """`forward` in NumPy. Every block is filled to one size, so that rounding is always alike."""
    n_rows, single = len(inputs.exams), inputs.in_single_precision()
    blocks = np.resize(np.arange(n_rows), (-(-n_rows // _ROWS_AT_ONCE), _ROWS_AT_ONCE))
    outputs = [forward(weights, single.take(rows), Backend()) for rows in blocks]
    return np.vstack(outputs, dtype=np.float64)[:n_rows]


def short_term(weights: Weights, inputs: Inputs, backend: Backend) -> tuple[Array, Array | None]:
    """The summary of each student's exams and, under attention, each exam's share in it."""
    xp = backend.xp
    if "flat" in weights:
        flat = inputs.exams.reshape(len(inputs.exams), -1)
        return xp.maximum(_dense(weights, "flat", flat), 0), None
    exams, sat = inputs.exams.swapaxes(0, 1), inputs.sat.T[:, :, None]
    summary, states = _read(weights, "forward", exams, sat, backend)
    if "backward" in weights:
        earliest, reversed_states = _read(weights, "backward", exams[::-1], sat[::-1], backend)
        summary = xp.concatenate([summary, earliest], axis=1)
        states = xp.concatenate([states, reversed_states[::-1]], axis=2)
    if "attention" not in weights:
        return summary, None
    scores = xp.tanh(_dense(weights, "attention", states)) @ weights["query"]
    scores = xp.where(inputs.sat.T, scores, -1e9)
    shares = xp.exp(scores - scores.max(axis=0))
    shares = inputs.sat.T * shares / shares.sum(axis=0)
    return (shares[:, :, None] * states).sum(axis=0), shares.T


def _read(
    weights: Weights, name: str, exams: Array, sat: Array, backend: Backend
) -> tuple[Array, Array]:
    """The last state and every state. An exam that was not sat leaves the state as it was."""
    xp, recurrent = backend.xp, weights[f"{name}_state"]
    size, width = recurrent.shape

    def sigmoid(values: Array) -> Array:
        return 0.5 * xp.tanh(0.5 * values) + 0.5

    def advance(state: State, gates: Array, was_sat: Array) -> State:
        hidden, memory = state
        if width == size:
            return xp.where(was_sat, xp.tanh(gates), hidden), memory
        write, keep, show, content = xp.split(gates, 4, axis=1)
        updated = sigmoid(keep) * memory + sigmoid(write) * xp.tanh(content)
        shown = sigmoid(show) * xp.tanh(updated)
        return xp.where(was_sat, shown, hidden), xp.where(was_sat, updated, memory)

    def step(state: State, exam: tuple[Array, Array]) -> tuple[State, Array]:
        gates = _dense(weights, name, exam[0]) + state[0] @ recurrent
        state = advance(state, gates, exam[1])
        return state, state[0]

    # The first state is zero, so the first exam needs no product with it: a third of the work.
    zeros = xp.zeros((exams.shape[1], size), exams.dtype)
    first = advance((zeros, zeros), _dense(weights, name, exams[0]), sat[0])
    last, later = backend.scan(step, first, (exams[1:], sat[1:]))
    return last[0], xp.stack([first[0], *later])


def _dense(weights: Weights, name: str, values: Array) -> Array:
    return values @ weights[name] + weights[f"{name}_bias"]
