"""`explain` for the estimators that have no exact method."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.errors import InputError
from edutree.explanation.background import (
    BACKGROUND_ROWS,
    FEWEST_ROWS_FOR_EACH,
    columns_by_source,
    synthetic_background,
)
from edutree.explanation.result import Explanation
from edutree.explanation.shapley import Predict, shapley_values
from edutree.runtime import check_whole
from edutree.wording import counted

# Each costs two permutations, so a larger background is summarised. shap has the same limit.
_MOST_GIVEN_ROWS = 100
# A permutation costs a prediction for each column, so narrow tables can afford more of them.
_PREDICTIONS_A_ROW = 512
# A model may widen each row many times over, as scanning does.
_ROWS_AT_ONCE = 8192


def explain_by_sampling(
    estimator: Any,
    X: Any,
    *,
    encode: Callable[[Any], NDArray[Any]],
    sources: NDArray[np.intp],
    predict: Predict,
    background: Any = None,
    n_permutations: int | None = None,
) -> Explanation:
    """Sampled Shapley values against the `background`, or else the estimator's `background_`.

    `encode` makes a matrix of a user's table, `sources` gives the user's column behind each of its
    columns, and `predict` takes such a matrix to `predict_proba`'s or `predict`'s result.
    """
    if n_permutations is None:
        n_permutations = max(2, _PREDICTIONS_A_ROW // len(np.unique(sources)))
    n_permutations = check_whole("n_permutations", n_permutations, 1)
    rows = encode(X)
    if background is not None:
        starts, origin = encode(background), "the given background"
    elif hasattr(estimator, "background_"):
        starts, origin = estimator.background_, "a synthetic summary of the training rows"
    elif len(rows) >= FEWEST_ROWS_FOR_EACH:
        starts, origin = rows, "the rows explained"
    else:
        raise InputError(
            f"This model keeps no summary of its training rows, and {counted(len(rows), 'row')} "
            "cannot stand in for them. Give rows to compare with as `background=`."
        )
    if len(starts) > max(_MOST_GIVEN_ROWS, n_permutations // 2):
        starts = synthetic_background(starts, sources, max(BACKGROUND_ROWS, n_permutations // 2))
        origin = f"a synthetic summary of {origin}"

    def in_batches(matrix: NDArray[Any]) -> NDArray[Any]:
        parts = np.split(matrix, range(_ROWS_AT_ONCE, len(matrix), _ROWS_AT_ONCE))
        return np.concatenate([predict(part) for part in parts])

    players = columns_by_source(sources, estimator.n_features_in_)
    found = shapley_values(in_batches, rows, starts, players=players, n_permutations=n_permutations)
    method = f"Shapley values from sampled permutations, against {origin}"
    return Explanation.of(estimator, X, *found, method=f"{method} ({counted(len(starts), 'row')})")
