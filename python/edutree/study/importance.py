"""How much each column helps on held-out students: the error that shuffling it adds.

A model's own importances also credit the noise that it has fitted; these do not.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.encoding import CELLS_AT_ONCE
from edutree.evaluation.predictions import Predictions
from edutree.evaluation.target import Target
from edutree.prediction.reasons import MOST_COLUMNS
from edutree.prediction.summaries import ColumnSummary

# Standard errors by which the added error must exceed zero, and the least share that is worth it.
_BEYOND_CHANCE, _LEAST_SHARE = 2.5, 0.01


def added_errors(
    estimator: Any, X: pd.DataFrame, truth: NDArray[Any], target: Target
) -> pd.DataFrame:
    """Rows by columns: the squared error added when a row takes the next row's value.

    The rows must be in random order. Of a wide table, only the model's favourite columns are tried.
    """
    favour = getattr(estimator, "feature_importances_", None)
    names = X.columns if favour is None else X.columns[np.argsort(-favour)[:MOST_COLUMNS]]
    usual = squared_errors(Predictions.of(estimator, X, target), truth)
    step, added = max(1, CELLS_AT_ONCE // X.size), []
    for start in range(0, len(names), step):
        batch = names[start : start + step]
        predictions = Predictions.of(estimator, _shuffled_copies(X, batch), target)
        errors = squared_errors(predictions, np.tile(truth, len(batch)))
        added.append(errors.reshape(len(batch), -1) - usual)
    return pd.DataFrame(np.vstack(added).T, columns=names)


def with_importances(
    summaries: Sequence[ColumnSummary], parts: Sequence[pd.DataFrame]
) -> tuple[ColumnSummary, ...]:
    """The summaries, each with its share of the errors that `added_errors` found."""
    added = pd.concat(parts).reindex(columns=[summary.name for summary in summaries]).fillna(0.0)
    means = added.mean().clip(lower=0)
    shares = means / (means.sum() or 1)
    proven = (means > _BEYOND_CHANCE * added.sem()) & (shares >= _LEAST_SHARE)
    return tuple(
        replace(summary, importance=float(share), proven=bool(sure))
        for summary, share, sure in zip(summaries, shares, proven, strict=True)
    )


def _shuffled_copies(X: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """A copy of the rows for each of `names`, with that column moved along by one."""
    rows = np.tile(np.arange(len(X)), len(names))
    copies = X.take(rows).reset_index(drop=True)
    own = np.repeat(np.arange(len(names)), len(X))
    moved = {name: X[name].array.take((rows + (own == n)) % len(X)) for n, name in enumerate(names)}
    return pd.concat([copies.drop(columns=names), pd.DataFrame(moved)], axis=1)[X.columns]


def squared_errors(predictions: Predictions, truth: NDArray[Any]) -> NDArray[np.float64]:
    """For each row; of the probabilities (the Brier score), if there are any."""
    if not predictions.probabilities.size:
        return np.asarray((predictions.predicted - truth) ** 2)
    chances = predictions.probabilities
    return np.asarray((chances**2).sum(axis=1) - 2 * chances[np.arange(len(truth)), truth] + 1)
