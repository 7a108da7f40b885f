"""Shapley values of any function, from sampled permutations (Štrumbelj and Kononenko, 2014)."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edutree.runtime import RandomState, check_whole, draw_seed

Predict: TypeAlias = Callable[[NDArray[Any]], NDArray[Any]]
Players: TypeAlias = Sequence[Sequence[int] | NDArray[np.intp]]

# Bounds the memory: about 32 MB for a batch of float64.
_CELLS_AT_ONCE = 2**22


class ShapleyValues(NamedTuple):
    """`values` are rows by players, and `base_values` rows; both then by outputs, if several."""

    values: NDArray[np.float64]
    base_values: NDArray[np.float64]


def shapley_values(
    predict: Predict,
    rows: NDArray[Any],
    background: NDArray[Any],
    *,
    players: Players | None = None,
    n_permutations: int = 2,
    random_state: RandomState = 0,
) -> ShapleyValues:
    """What each player adds to `predict(rows)`, beyond the mean prediction for the background.

    A background row is turned into the row one player at a time, in a random order and in its
    reverse, and each player gets the mean change that it makes. So a row's values and its base
    value always add up to its prediction. They are exact where players interact at most in pairs.
    All rows meet the same orders, so a row's values do not depend on the others.

    Parameters
    ----------
    predict
        From a matrix like `rows` to one output or several for each row.
    rows
        A matrix of floats, with NaN for a missing value.
    background
        A matrix with the same columns, or such a matrix for each of the `rows`.
    players
        The columns of each player. By default each column is one. A column that is in none keeps
        the row's own value throughout.
    n_permutations
        Rounded up so that every background row gets the same even number.
    """
    n_permutations = check_whole("n_permutations", n_permutations, 1)
    if players is None:
        players = [[column] for column in range(rows.shape[1])]
    n_background = background.shape[-2]
    background = np.broadcast_to(background, (len(rows), n_background, rows.shape[1]))
    n_pairs = n_background * math.ceil(n_permutations / (2 * n_background))
    orders = _Orders.draw(players, rows.shape[1], n_pairs, draw_seed(random_state))
    predictions = np.asarray(predict(rows), dtype=np.float64)
    ends = predictions.reshape(len(rows), -1)

    def predict_matrix(matrix: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(predict(matrix), dtype=np.float64).reshape(len(matrix), -1)

    values = np.zeros((len(rows), len(players), ends.shape[1]))
    base_values = np.zeros(ends.shape)
    step = max(1, _CELLS_AT_ONCE // (8 * n_pairs * max(rows.shape[1], len(players))))
    for first in range(0, len(rows), step):
        part = slice(first, first + step)
        values[part], base_values[part] = _walk(
            predict_matrix, rows[part], ends[part], background[part], orders
        )
    outputs = predictions.shape[1:]
    return ShapleyValues(
        values.reshape(len(rows), len(players), *outputs), base_values.reshape(predictions.shape)
    )


class _Orders(NamedTuple):
    """Permutations of the players, each followed by its reverse."""

    players: NDArray[np.intp]
    """For each permutation and step, the player."""
    steps: NDArray[np.int32]
    """For each permutation and column, the step at which it changes."""
    owners: NDArray[np.intp]
    """For each column, its player or -1."""

    @classmethod
    def draw(cls, players: Players, n_columns: int, n_pairs: int, seed: int) -> "_Orders":
        owners = np.full(n_columns, -1)
        for player, columns in enumerate(players):
            owners[np.asarray(columns, dtype=np.intp)] = player
        forward = np.random.default_rng(seed).random((n_pairs, len(players))).argsort(axis=1)
        orders = np.stack([forward, forward[:, ::-1]], axis=1).reshape(2 * n_pairs, len(players))
        steps = np.pad(orders.argsort(axis=1), [(0, 0), (0, 1)])
        return cls(orders, steps[:, owners].astype(np.int32), owners)


def _walk(
    predict: Predict,
    rows: NDArray[Any],
    ends: NDArray[np.float64],
    background: NDArray[Any],
    orders: _Orders,
) -> ShapleyValues:
    """Walk from the background to each of these rows, whose predictions are `ends`."""
    (n_rows, n_background, width), (n_orders, n_players) = background.shape, orders.players.shape
    starts = np.where(orders.owners < 0, rows[:, None], background).astype(rows.dtype)
    if (orders.owners >= 0).all() and background.strides[0] == 0:  # All rows share their starts.
        at_start = np.broadcast_to(predict(starts[0]), (n_rows, n_background, ends.shape[1]))
    else:
        at_start = predict(starts.reshape(-1, width)).reshape(n_rows, n_background, -1)

    # A step that changes no value needs no prediction, and nor does the one that reaches the row.
    differs = (starts != rows[:, None]) & ~(np.isnan(starts) & np.isnan(rows[:, None]))
    changes = np.zeros((n_rows, n_background, n_players), dtype=bool)
    row, start, column = np.nonzero(differs)
    changes[row, start, orders.owners[column]] = True
    start_of = np.arange(n_orders) // 2 % n_background
    row, order, step = np.nonzero(changes[:, start_of[:, None], orders.players])
    walk = row * n_orders + order
    is_first, is_last = np.diff(walk, prepend=-1) != 0, np.diff(walk, append=-1) != 0

    after = ends[row]
    between = np.flatnonzero(~is_last)
    batch = max(1, _CELLS_AT_ONCE // width)
    for first in range(0, len(between), batch):
        some = between[first : first + batch]
        changed = orders.steps[order[some]] <= step[some, None].astype(np.int32)
        after[some] = predict(
            np.where(changed, rows[row[some]], starts[row[some], start_of[order[some]]])
        )
    before = np.roll(after, 1, axis=0)
    before[is_first] = at_start[row[is_first], start_of[order[is_first]]]

    cells = row * n_players + orders.players[order, step]
    totals = [np.bincount(cells, gains, n_rows * n_players) for gains in (after - before).T]
    values = np.stack(totals, axis=1).reshape(n_rows, n_players, ends.shape[1]) / n_orders
    return ShapleyValues(values, at_start.mean(axis=1))
