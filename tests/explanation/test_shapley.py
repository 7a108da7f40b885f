from itertools import permutations

import numpy as np
import pytest

from edutree.explanation import shapley, shapley_values, synthetic_background

RANDOM = np.random.default_rng(0)
ROWS, BACKGROUND = RANDOM.integers(3, size=(7, 4)) * 1.0, RANDOM.integers(3, size=(3, 4)) * 1.0


def in_pairs(x):
    return x[:, 0] * x[:, 1] + np.sin(x[:, 2]) * x[:, 0] + x[:, 3]


def tangled(x):
    return np.column_stack([x.prod(axis=1), np.tanh(x.sum(axis=1) - 4)])


def by_definition(predict, row, background, players):
    orders = list(permutations(range(len(players))))
    values = np.zeros((len(players), *predict(background).shape[1:]))
    for order in orders:
        mixed = background.copy()
        for player in order:
            before = predict(mixed).mean(axis=0)
            mixed[:, players[player]] = row[players[player]]
            values[player] += predict(mixed).mean(axis=0) - before
    return values / len(orders)


@pytest.mark.parametrize("players", [[[0], [1], [2], [3]], [[0, 3], [], [2], [1]]])
@pytest.mark.parametrize(
    ("predict", "n_permutations", "tolerance"), [(in_pairs, 2, 1e-12), (tangled, 6000, 0.1)]
)
def test_values_are_those_of_the_definition(players, predict, n_permutations, tolerance):
    found = shapley_values(
        predict, ROWS, BACKGROUND, players=players, n_permutations=n_permutations
    )
    expected = [by_definition(predict, row, BACKGROUND, players) for row in ROWS]
    np.testing.assert_allclose(found.values, expected, atol=tolerance)
    np.testing.assert_allclose(found.base_values + found.values.sum(1), predict(ROWS), atol=1e-9)


def test_each_row_may_have_its_own_background_and_keep_some_columns():
    background = RANDOM.normal(size=(7, 2, 4))
    found = shapley_values(in_pairs, ROWS, background, players=[[0], [2]])
    for row, own, values, base in zip(ROWS, background, *found, strict=True):
        own[:, [1, 3]] = row[[1, 3]]
        np.testing.assert_allclose(values, by_definition(in_pairs, row, own, [[0], [2]]), atol=1e-9)
        assert base == pytest.approx(in_pairs(own).mean())


def test_a_row_gets_the_same_values_alone_and_in_any_batches(monkeypatch):
    together = shapley_values(tangled, ROWS, BACKGROUND).values
    np.testing.assert_allclose(shapley_values(tangled, ROWS[5:6], BACKGROUND).values, together[5:6])
    monkeypatch.setattr(shapley, "_CELLS_AT_ONCE", 9)
    np.testing.assert_allclose(shapley_values(tangled, ROWS, BACKGROUND).values, together)


@pytest.mark.parametrize(("last", "value"), [(0.0, 0), (5.0, 5)])
def test_equal_and_missing_values_cost_no_prediction(last, value):
    sizes = []

    def predict(x):
        sizes.append(len(x))
        return np.nansum(x, axis=1)

    found = shapley_values(predict, np.array([[1, np.nan, last]]), np.array([[1, np.nan, 0]]))
    assert found.values.tolist() == [[0, 0, value]]
    assert sizes == [1, 1]


class TestSyntheticBackground:
    def test_it_keeps_quantiles_shares_and_correlation_but_no_row(self):
        level = RANDOM.normal(size=(3000, 1))
        marks = level + RANDOM.normal(size=(3000, 3)) / 3
        marks[:750, 2] = np.nan
        school = np.eye(3)[RANDOM.choice(3, 3000, p=[0.5, 0.25, 0.25])]
        matrix = np.hstack([marks, school])
        background = synthetic_background(matrix, np.array([0, 1, 2, 3, 3, 3]))
        assert np.isnan(background[:, 2]).sum() == 4
        assert background[:, 3:].sum(axis=0).tolist() == [8, 4, 4]
        assert (background[:, 3:].sum(axis=1) == 1).all()
        assert abs(background[:, 0].mean()) < 0.1 and abs(background[:, 0].std() - 1) < 0.15
        assert np.corrcoef(background[:, :2].T)[0, 1] > 0.75
        assert not (background[:, None, :2] == matrix[:, :2]).all(axis=2).any()

    @pytest.mark.parametrize(("n_rows", "expected"), [(1, 1), (19, 1), (45, 4), (500, 16)])
    def test_each_row_stands_for_ten(self, n_rows, expected):
        assert len(synthetic_background(RANDOM.random((n_rows, 2)), np.arange(2))) == expected
