import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from edutree.encoding import Scaler

VALUES = np.array([[1, 0.1, -5], [4, 0.1, np.nan], [np.nan, 0.1, 1e6], [2, 0.1, 3]])


@pytest.mark.parametrize(
    ("ours", "theirs"), [(Scaler.standard, StandardScaler), (Scaler.min_max, MinMaxScaler)]
)
def test_it_scales_as_scikit_learn_does_and_back(ours, theirs):
    scaler = ours(VALUES)
    scaled = scaler.transform(VALUES)
    np.testing.assert_allclose(scaled, theirs().fit_transform(VALUES), atol=1e-12)
    np.testing.assert_allclose(scaler.inverse_transform(scaled), VALUES)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learn", [Scaler.standard, Scaler.min_max])
def test_an_empty_column_is_left_as_it_is(learn):
    assert learn(np.full((3, 1), np.nan)).transform(np.array([[7.0]])) == 7
