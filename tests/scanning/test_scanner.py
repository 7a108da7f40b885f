import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.exceptions import DataConversionWarning

from edutree import InputError, MultiGrainedScanner, RandomForestClassifier


def bumps(rows, width=60):
    """Series with a bump anywhere: one wide or two narrow, which no single column can tell."""
    random = np.random.default_rng(0)
    X, y = random.normal(0, 0.2, (rows, width)), np.arange(rows) % 2
    for row, start in enumerate(random.integers(width - 5, size=rows)):
        X[row, start : start + 5] += [[1, 0, 0, 0, 1], [0, 0, 1, 1, 0]][y[row]]
    return X, y


def test_scanning_finds_a_shape_wherever_it_is():
    X, y = bumps(400)
    scanner, forest = MultiGrainedScanner(random_state=0), RandomForestClassifier(random_state=0)
    raw = forest.fit(X[:200], y[:200]).score(X[200:], y[200:])
    forest.fit(scanner.fit_transform(X[:200], y[:200]), y[:200])
    assert forest.score(scanner.transform(X[200:]), y[200:]) > max(raw + 0.2, 0.85)
    assert scanner.transform(X).shape[1] <= 100


def test_pooling_averages_neighbouring_positions():
    X, y = bumps(50, 12)
    apart, pooled = (MultiGrainedScanner(4, 2, pool, random_state=0).fit(X, y) for pool in (1, 2))
    vectors = apart.transform(X).reshape(50, 2, 5, 2)
    expected = [vectors[:, :, start : start + 2].mean(axis=2) for start in (0, 2, 4)]
    assert_allclose(pooled.transform(X), np.stack(expected, axis=2).reshape(50, -1), atol=1e-6)


def test_a_square_window_sees_only_its_own_cells():
    X, y = load_digits(return_X_y=True)
    scanner = MultiGrainedScanner([4], 4, shape=(8, 8), n_estimators=5, random_state=0)
    before = scanner.fit(X[:300], y[:300]).transform(X[:20])
    changed = X[:20].reshape(-1, 8, 8).copy()
    changed[:, :4, 4:] = 16 - changed[:, :4, 4:]
    moved = (scanner.transform(changed.reshape(20, -1)) != before).reshape(20, 2, 4, 10)
    assert moved.any(axis=(0, 3)).tolist() == [[False, True, False, False]] * 2
    assert scanner.get_feature_names_out()[11] == "window4x4_random_1_1"


def test_numbers_are_scanned_in_their_own_units():
    X = np.random.default_rng(0).normal(size=(300, 1)) + np.zeros(6)
    y = 500 + 10 * X[:, 0]
    vectors = MultiGrainedScanner(3, random_state=0).fit_transform(X, y)
    assert vectors.shape == (300, 8)
    assert np.abs(vectors - y[:, None]).mean() < 1


def test_out_of_bag_vectors_do_not_leak_the_label():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(1000, 1)) + np.zeros(8), random.integers(2, size=1000)
    scanner = MultiGrainedScanner(3, min_samples_split=2, random_state=0)
    unseen = scanner.fit_transform(X, y)[:, 1::2].mean(axis=1) > 0.5
    assert (unseen == y).mean() == pytest.approx(0.5, abs=0.06)


def test_the_columns_of_a_mixed_table_are_scaled_first():
    X, y = bumps(100, 8)
    X = np.round(X * 16)
    scanner = MultiGrainedScanner(3, random_state=0)
    vectors = [scanner.fit_transform(X * base ** np.arange(8), y) for base in (4, 16)]
    assert_array_equal(*vectors)


def test_frames_give_the_same_as_arrays():
    X, y = bumps(40, 6)
    scanner = MultiGrainedScanner(3, random_state=0)
    with pytest.warns(DataConversionWarning):
        from_frames = scanner.fit_transform(
            pd.DataFrame(X, columns=list("abcdef")), pd.DataFrame(y)
        )
    assert_array_equal(from_frames, scanner.fit_transform(X, y))


def test_very_narrow_input_is_not_scanned():
    X, y = bumps(40, 6)
    assert_allclose(MultiGrainedScanner().fit_transform(X, y), X, rtol=1e-6)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"windows": 13}, "13 does not fit rows of 12"),
        ({"shape": (5, 5)}, "25 cells.*12 features"),
        ({"shape": (3, 4), "windows": 4}, r"4 does not fit rows of shape \(3, 4\)"),
        ({"windows": 3, "stride": 0}, "stride=0"),
        ({"windows": "all"}, "windows='all'"),
    ],
)
def test_windows_that_do_not_fit_are_refused_with_the_numbers(parameters, message):
    with pytest.raises(InputError, match=message):
        MultiGrainedScanner(**parameters).fit(*bumps(20, 12))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_windows_are_never_copied():
    script = """
import numpy as np
from edutree import MultiGrainedScanner
X = np.random.default_rng(0).random((2000, 1000))
MultiGrainedScanner(250, n_estimators=2, max_depth=3, n_jobs=2).fit_transform(X, X[:, 0] > 0.5)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 500_000
