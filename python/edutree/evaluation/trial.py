"""One model, fitted and scored on one split."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics import roc_curve
from sklearn.utils.validation import has_fit_parameter

from edutree.evaluation import metrics
from edutree.evaluation.bootstrap import Codes, Floats
from edutree.splits import Split, fold_numbers

FALSE_ALARM_RATES = np.linspace(0, 1, 201)
# Fewer splits say too little about a score's spread, so each is also jackknifed.
ENOUGH_SPLITS = 5
_JACKKNIFE_PARTS = 10


@dataclass(frozen=True)
class Outcome:
    """What is predicted, and how it is scored. `classes` is None for numbers."""

    values: NDArray[Any]
    groups: Codes | None = None
    classes: NDArray[Any] | None = None
    ordered: bool = False
    tolerance: float | None = None
    cutoffs: Sequence[float] | None = None


@dataclass
class Trial:
    """The scores of one fit, or the `error` that ended it. No prediction is kept."""

    error: str | None = None
    test_share: float = np.nan
    scores: dict[str, float] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    jackknife: pd.DataFrame | None = None
    """The scores with each tenth of the test rows left out in turn."""
    per_class: pd.DataFrame | None = None
    confusion: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None


def run_trial(model: Any, X: Any, outcome: Outcome, split: Split, jackknife: bool = False) -> Trial:
    """Fit a copy of `model` on the split's training rows, and score it on its test rows."""
    try:
        return _run(clone(model, safe=False), X, outcome, split, jackknife)
    except Exception as error:
        return Trial(error=f"{type(error).__name__}: {str(error).strip()}")


def _run(model: Any, X: Any, outcome: Outcome, split: Split, jackknife: bool) -> Trial:
    train, test = split
    groups = outcome.groups
    extra = {}
    if groups is not None and has_fit_parameter(model, "groups"):
        extra["groups"] = groups[train]
    X_train, X_test = (_take(X, rows) for rows in split)
    start, cpu_start = time.perf_counter(), time.process_time()
    model.fit(X_train, outcome.values[train], **extra)
    fitted, cpu_fitted = time.perf_counter(), time.process_time()
    predicted = np.asarray(model.predict(X_test))
    seconds = {
        "fit_seconds": fitted - start,
        "fit_cpu_seconds": cpu_fitted - cpu_start,
        "predict_seconds": time.perf_counter() - fitted,
    }
    truth, classes = outcome.values[test], outcome.classes
    chances = None if classes is None else _chances(model, X_test, classes)

    def score(rows: Any) -> dict[str, float]:
        scores = _scores(outcome, truth[rows], predicted[rows], chances, rows)
        if not hasattr(model, "predict_proba"):
            scores.pop("log_loss", None)
        return scores

    trial = Trial(None, len(test) / (len(train) + len(test)), score(slice(None)), seconds)
    if jackknife:
        parts = fold_numbers(
            len(test), _JACKKNIFE_PARTS, 0, groups=None if groups is None else groups[test]
        )
        trial.jackknife = pd.DataFrame([score(parts != part) for part in np.unique(parts)])
    if classes is not None:
        trial.per_class = metrics.per_class_scores(
            truth, predicted, classes, chances, intervals=False
        )
        trial.confusion = metrics.confusion(truth, predicted, classes)
        trial.roc = None if chances is None else _roc(truth, chances, classes)
    return trial


def _take(X: Any, rows: Codes) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def _scores(
    outcome: Outcome, truth: Any, predicted: Any, chances: Floats | None, rows: Any
) -> dict[str, float]:
    if outcome.classes is None:
        table = metrics.number_scores(
            truth, predicted, tolerance=outcome.tolerance, cutoffs=outcome.cutoffs, intervals=False
        )
    else:
        some = None if chances is None else chances[rows]
        table = metrics.class_scores(
            truth, predicted, outcome.classes, some, ordered=outcome.ordered, intervals=False
        )
    return dict(table["value"])


def _chances(model: Any, X: Any, classes: NDArray[Any]) -> Floats | None:
    """A column for each class. From a model without probabilities, they only rank the rows."""
    if hasattr(model, "predict_proba"):
        # A model that rebalances the classes is judged on the real-world probabilities.
        own = getattr(model, "predict_real_proba", model.predict_proba)(X)
    elif hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(X))
        own = softmax(margins if margins.ndim == 2 else np.outer(margins, [0, 1]), axis=1)
    else:
        return None
    by_class = pd.DataFrame(np.asarray(own, dtype=float), columns=model.classes_)
    return np.asarray(by_class.reindex(columns=classes, fill_value=0.0))


def _roc(truth: NDArray[Any], chances: Floats, classes: NDArray[Any]) -> pd.DataFrame:
    """Each class's recall, against the rest, at fixed false-alarm rates."""
    curves = pd.DataFrame(np.nan, pd.Index(FALSE_ALARM_RATES, name="false_alarm_rate"), classes)
    for position, label in enumerate(classes):
        if 0 < (positive := truth == label).sum() < len(truth):
            alarms, recall, _ = roc_curve(positive, chances[:, position])
            curves.iloc[:, position] = np.interp(FALSE_ALARM_RATES, alarms, recall)
    return curves
