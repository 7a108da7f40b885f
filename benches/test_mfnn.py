"""MFNN's error beside tuned ridge regression."""

import numpy as np
import pandas as pd
import pytest

from benches.histories import histories
from edutree import compare


def errors(name):
    data = histories(name)
    shared = {"splits": [data.split(0.3, seed) for seed in range(5)], "groups": data.students}
    scores = data.X[np.ravel(data.history)]
    found = compare(["mfnn", "ridge"], data.X, data.y, history=data.history, **shared)
    plain = compare({"ridge, scores only": "ridge"}, scores, data.y, **shared)
    return pd.concat([found.summary, plain.summary])["rmse"]


@pytest.mark.parametrize("name", ["student-por", "student-mat", "covenant", "oulad", "synthetic"])
def test_rmse(name, record, fresh_process):
    histories(name)
    rmse = fresh_process(errors, name)
    record("MFNN: RMSE", name, **rmse, ratio=rmse["mfnn"] / rmse.drop("mfnn").min())
