"""Several models on the same repeated splits."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import is_classifier, is_regressor

from edutree.encoding import as_frame, as_table, encode_classes, encode_numbers
from edutree.errors import InputError
from edutree.evaluation.baselines import FormulaClassifier, FormulaRegressor
from edutree.evaluation.bootstrap import Codes
from edutree.evaluation.comparison import Comparison
from edutree.evaluation.holdouts import repeated_splits
from edutree.evaluation.metrics import hit_rate, score_names, usual_tolerance
from edutree.evaluation.models import MODELS, Task, make_model, usual_models
from edutree.evaluation.trial import ENOUGH_SPLITS, Outcome, Trial, run_trial
from edutree.neural.history import require_column
from edutree.runtime import (
    RandomState,
    check_choice,
    check_number,
    check_whole,
    draw_seed,
    progress_bar,
    thread_count,
)
from edutree.splits import Split, group_codes

Models: TypeAlias = Mapping[str, Any] | Iterable[Any] | None

FORMULA = "formula"
_MOST_NUMBERED_CLASSES = 10
_ROWS_FOR_FEWER_SPLITS = 5000


def compare(
    models: Models,
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    n_splits: int | None = None,
    test_size: float | None = None,
    splits: Iterable[Split] | None = None,
    groups: Any = None,
    order: Sequence[Any] | None = None,
    baseline: Any = None,
    history: Sequence[Sequence[Any]] | None = None,
    tolerance: float | None = None,
    cutoffs: Sequence[float] | None = None,
    score: str | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Comparison:
    """Fit and score every model on the same splits. A model that fails does not stop the others.

    Fits run one at a time, each on all its threads, so that their times compare. Under
    `joblib.parallel_config(backend="dask")` they are spread over the cluster.

    Parameters
    ----------
    models : list or dict
        Names from `edutree.evaluation.models.MODELS`, or scikit-learn estimators, which are copied
        and get `X` as it is. A dict gives each a label. None is a usual set for the task.
    task : {"classes", "numbers"}, default=None
        By default told from the models, or else from `y`.
    n_splits, test_size : default=None
        By default ten splits (five from 5,000 rows), each testing 0.2 of every class.
    splits : pairs of training and test row numbers, default=None
        Your own splits, in place of random ones.
    groups : array, default=None
        Rows with the same value stay on one side, also inside a model whose `fit` takes `groups`.
    order : list, default=None
        The classes from lowest to highest, if `y` is not already an ordered categorical.
    baseline : column of X, default=None
        The result of the school's present formula. It is scored as the model "formula", and kept
        out of the others.
    history : list of lists of columns, default=None
        The exams, for the named models that read them.
    tolerance, cutoffs : default=None
        What counts as a hit, as in `hit_rate`. By default about a twentieth of `y`'s range.
    score : str, default=None
        The score that ranks the models; see `Comparison`.
    random_state, n_jobs
        For the splits, and for the models given by name.
    """
    table = as_table(X)
    given = labelled(models)
    check_choice("task", task, (None, "classes", "numbers"))
    task = task or ("classes" if order is not None else _likely_task(given.values(), y))
    groups = None if groups is None else group_codes(groups, len(table))
    outcome, codes = read_outcome(y, len(table), task, groups, order, tolerance, cutoffs)
    check_choice("score", score, (None, *score_names(task == "classes", outcome.ordered)))
    seed = draw_seed(random_state)
    thread_count(n_jobs)
    estimators = {
        label: make_model(model, task, history=history, random_state=seed, n_jobs=n_jobs)
        if isinstance(model, str)
        else model
        for label, model in (given or labelled(usual_models(task, bool(history)))).items()
    }
    entries = _entries(estimators, table, baseline, task)
    if splits is None:
        usual = 10 if len(table) < _ROWS_FOR_FEWER_SPLITS else 5
        count = check_whole("n_splits", usual if n_splits is None else n_splits, 1, 1000)
        share = check_number("test_size", 0.2 if test_size is None else test_size, 0.01, 0.5)
        shared = repeated_splits(len(table), count, share, seed, classes=codes, groups=groups)
    else:
        shared = _checked_splits(splits, len(table))
    return Comparison(_run_all(entries, outcome, shared, verbose), score)


def read_outcome(
    y: Any,
    n_rows: int,
    task: Task,
    groups: Codes | None = None,
    order: Sequence[Any] | None = None,
    tolerance: float | None = None,
    cutoffs: Sequence[float] | None = None,
) -> tuple[Outcome, Codes | None]:
    """The checked outcome, and for classes each row's code."""
    if task == "numbers":
        values = encode_numbers(y, n_rows)
        if tolerance is None and cutoffs is None:
            tolerance = usual_tolerance(values)
        # A faulty rule is refused now, before any model is fitted.
        hit_rate(values[:1], values[:1], tolerance=tolerance, cutoffs=cutoffs)
        return Outcome(values, groups, tolerance=tolerance, cutoffs=cutoffs), None
    if tolerance is not None or cutoffs is not None:
        raise InputError("A tolerance or cut-offs suit numbers, not classes; leave them out.")
    classes, codes = encode_classes(y, n_rows)
    values = classes[codes]
    if order is None and isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        order = y.dtype.categories.tolist() if y.dtype.ordered else None
    if order is not None:
        if unlisted := [label for label in classes.tolist() if label not in list(order)]:
            raise InputError(f"order={list(order)} lacks the class {unlisted[0]!r}; list them all.")
        # A grade that nobody has still counts as a step between its neighbours.
        classes = pd.Index(order).unique().to_numpy()
    return Outcome(values, groups, classes, ordered=order is not None), codes


def _entries(
    estimators: dict[str, Any], X: Any, baseline: Any, task: Task
) -> dict[str, tuple[Any, Any]]:
    """Each model, and the columns that it may see."""
    if baseline is None:
        return {label: (model, X) for label, model in estimators.items()}
    frame = as_frame(X)
    require_column(frame, baseline, "baseline")
    if FORMULA in estimators:
        raise InputError(f"The label {FORMULA!r} is taken by the baseline; rename that model.")
    formula = (FormulaClassifier if task == "classes" else FormulaRegressor)(baseline)
    others = _entries(estimators, frame.drop(columns=[baseline]), None, task)
    return others | {FORMULA: (formula, frame[[baseline]])}


def _run_all(
    entries: dict[str, tuple[Any, Any]], outcome: Outcome, splits: list[Split], verbose: int
) -> dict[str, list[Trial]]:
    pairs = [(label, split) for label in entries for split in splits]
    calls = (
        delayed(run_trial)(*entries[label], outcome, split, len(splits) < ENOUGH_SPLITS)
        for label, split in pairs
    )
    trials: dict[str, list[Trial]] = {label: [] for label in entries}
    with progress_bar(verbose, len(pairs)) as advance:
        for (label, _), trial in zip(pairs, Parallel(return_as="generator")(calls), strict=True):
            trials[label].append(trial)
            advance(f"{label}, split {len(trials[label])} of {len(splits)}")
    return trials


def labelled(models: Models) -> dict[str, Any]:
    """The models by label, in whichever form they were given."""
    if models is None:
        return {}
    if isinstance(models, Mapping):
        found = {str(label): model for label, model in models.items()}
    else:
        found = {}
        for model in [models] if isinstance(models, str) or hasattr(models, "fit") else models:
            if isinstance(model, tuple):
                stem, model = model
            else:
                stem = model if isinstance(model, str) else type(model).__name__
            labels = (f"{stem} {number}" for number in range(2, len(found) + 2))
            free = next(label for label in (stem, *labels) if label not in found)
            found[free] = model
    if not found:
        raise InputError("models is empty; name at least one, or give None for the usual ones.")
    for label, model in found.items():
        if isinstance(model, type) or not (isinstance(model, str) or hasattr(model, "fit")):
            raise InputError(
                f"The model {label!r} is {model!r}; give a name, such as 'cascade', or an "
                "estimator, such as CascadeClassifier()."
            )
    return found


def _likely_task(models: Iterable[Any], y: Any) -> Task:
    for model in models:
        if isinstance(model, str):
            if (known := MODELS.get(model)) and not (known.classes and known.numbers):
                return "classes" if known.classes else "numbers"
        elif hasattr(model, "__sklearn_tags__") and is_classifier(model) != is_regressor(model):
            return "classes" if is_classifier(model) else "numbers"
    values = pd.Series(np.ravel(y)).dropna().infer_objects()
    if values.dtype.kind not in "iuf" or isinstance(getattr(y, "dtype", 0), pd.CategoricalDtype):
        return "classes"
    few = values.nunique() <= _MOST_NUMBERED_CLASSES
    return "classes" if few and (values % 1 == 0).all() else "numbers"


def _checked_splits(splits: Iterable[Split], n_rows: int) -> list[Split]:
    rows = np.arange(n_rows)
    try:
        checked = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"splits must be pairs of training and test row numbers under {n_rows:,} ({error})."
        ) from error
    if not checked or not all(len(train) and len(test) for train, test in checked):
        raise InputError("splits is empty or has an empty side; give training and test rows.")
    if any(len(np.intersect1d(train, test)) for train, test in checked):
        raise InputError("A row is on both sides of one of the splits; test on other rows only.")
    return checked
