"""Using a model once as it is loaded, to find parts that are each sound but do not fit together."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from edutree.errors import InputError


def try_out(model: Any) -> None:
    """Predict for made-up rows. A model that lacks a part, or has a misshapen one, raises."""
    from sklearn.exceptions import NotFittedError

    estimator = getattr(model, "estimator", model)
    rows = _made_up_rows(estimator)
    for method in ("predict", "predict_real_proba", "transform"):
        if hasattr(estimator, method):
            # A sound model may be unfitted, refuse these rows, or be set to give polars frames.
            with suppress(InputError, NotFittedError, ImportError):
                getattr(estimator, method)(rows)
    if estimator is not model:
        with suppress(InputError):
            model.predict(rows, keep=model.predictors)


def _made_up_rows(estimator: Any) -> pd.DataFrame:
    """A row of values and a row of gaps."""
    from edutree.encoding import Schema

    parts = list(vars(estimator).values())
    parts += [inner for part in parts for inner in getattr(part, "__dict__", {}).values()]
    schema = next((part for part in parts if isinstance(part, Schema)), None)
    if schema is None:
        return pd.DataFrame(np.zeros((1, 1)))
    usual = {"number": 1.0, "boolean": True, "date": pd.Timestamp(0), "category": None}
    cells = [next(iter(column.categories), usual[column.kind]) for column in schema.columns]
    return pd.DataFrame([cells, [None] * len(cells)], columns=schema.names)
