"""Conformal sets and intervals: as wide as they had to be for the held-out students."""

import math
from bisect import bisect_left
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import chi2, norm
from scipy.stats import t as student_t
from sklearn.isotonic import isotonic_regression

from edutree.checks.findings import Finding
from edutree.evaluation.bootstrap import LEVEL
from edutree.evaluation.calibration import Calibration, calibrated
from edutree.evaluation.predictions import Predictions
from edutree.evaluation.step import HeldOut
from edutree.forest.estimators import RandomForestRegressor
from edutree.prediction.summaries import Floats
from edutree.prediction.uncertainty import ERROR_QUANTILES, ClassUncertainty, ScoreUncertainty
from edutree.study.settings import Settings
from edutree.wording import counted

_TOTALS = np.linspace(0, 0.99, 100)
# A hundred errors give a spread to within a tenth. Six stretches follow any smooth change.
_ROWS_BETWEEN_KNOTS, _MOST_KNOTS = 100, 7
# Each knot's figure leans towards the overall one with the weight of this many rows.
_PRIOR_ROWS = 3
# No student is taken to be more than this many times as predictable as the average one.
_MOST_NARROWING = 10
# The likeliest score rises by at least this much for each point of prediction.
_LEAST_SLOPE = 0.05
# The predictors get a say in the spread if they foretell it by this many standard errors.
_BEYOND_CHANCE = 3.0
# Leaves large enough for a steady mean error, in a forest that stays small on any table.
_SPREAD_LEAF, _SPREAD_BAG = 25, 5_000


def students_needed(level: float) -> int:
    """The fewest held-out students whose worst error is a margin for `level`."""
    return math.ceil(round(level / (1 - level), 9))


def too_few_for(level: float, held_out: HeldOut) -> list[Finding]:
    """A warning if the held-out students cannot vouch for `level`."""
    if held_out.n_students >= (needed := students_needed(level)):
        return []
    effect = (
        "The sets of plausible classes rest on the model's own probabilities, untested"
        if held_out.data.target.classes
        else "Every interval is therefore the whole range of past scores"
    )
    text = (
        f"`confidence={level}` needs at least {needed} rows of different students to test on, and "
        f"there are {counted(held_out.n_students, 'such row')}. {effect}. Give more students, or "
        "a lower `confidence=`."
    )
    return [Finding("confidence", text, warning=True)]


def class_uncertainty(
    held_out: HeldOut, level: float, calibration: Calibration | None
) -> ClassUncertainty:
    """Sets that hold `level` within each class, and for the fifth of students least sure of it."""
    predictions = calibrated(held_out.predictions, calibration)
    margins = [
        1 - _least_plausible(chances, held_out.truth == position, level)
        for position, chances in enumerate(predictions.probabilities.T)
    ]
    by_class = ClassUncertainty(level, tuple(margins), calibration=calibration)

    # Margins by class alone would give those at the highest risk of a rare outcome only that
    # outcome, though most of them will not have it.
    def holds(total: float) -> bool:
        sets = replace(by_class, least_total=total).usual_sets(predictions)
        totals = (predictions.probabilities * sets).sum(axis=1)
        least_sure = np.flatnonzero(totals <= np.quantile(totals, 0.2))
        return bool(sets[least_sure, held_out.truth[least_sure]].mean() >= level)

    enough = bisect_left(_TOTALS, True, hi=len(_TOTALS) - 1, key=holds)
    return replace(by_class, least_total=float(_TOTALS[enough]))


def score_uncertainty(
    held_out: HeldOut, values: Floats, settings: Settings
) -> tuple[ScoreUncertainty, Predictions]:
    """Intervals and chances that follow the prediction and, if they tell more, the `values`.

    Also gives the held-out predictions as adjusted, by trees that had not seen their errors.
    """
    predicted, level = held_out.predictions.predicted, settings.confidence
    errors = held_out.truth - predicted
    stretch = max(_ROWS_BETWEEN_KNOTS, 3 * students_needed(level))
    n_knots = np.clip(held_out.n_students // stretch + 1, 2, _MOST_KNOTS)
    knots = np.unique(np.quantile(predicted, np.linspace(0.01, 0.99, n_knots)))
    nearness = np.array([np.interp(predicted, knots, unit) for unit in np.eye(len(knots))])
    shifts = _shifts(errors, knots, nearness, held_out.n_students)
    sizes = np.abs(errors - shifts @ nearness)
    spreads = _spreads(sizes, nearness, held_out.n_students)
    model, factors = _spread_model(held_out, sizes / (spreads @ nearness), values, settings)
    spread = spreads @ nearness * factors
    misses = np.abs(errors) / spread
    margins = [math.inf] * len(knots)
    if held_out.n_students >= students_needed(level):
        # A model without error has no spread either, and needs a margin for new categories.
        margins = [
            _conformal_quantile(misses[near] if near.sum() > stretch / 2 else misses, level) or 1.0
            for near in nearness > 0
        ]
    adjusted = replace(held_out.predictions, centres=predicted + shifts @ nearness, spreads=spread)
    uncertainty = ScoreUncertainty(
        level=level,
        knots=tuple(knots.tolist()),
        shifts=tuple(shifts.tolist()),
        spreads=tuple(spreads.tolist()),
        margins=tuple(margins),
        errors=tuple(np.quantile(adjusted.standardised(held_out.truth), ERROR_QUANTILES).tolist()),
        spread_model=model,
    )
    return uncertainty, adjusted


def unseen_spread(usual: ScoreUncertainty, unseen: HeldOut, n_categories: int) -> float:
    """The further spread with which intervals hold where a category is new.

    `unseen` has the predictions made without it, as `usual` has adjusted them.
    """
    predictions = unseen.predictions
    needed = np.abs(unseen.truth - predictions.predicted) / usual.margin(predictions)
    lacking = np.quantile(needed**2 - predictions.spreads**2, usual.level)
    return math.sqrt(max(lacking, 0)) * _allowance(n_categories, usual.level)


def _allowance(n_categories: int, level: float) -> float:
    """How much further off a new school may lie than a few known ones suggest."""
    # With one degree of freedom, Student's t would make every such interval the whole scale.
    freedom, tail = max(n_categories - 1, 2), (1 + level) / 2
    return float(student_t.ppf(tail, freedom) / norm.ppf(tail) * math.sqrt(1 + 1 / n_categories))


def _least_plausible(chances: Floats, in_class: NDArray[np.bool_], level: float) -> float:
    """The probability of a class that a share `level` of its students reach."""
    own = np.sort(chances[in_class])
    if rank := int(round((len(own) + 1) * (1 - level), 9)):
        return float(own[rank - 1])
    # Too few students have no such rank, and calling the class plausible for all would send
    # everyone to review. So each student also counts for it by the probability given.
    ascending = np.sort(chances)
    if not (totals := np.cumsum(ascending))[-1]:
        return float(own.min(initial=1.0))
    return float(own.min(initial=ascending[np.searchsorted(totals, (1 - level) * totals[-1])]))


def _conformal_quantile(misses: Floats, level: float) -> float:
    rank = math.ceil(round((len(misses) + 1) * level, 9))
    return float(np.sort(misses)[rank - 1])


def _shifts(errors: Floats, knots: Floats, nearness: Floats, n_students: int) -> Floats:
    """The mean error at each knot: on a straight line, unless it clearly bends."""
    centre = (along := knots @ nearness).mean()
    slope = np.mean((along - centre) * errors) / along.var() if len(knots) > 1 else 0.0
    shifts = errors.mean() + slope * (knots - centre)
    shifts += _clear_changes(errors - shifts @ nearness, nearness, n_students)
    # A higher prediction must still mean a higher score, or noise would decide a list's order.
    flattest = (_LEAST_SLOPE - 1) * knots
    return np.asarray(isotonic_regression(shifts - flattest) + flattest)


def _spreads(sizes: Floats, nearness: Floats, n_students: int) -> Floats:
    """The mean size of an error at each knot."""
    overall = sizes.mean() or np.finfo(np.float32).eps
    spreads = overall + _clear_changes(sizes - overall, nearness, n_students)
    return np.asarray(spreads.clip(overall / _MOST_NARROWING))


def _clear_changes(residuals: Floats, nearness: Floats, n_students: int) -> Floats:
    """The residuals at each knot by least squares, or zeros if chance could explain them."""
    gram = nearness @ nearness.T + _PRIOR_ROWS * np.eye(len(nearness))
    changes = np.linalg.solve(gram, nearness @ residuals)
    explained = n_students * np.mean((changes @ nearness) ** 2)
    by_chance = chi2.ppf(LEVEL, max(len(nearness) - 1, 1)) * residuals.var()
    return np.asarray(changes * (explained > by_chance))


def _spread_model(
    held_out: HeldOut, ratios: Floats, values: Floats, settings: Settings
) -> tuple[Any, Floats]:
    """A forest that foretells the errors' sizes, if one can, and its out-of-bag answers."""
    n_students = held_out.n_students
    if n_students < 4 * _SPREAD_LEAF or not np.ptp(ratios):
        return None, np.ones(len(ratios))
    forest = RandomForestRegressor(
        40,
        min_samples_leaf=_SPREAD_LEAF,
        max_features=0.5,
        max_samples=min(1.0, _SPREAD_BAG / n_students),
        oob_score=True,
        random_state=settings.seed,
        n_jobs=settings.n_jobs,
    )
    ratios = ratios.clip(1 / _MOST_NARROWING)
    factors = forest.fit(values.T, ratios, groups=held_out.groups).oob_prediction_
    # A study holds nothing about a single student.
    del forest.oob_prediction_
    covariance = np.mean((factors - factors.mean()) * ratios)
    if covariance * math.sqrt(n_students) <= _BEYOND_CHANCE * factors.std() * ratios.std():
        return None, np.ones(len(ratios))
    return forest, factors
