import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from edutree import InputError, primitives, reference


def test_the_published_order():
    # The mean is 5: nearest 4, farthest 14, then farthest from 9, then from 6.
    assert primitives.seed_centroids([[0], [1], [4], [6], [14]], 4).tolist() == [2, 4, 0, 1]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from([st.integers(0, 3), st.floats(-1e6, 1e6, width=32)]).flatmap(
        lambda values: arrays(
            float, array_shapes(min_dims=2, max_dims=2, max_side=14), elements=values
        )
    ),
    st.integers(1, 9),
    st.sampled_from([np.float32, np.float64]),
)
def test_seeding_matches_its_twin_ties_included(X, k, dtype):
    expected = reference.seed_centroids(X.tolist(), k)
    assert primitives.seed_centroids(X.astype(dtype), k).tolist() == expected


@pytest.mark.parametrize("n_jobs", [1, 8])
def test_skipping_rows_by_their_distance_changes_nothing(n_jobs):
    rng = np.random.default_rng(1)
    X = (rng.normal(size=(9_000, 5)) + 4 * rng.integers(3, size=(9_000, 1)))[::-1]
    expected = reference.seed_centroids(X.tolist(), 7)
    assert primitives.seed_centroids(X, 7, n_jobs=n_jobs).tolist() == expected


@pytest.mark.parametrize(
    "X", [[[1, np.nan]], [[np.inf], [0]], [[1e200], [0]], [[]], [1, 2], [["a"]]]
)
def test_bad_tables_are_refused(X):
    with pytest.raises(InputError):
        primitives.seed_centroids(X, 2)


@pytest.mark.parametrize("side", [primitives, reference])
@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, lambda d: pd.DataFrame(d).to_numpy()])
def test_both_sides_take_frames_and_refuse_missing_values(side, form):
    assert list(side.seed_centroids(form({"a": [0, 1, 4, 6, 14], "b": [0.5] * 5}), 3)) == [2, 4, 0]
    with pytest.raises(InputError, match="missing value"):
        side.seed_centroids(form({"a": [0.0, None, 1.0]}), 2)
