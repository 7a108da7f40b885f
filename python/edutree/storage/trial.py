"""Using a model once as it is loaded, to find parts that are each sound but do not fit together."""

import copy
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd


def try_out(estimator: Any) -> None:
    """Predict for rows of missing values, which no sound estimator refuses."""
    estimator = copy.copy(estimator)
    estimator.n_jobs = 1
    rows = missing_rows(getattr(estimator, "feature_names_in_", range(estimator.n_features_in_)))
    for method in ("predict", "predict_proba", "predict_real_proba", "transform"):
        if hasattr(estimator, method):
            with suppress(ImportError):  # `set_output` may ask for a library that is not here.
                outputs = getattr(estimator, method)(rows)
                if method.endswith("proba") and outputs.shape[1] != len(estimator.classes_):
                    raise ValueError("its probabilities are not those of its classes")


def missing_rows(columns: Any) -> pd.DataFrame:
    """Two rows without any value."""
    return pd.DataFrame(np.nan, index=range(2), columns=columns)
