"""Bootstrap draws of the scores, from totals that add up over rows.

A thousand calls to a scikit-learn metric take seconds to minutes. Here each row's contribution is
summed once into its unit, and all the draws are one matrix product.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from edutree.splits import group_codes

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.intp]

LEVEL = 0.95
DRAWS = 1000
# More units than this are pooled at random, which leaves the spread of a total as it was.
_MOST_UNITS = 1000
# Fewer cases often lack the badly ranked ones, which redrawing them cannot bring in.
_CASES_TO_REDRAW = 30


class Bootstrap:
    """Draws of rows with replacement, in which a group's rows come and go together."""

    def __init__(self, n_rows: int, groups: Any = None) -> None:
        # A fixed seed: the same predictions always get the same interval.
        generator = np.random.default_rng(0)
        units = np.arange(n_rows) if groups is None else group_codes(groups, n_rows)
        n_groups = int(units.max()) + 1
        self.n_groups = n_groups
        self._n_units = min(n_groups, _MOST_UNITS)
        self._units = (generator.permutation(n_groups) % self._n_units)[units]
        picks = generator.integers(self._n_units, size=(DRAWS, self._n_units))
        picks += np.arange(DRAWS)[:, None] * self._n_units
        times = np.bincount(picks.ravel(), minlength=picks.size)
        self._times = times.reshape(picks.shape).astype(float)
        self.rows = self.total(np.ones(n_rows))

    def total(self, values: NDArray[Any]) -> Floats:
        """The sum of `values` in each draw."""
        return np.asarray(self._times @ np.bincount(self._units, values, self._n_units))

    def mean(self, values: NDArray[Any]) -> Floats:
        return self.total(values) / self.rows

    def counts(self, codes: Codes, n_codes: int, weights: NDArray[Any] | None = None) -> Floats:
        """How often each code occurs in each draw: draws by codes."""
        cells = np.bincount(self._units * n_codes + codes, weights, self._n_units * n_codes)
        return np.asarray(self._times @ cells.reshape(self._n_units, n_codes))

    def class_rates(self, truth: Codes, predicted: Codes, n_classes: int) -> dict[str, Floats]:
        """Precision, recall and F1, as draws by classes; NaN where a draw lacks the class."""
        hits = self.counts(truth, n_classes, truth == predicted)
        real, called = self.counts(truth, n_classes), self.counts(predicted, n_classes)
        real[real == 0] = np.nan
        recall = hits / real
        precision = np.where(np.isnan(real), np.nan, hits / np.maximum(called, 1))
        return {"precision": precision, "recall": recall, "f1": 2 * hits / (real + called)}

    def auc(self, positive: NDArray[np.bool_], scores: Floats) -> Floats:
        """AUC to first order (DeLong), from the share of the other class that each row beats."""
        n_positive, n_negative = positive.sum(), (~positive).sum()
        if not n_positive or not n_negative:
            return np.full(DRAWS, np.nan)
        sizes = [len(np.unique(self._units[side])) for side in (positive, ~positive)]
        below = rankdata(scores)
        below[positive] -= rankdata(scores[positive])
        below[~positive] -= rankdata(scores[~positive])
        beats = np.where(positive, below / n_negative, 1 - below / n_positive)
        if min(sizes) < _CASES_TO_REDRAW and np.ptp(scores):
            return _plausible_aucs(beats[positive].mean(), *sizes)
        sides = positive.astype(np.intp)
        means = _ratio(self.counts(sides, 2, beats), self.counts(sides, 2))
        return np.asarray(np.clip(means.sum(axis=1) - beats[positive].mean(), 0, 1))

    def quadratic_kappa(self, truth: Codes, predicted: Codes) -> Floats:
        by_chance = self.mean(truth**2 + predicted**2) - 2 * self.mean(truth) * self.mean(predicted)
        return 1 - _ratio(self.mean((truth - predicted) ** 2), by_chance)

    def r2(self, truth: Floats, predicted: Floats) -> Floats:
        centred = truth - truth.mean()
        variance = self.mean(centred**2) - self.mean(centred) ** 2
        return 1 - _ratio(self.mean((truth - predicted) ** 2), variance)


def class_mean(draws: Floats) -> Floats:
    """Each draw's mean over the classes that it holds."""
    return _ratio(np.nansum(draws, axis=1), np.isfinite(draws).sum(axis=1))


def interval(draws: Floats, level: float) -> tuple[float, float]:
    """The middle `level` of the draws that have a value."""
    known = draws[np.isfinite(draws)]
    if not len(known):
        return np.nan, np.nan
    low, high = np.quantile(known, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def _plausible_aucs(measured: float, n_positive: int, n_negative: int) -> Floats:
    """Real AUCs, drawn by how likely each makes the `measured` one (Hanley and McNeil's spread)."""
    real = np.linspace(0, 1, 2001)[1:-1]
    others = (n_positive + n_negative) / 2 - 1
    spread = 1 + others * ((1 - real) / (2 - real) + real / (1 + real))
    variance = real * (1 - real) * spread / (n_positive * n_negative)
    weights = np.exp(-((measured - real) ** 2) / (2 * variance))
    generator = np.random.default_rng([n_positive, n_negative])
    return generator.choice(real, DRAWS, p=weights / weights.sum())


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)
