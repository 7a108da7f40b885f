"""Bad input is refused before JAX is even imported."""

import sys

import numpy as np
import pandas as pd
import pytest

from edutree import InputError, MFNNRegressor

TABLE = pd.DataFrame(
    {
        "m1": [50, 60, 70],
        "e1": [1, 2, 3],
        "m2": [5, 6, 7],
        "grade": ["70", "absent", None],
        "day": pd.date_range("2024-01-01", periods=3),
        "huge": [1, np.inf, 2],
        "blank": np.nan,
    }
)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"history": None}, "names no exams"),
        ({"history": "m1"}, "names no exams"),
        ({"history": [["m1"], ["m22"]]}, "no score column 'm22'. The closest is 'm2'"),
        ({"history": [["m1", "e1"], ["m2"]]}, r"Exam 2 has the score columns \['m2'\]"),
        ({"history": ["m1", "grade"]}, "'grade' is not numeric: it holds 'absent'"),
        ({"history": ["m1", "day"]}, "'day' is not numeric"),
        ({"history": ["m1", "huge"]}, "'huge' holds infinity"),
        ({"history": ["m1", "m1"]}, "'m1' is in the history twice"),
        ({"history": ["blank"]}, "all empty"),
        ({"static": ["school"]}, "no background column 'school'"),
        ({"static": ["m1"]}, "'m1' is in both"),
        ({"static": ["huge"]}, "'huge' holds infinity"),
        ({"network": "gru"}, "network='gru'"),
        ({"network": "mlp", "attention": True}, "network='mlp' has none"),
        ({"batch_size": 0}, "batch_size=0"),
        ({"learning_rate": float("nan")}, "learning_rate=nan"),
        ({"validation_fraction": 1}, "validation_fraction=1"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        MFNNRegressor(**{"history": ["m1", "m2"], "static": []} | settings).fit(TABLE, [1, 2, 3])
    assert "jax" not in sys.modules, "a test that trains MFNN lacks @pytest.mark.jax"


@pytest.mark.parametrize("y", [[1, np.nan, 3], list("ABC"), [1, 2], np.ones((3, 0))])
def test_bad_outcomes(y):
    with pytest.raises(InputError, match=r"\by\b"):
        MFNNRegressor(["m1"], []).fit(TABLE, y)
