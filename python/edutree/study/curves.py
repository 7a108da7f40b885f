"""Held-out predictions boiled down to curves, in which no point stands for a small group."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.evaluation.metrics import recall_at, share_interval
from edutree.prediction.ranking import list_length
from edutree.prediction.summaries import Floats

_LIST_SHARES = (0.01, 0.02, *(step / 20 for step in range(1, 21)))


def roc(happened: NDArray[np.bool_], chance: Floats) -> pd.DataFrame:
    """The share of real cases `caught` at each rate of `false_alarms`."""
    # The curve bends most at low rates, so the points are closest there.
    rates = np.linspace(0, 1, 41) ** 2
    caught = recall_at(rates, happened, chance)
    return pd.DataFrame({"false_alarms": [0, *rates], "caught": [0, *caught]})


def calibration(real: NDArray[Any], predicted: Floats, n_bins: int) -> pd.DataFrame:
    """Students in equal bins by prediction: the mean `predicted` and `real`, and its `spread`."""
    n_bins = max(1, min(n_bins, len(real) // (2 * SMALLEST_GROUP)))
    bins = np.array_split(np.argsort(predicted, kind="stable"), n_bins)
    rows = [(predicted[rows].mean(), real[rows].mean(), real[rows].std()) for rows in bins]
    return pd.DataFrame(rows, columns=["predicted", "real", "spread"], dtype=float)


def reach(happened: NDArray[np.bool_], urgency: Floats) -> pd.DataFrame:
    """For each length of list, how many of those with the outcome it holds.

    `precision` is that number as a share of the list, and `recall` as a share of all who have it.
    """
    reached = np.cumsum(happened[np.argsort(-urgency, kind="stable")])
    rows = []
    for share in _LIST_SHARES:
        if (length := list_length(share, len(happened))) >= SMALLEST_GROUP:
            found = int(reached[length - 1])
            precision = (found / length, *share_interval(found, length))
            rows.append((share, length, found, found / reached[-1], *precision))
    names = ["share", "students", "reached", "recall", "precision"]
    return pd.DataFrame(rows, columns=[*names, "precision_low", "precision_high"])
