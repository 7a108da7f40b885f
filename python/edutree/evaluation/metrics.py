"""Every score that edutree reports. The values are scikit-learn's, the intervals a bootstrap's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn import metrics

from edutree.errors import InputError
from edutree.evaluation.bootstrap import LEVEL, Bootstrap, Codes, Floats, class_mean, interval
from edutree.evaluation.predictions import log_losses
from edutree.evaluation.target import Target
from edutree.runtime import check_number

TITLES = {
    "accuracy": "Accuracy",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "macro_f1": "Macro F1",
    "auc": "AUC",
    "log_loss": "Log loss",
    "quadratic_kappa": "Quadratic kappa",
    "two_grades_off": "Two or more grades off",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "hit_rate": "Hit rate",
}
LOWER_IS_BETTER = frozenset({"log_loss", "two_grades_off", "rmse", "mae"})
SHARES = frozenset({"accuracy", "two_grades_off", "hit_rate"})
_RATES = ("precision", "recall", "f1")


def score_names(target: Target) -> list[str]:
    """The scores that suit a target."""
    if target.task == "regression":
        return ["rmse", "mae", "r2", "hit_rate"]
    plain = ["accuracy", "macro_precision", "macro_recall", "macro_f1", "auc", "log_loss"]
    return [*plain, "quadratic_kappa", "two_grades_off"] if target.ordered else plain


def classification_scores(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    classes: ArrayLike,
    probabilities: ArrayLike | None = None,
    *,
    ordered: bool = False,
    groups: Any = None,
    intervals: bool = True,
) -> pd.DataFrame:
    """A row for each score of a classifier, with `value` and its 95% interval, `low` and `high`.

    The columns of `probabilities` follow `classes`; without them there is no AUC or log loss.
    `ordered` says that `classes` run from lowest to highest, and adds the scores for grades.
    Macro scores and AUC (one against the rest) average over the classes that `y_true` holds.
    The intervals draw each of the `groups`, such as a student's rows, whole.
    """
    truth, predicted, n_classes = _codes(y_true, y_pred, classes)
    present = np.unique(truth)
    ranked = present[-1:] if n_classes == 2 else present
    rates = metrics.precision_recall_fscore_support(
        truth, predicted, labels=present, average="macro", zero_division=0
    )
    values = {"accuracy": metrics.accuracy_score(truth, predicted)}
    values |= {f"macro_{name}": rate for name, rate in zip(_RATES, rates[:3], strict=True)}
    if probabilities is not None:
        chances = np.asarray(probabilities, dtype=float)
        losses = log_losses(truth, chances)
        values["auc"] = np.mean([auc(truth == code, chances[:, code]) for code in ranked])
        values["log_loss"] = losses.mean()
    if ordered:
        far_off = np.abs(truth - predicted) >= 2
        values["quadratic_kappa"] = _quadratic_kappa(truth, predicted, n_classes)
        values["two_grades_off"] = far_off.mean()
    if not intervals:
        return _table(values, {})

    boot = Bootstrap(len(truth), groups)
    draws = {"accuracy": boot.mean(truth == predicted)}
    for name, rate in boot.class_rates(truth, predicted, n_classes).items():
        draws[f"macro_{name}"] = class_mean(rate)
    if probabilities is not None:
        each = [boot.auc(truth == code, chances[:, code]) for code in ranked]
        draws |= {"auc": class_mean(np.column_stack(each)), "log_loss": boot.mean(losses)}
    if ordered:
        draws["quadratic_kappa"] = boot.quadratic_kappa(truth, predicted)
        draws["two_grades_off"] = boot.mean(far_off)
    return _table(values, draws, boot.n_groups)


def per_class_scores(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    classes: ArrayLike,
    probabilities: ArrayLike | None = None,
    *,
    groups: Any = None,
    intervals: bool = True,
) -> pd.DataFrame:
    """A row for each class: `rows`, `precision`, `recall`, `f1` and, given probabilities, `auc`.

    Each score has its interval in `<score>_low` and `<score>_high`.
    """
    truth, predicted, n_classes = _codes(y_true, y_pred, classes)
    *rates, rows = metrics.precision_recall_fscore_support(
        truth, predicted, labels=np.arange(n_classes), zero_division=0
    )
    table = pd.DataFrame(dict(zip(_RATES, rates, strict=True)))
    table.loc[rows == 0] = np.nan
    table.insert(0, "rows", rows.astype(int))
    columns = [] if probabilities is None else list(np.asarray(probabilities, dtype=float).T)
    if columns:
        table["auc"] = [auc(truth == code, column) for code, column in enumerate(columns)]
    if intervals:
        boot = Bootstrap(len(truth), groups)
        draws = boot.class_rates(truth, predicted, n_classes)
        if columns:
            each = [boot.auc(truth == code, column) for code, column in enumerate(columns)]
            draws["auc"] = np.column_stack(each)
        totals = {"precision": np.bincount(predicted, minlength=n_classes), "recall": rows}
        for name, drawn in draws.items():
            bounds = [interval(one, LEVEL) for one in drawn.T]
            if name in totals:
                students = totals[name] * boot.n_groups / len(truth)
                bounds = list(map(_no_narrower_than_wilson, bounds, table[name], students))
            table[[f"{name}_low", f"{name}_high"]] = bounds
    return table.set_axis(pd.Index(classes, name="class"))


def confusion(y_true: ArrayLike, y_pred: ArrayLike, classes: ArrayLike) -> pd.DataFrame:
    """Counts, with a row for each real class and a column for each predicted one."""
    truth, predicted, n_classes = _codes(y_true, y_pred, classes)
    counts = metrics.confusion_matrix(truth, predicted, labels=np.arange(n_classes))
    return pd.DataFrame(counts, pd.Index(classes, name="real"), pd.Index(classes, name="predicted"))


def regression_scores(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    tolerance: float | None = None,
    cutoffs: Sequence[float] | None = None,
    groups: Any = None,
    intervals: bool = True,
) -> pd.DataFrame:
    """RMSE, MAE, R² and, given a rule, the hit rate, laid out as `classification_scores`."""
    truth, predicted = _numbers(y_true, y_pred)
    values = {
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
        "r2": metrics.r2_score(truth, predicted) if np.ptp(truth) else np.nan,
    }
    has_rule = tolerance is not None or cutoffs is not None
    if has_rule:
        hits = _hits(truth, predicted, tolerance, cutoffs)
        values["hit_rate"] = hits.mean()
    if not intervals:
        return _table(values, {})
    boot = Bootstrap(len(truth), groups)
    draws = {
        "rmse": np.sqrt(boot.mean((truth - predicted) ** 2)),
        "mae": boot.mean(np.abs(truth - predicted)),
        "r2": boot.r2(truth, predicted),
    }
    if has_rule:
        draws["hit_rate"] = boot.mean(hits)
    return _table(values, draws, boot.n_groups)


def hit_rate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    tolerance: float | None = None,
    cutoffs: Sequence[float] | None = None,
) -> float:
    """The share of predictions that match the real score. Give one of the two rules.

    With `tolerance`, a prediction matches if it is at most that far off. With `cutoffs`, it matches
    if it lies in the same band; a score equal to a cut-off is in the band above, as with a pass
    mark. With several targets, every student's every score counts once.

    >>> hit_rate([58, 60, 90], [61, 64, 79], tolerance=5)
    0.6666666666666666
    """
    return float(_hits(*_numbers(y_true, y_pred), tolerance, cutoffs).mean())


def usual_tolerance(y: ArrayLike) -> float:
    """A tolerance for the hit rate where none is given: a round number near 1/20 of the range."""
    values = np.asarray(y, dtype=float)
    # With whole marks, a prediction that rounds to the right one is always a hit.
    aim = max(np.ptp(values) / 20, 0.5 if (values % 1 == 0).all() else 1e-12)
    steps = [float(f"{digit}e{np.floor(np.log10(aim)):.0f}") for digit in (1, 2, 5, 10)]
    return min(steps, key=lambda step: abs(np.log(step / aim)))


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    """The area under the ROC curve; NaN unless both kinds of row are there."""
    is_positive = np.asarray(positive, dtype=bool)
    if is_positive.all() or not is_positive.any():
        return np.nan
    # From ranks, since scikit-learn's checks of the input cost seconds over a hundred classes.
    ranks = rankdata(scores)[is_positive]
    return float((ranks.mean() - (len(ranks) + 1) / 2) / (len(is_positive) - len(ranks)))


def recall_at(false_alarm_rates: Floats, positive: NDArray[np.bool_], scores: Floats) -> Floats:
    """The ROC curve at given rates; NaN unless both kinds of row are there."""
    if positive.all() or not positive.any():
        return np.full(len(false_alarm_rates), np.nan)
    alarms, recall, _ = metrics.roc_curve(positive, scores)
    return np.asarray(np.interp(false_alarm_rates, alarms, recall))


def share_interval(count: float, total: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share, which stays honest near 0 and 1 and in small groups."""
    if not total:
        return np.nan, np.nan
    # Written out, since SciPy's takes whole counts only, and ties make fractions of them.
    z = ndtri((1 + LEVEL) / 2)
    reach = z * np.sqrt(max(count * (1 - count / total), 0) + z**2 / 4)
    low, high = ((count + z**2 / 2 + np.array([-reach, reach])) / (total + z**2)).clip(0, 1)
    return float(low), float(high)


def share_of_students(
    cases: NDArray[Any], students: Codes, weights: Floats | None = None
) -> tuple[float, float, float]:
    """The share of rows that are `cases`, and its interval, in which a student counts once."""
    weights = np.ones(len(cases)) if weights is None else weights
    counted = students[weights > 0]
    share = float(np.average(cases, weights=weights))
    total = weights.sum() * len(pd.unique(counted)) / len(counted)
    return share, *share_interval(share * total, total)


def auc_of_students(
    positive: NDArray[np.bool_], scores: Floats, students: Codes
) -> tuple[float, float, float]:
    """The AUC, and its interval."""
    draws = Bootstrap(len(scores), students).auc(positive, scores)
    return auc(positive, scores), *interval(draws, LEVEL)


def mean_error(errors: Floats, students: Codes) -> tuple[float, float, float]:
    """The mean of predicted minus real scores, and its interval."""
    return float(errors.mean()), *interval(Bootstrap(len(errors), students).mean(errors), LEVEL)


def with_bounds(name: str, value: float, low: float, high: float) -> dict[str, float]:
    """A figure and its interval, as a table's columns name them."""
    return {name: float(value), f"{name}_low": float(low), f"{name}_high": float(high)}


def _table(values: dict[str, float], draws: dict[str, Floats], n_students: int = 0) -> pd.DataFrame:
    bounds = {name: interval(drawn, LEVEL) for name, drawn in draws.items()}
    for name in SHARES & bounds.keys():
        bounds[name] = _no_narrower_than_wilson(bounds[name], values[name], n_students)
    rows = [(value, *bounds.get(name, (np.nan, np.nan))) for name, value in values.items()]
    index = pd.Index(list(values), name="score")
    return pd.DataFrame(rows, index, ["value", "low", "high"], dtype=float)


def _no_narrower_than_wilson(
    bounds: tuple[float, float], share: float, total: float
) -> tuple[float, float]:
    """Every draw of rows that are all right is all right too, however few they are."""
    low, high = share_interval(share * total, total)
    return float(np.fmin(bounds[0], low)), float(np.fmax(bounds[1], high))


def _quadratic_kappa(truth: Codes, predicted: Codes, n_classes: int) -> float:
    if len(np.union1d(truth, predicted)) < 2:
        return np.nan
    labels = np.arange(n_classes)
    return float(metrics.cohen_kappa_score(truth, predicted, labels=labels, weights="quadratic"))


def _codes(y_true: ArrayLike, y_pred: ArrayLike, classes: ArrayLike) -> tuple[Codes, Codes, int]:
    known = pd.Index(classes)
    both = []
    for labels in map(np.ravel, (y_true, y_pred)):
        codes = known.get_indexer(labels)
        if (codes < 0).any():
            raise InputError(
                f"The outcome {labels[codes < 0].tolist()[0]!r} is not one of the classes "
                f"{known.tolist()}; list every class."
            )
        both.append(codes)
    return both[0], both[1], len(known)


def _numbers(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[Floats, Floats]:
    try:
        truth, predicted = (np.asarray(y, dtype=float).squeeze() for y in (y_true, y_pred))
    except (TypeError, ValueError) as error:
        raise InputError(f"Scores must be numbers ({error}); convert them first.") from error
    if truth.shape != predicted.shape or not truth.size:
        raise InputError(
            f"y_true has shape {truth.shape} and y_pred {predicted.shape}; "
            "give one prediction for each real score, and at least one."
        )
    for name, values in (("y_true", truth), ("y_pred", predicted)):
        if bad := int((~np.isfinite(values)).sum()):
            raise InputError(f"{name} has {bad:,} missing or infinite values; leave those out.")
    return truth.ravel(), predicted.ravel()


def _hits(
    truth: Floats, predicted: Floats, tolerance: float | None, cutoffs: Sequence[float] | None
) -> NDArray[np.bool_]:
    if (tolerance is None) == (cutoffs is None):
        raise InputError(
            "The hit rate needs one rule for a match: give either tolerance (such as 5) "
            "or cutoffs (such as [60, 80])."
        )
    if tolerance is not None:
        # 3.5 - 3.3 exceeds 0.2 in floating point, yet is a hit at that tolerance.
        reach = check_number("tolerance", tolerance, 0) + 1e-12 * np.abs(truth)
        return np.asarray(np.abs(truth - predicted) <= reach)
    edges = sorted(check_number("cutoffs", edge, -np.inf) for edge in np.ravel(np.asarray(cutoffs)))
    if not edges:
        raise InputError("cutoffs is empty; give at least one, such as the pass mark.")
    return np.asarray(np.digitize(truth, edges) == np.digitize(predicted, edges))
