import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def table():
    """Three hundred students, of whom a third fail."""
    rng = np.random.default_rng(0)
    mark = rng.normal(60, 12, 300).round(1)
    passed = mark + rng.normal(0, 10, 300) > 55
    hours = rng.gamma(3, 3, 300).round(2)
    return pd.DataFrame({"mark": mark, "hours": hours, "result": np.where(passed, "pass", "fail")})


@pytest.fixture
def found():
    """The columns that a table's findings of one kind are about."""
    return lambda data, kind: [n for f in data.findings if f.kind == kind for n in f.columns]
