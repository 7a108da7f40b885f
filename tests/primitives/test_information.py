import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from edutree import InputError, primitives, reference


def test_the_published_counts_gain_0_680_bits():
    counts = [(5, 0, 0, 0), (1, 2, 0, 0), (0, 1, 1, 1), (1, 5, 2, 1)]
    pairs = [(v, c) for v, row in enumerate(counts) for c, n in enumerate(row) for _ in range(n)]
    X, y = [[value] for value, _ in pairs], [label for _, label in pairs]
    assert primitives.information_gain(X, y)[0] == pytest.approx(0.680, abs=5e-4)
    assert reference.information_gain(X, y)[0] == pytest.approx(0.680, abs=5e-4)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.data(), st.sampled_from([3, 1000, 2**63 - 1]), st.sampled_from("CF"))
def test_gain_and_entropy_match_their_twins(data, reach, order):
    values = st.integers(-reach - 1, reach)
    X = data.draw(
        arrays(np.int64, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=values)
    )
    y = data.draw(arrays(np.int64, len(X), elements=values))
    assert primitives.entropy(y) == pytest.approx(reference.entropy(y.tolist()), abs=1e-12)
    expected = reference.information_gain(X.tolist(), y.tolist())
    gains = primitives.information_gain(np.asarray(X, order=order), y)
    np.testing.assert_allclose(gains, expected, atol=1e-12)


def test_a_table_of_many_chunks_gives_the_same_gains_on_any_threads():
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 5, size=(40_000, 7))
    y = (X[:, 3] + rng.integers(2, size=len(X))) % 3
    gains = [primitives.information_gain(X, y, n_jobs=n).tolist() for n in (1, 2, 8)]
    assert gains[0] == gains[1] == gains[2]
    assert gains[0] == pytest.approx(reference.information_gain(X.tolist(), y.tolist()))


@pytest.mark.parametrize(
    "form", [pd.DataFrame, pl.DataFrame, lambda d: list(zip(*d.values(), strict=True))]
)
@pytest.mark.parametrize("side", [primitives, reference])
def test_text_floats_and_missing_values_are_values(form, side):
    table = {
        "a": ["x", "x", None, None],
        "b": [0.5, 1.5, 0.5, 1.5],
        "c": [float("nan"), 2.0, float("nan"), 2.0],
    }
    assert list(side.information_gain(form(table), ["p", "p", "q", "q"])) == [1, 0, 0]


@pytest.mark.parametrize("side", [primitives, reference])
@pytest.mark.parametrize(
    "labels",
    [
        [1, "1"],
        ["a", "a", "a", None, float("nan"), pd.NA],
        np.array([1, 1, np.nan, np.nan]),
        pd.Series([1, 1, None, None], dtype="Int64"),
        pd.Series(["a", "a", None, None], dtype="category"),
        pd.Series(pd.to_datetime(["2024-01-01", "2024-01-01", None, None])),
        pl.Series(["a", "a", None, None]),
        pl.Series([1.0, 1.0, None, float("nan")]),
    ],
)
def test_two_equally_common_labels_have_one_bit(side, labels):
    assert side.entropy(labels) == 1


@pytest.mark.parametrize(("X", "y"), [([[1], [2]], [1]), ([1, 2], [1, 2]), (np.empty((0, 2)), [])])
def test_misshapen_input_is_refused(X, y):
    with pytest.raises(InputError):
        primitives.information_gain(X, y)
