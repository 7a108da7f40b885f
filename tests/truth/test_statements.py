"""A quick part of the grid in benches/truth.py."""

import pandas as pd
import pytest

from tests.truth.population import Population
from tests.truth.statements import broken, of_compare, of_fit

N_ROWS = 2_600


def figures(measure, switches, target, model, n_seeds, n_rows=N_ROWS, **options):
    populations = [Population(frozenset(switches.split()), seed) for seed in range(n_seeds)]
    return pd.DataFrame(measure(each, n_rows, target, model, **options) for each in populations)


@pytest.mark.parametrize(
    ("switches", "target", "model"),
    [
        ("coarse sorted missing", "at_risk", "random-forest"),
        ("rare repeated schools", "at_risk", "logistic"),
        ("unequal_noise cohorts schools", "score", "ridge"),
    ],
)
def test_fit(switches, target, model):
    assert broken(figures(of_fit, switches, target, model, 4, reorder=False)) == {}


def test_compare():
    assert broken(figures(of_compare, "coarse sorted repeated", "at_risk", "knn", 2, 1_000)) == {}


@pytest.mark.parametrize("model", ["cascade", "deep-forest"])
def test_cascades_state_their_real_scores(model):
    runs = figures(of_fit, "coarse sorted", "at_risk", model, 1, reorder=model == "cascade")
    # One seed is too few to judge a coverage.
    assert broken(runs.filter(regex="_z$|cautioned")) == {}


def test_a_false_statement_is_caught():
    runs = pd.DataFrame({"auc_z": [3, 3], "covers_yes": 0.85, "list_gap": -0.06, "cautioned": 0.5})
    assert set(broken(runs)) == set(runs.columns)
