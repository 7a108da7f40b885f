"""How much each of the user's columns matters to a fitted cascade."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from edutree.cascade.stack import Stack
from edutree.encoding.terms import TermEncoder

if TYPE_CHECKING:
    from edutree.cascade.growth import Stage

# The rows to predict for all columns together, and the least and most for one.
_SHUFFLED_ROWS = 2000
_FEWEST_ROWS, _MOST_ROWS = 3, 200


def column_importances(
    stack: Stack, first: "Stage", matrix: NDArray[np.float32], encoder: TermEncoder, threads: int
) -> NDArray[np.float64]:
    """The first layer's own importances, mixed by its weights, where they are by column.

    Scanned features stand for many columns each, and some members have no importances. Then they
    are how far the cascade's answer moves when a column is shuffled.
    """
    shares = [
        weight * member.importances / member.importances.sum()
        for member, weight in zip(first.members.values(), first.layer.blend.weights, strict=True)
        if member.importances is not None and member.importances.any()
    ]
    if shares and stack.scan is None:
        encoded, effects = np.split(np.sum(shares, axis=0), [len(stack.medians)])
        totals = np.bincount(encoder.without_terms.sources, encoded)
        if places := [column.place for column in encoder.term_columns]:
            totals[places] += effects.reshape(len(places), -1).sum(axis=1)
        return np.asarray(totals / totals.sum(), dtype=np.float64)
    columns = np.unique(encoder.sources)
    count = int(np.clip(_SHUFFLED_ROWS // len(columns), _FEWEST_ROWS, _MOST_ROWS))
    random = np.random.default_rng(0)
    rows, donors = matrix[random.integers(len(matrix), size=(2, count))]
    # The same rows once for each column, which is then the donors', and once as they are.
    swapped = np.append(columns, -1)[:, None, None] == encoder.sources
    shuffled = np.where(swapped, donors, rows).reshape(-1, matrix.shape[1])
    answers = stack.predict(shuffled, threads).reshape(len(columns) + 1, -1)
    moves = ((answers[:-1] - answers[-1]) ** 2).sum(axis=1)
    return np.asarray(moves / (moves.sum() or 1))
