"""Held-out predictions boiled down to curves, in which no point stands for a small group."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.evaluation.lists import mean_over_ties
from edutree.evaluation.metrics import recall_at
from edutree.prediction.summaries import Floats


def roc(happened: NDArray[np.bool_], chance: Floats) -> pd.DataFrame:
    """The share of real cases `caught` at each rate of `false_alarms`."""
    # The curve bends most at low rates, so the points are closest there.
    rates = np.linspace(0, 1, 41) ** 2
    caught = recall_at(rates, happened, chance)
    return pd.DataFrame({"false_alarms": [0, *rates], "caught": [0, *caught]})


def calibration(
    real: NDArray[Any], predicted: Floats, n_bins: int, n_students: int
) -> pd.DataFrame:
    """Students in equal bins by prediction: the mean `predicted` and `real`, and its `spread`."""
    n_bins = max(1, min(n_bins, n_students // (2 * SMALLEST_GROUP)))
    offsets = real - real.mean()
    each = [predicted, mean_over_ties(offsets, predicted), mean_over_ties(offsets**2, predicted)]
    bins = np.array_split(np.array(each)[:, np.argsort(predicted)], n_bins, axis=1)
    means, offsets, squares = np.transpose([rows.mean(axis=1) for rows in bins])
    spread = np.sqrt((squares - offsets**2).clip(0))
    return pd.DataFrame({"predicted": means, "real": offsets + real.mean(), "spread": spread})
