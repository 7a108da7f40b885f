"""Several models on the same repeated splits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from joblib import delayed
from sklearn.base import clone

from edutree.encoding import as_frame, as_table
from edutree.encoding.targets import check_class_count, target_column
from edutree.errors import InputError
from edutree.evaluation.baselines import formula_model
from edutree.evaluation.comparison import Comparison
from edutree.evaluation.dataset import Dataset
from edutree.evaluation.metrics import score_names
from edutree.evaluation.models import (
    NEEDS_CASCADE,
    make_model,
    takes_sampler,
    task_of,
    usual_models,
)
from edutree.evaluation.splits import Split, checked_splits, repeated_splits
from edutree.evaluation.step import HitRule, Learner
from edutree.evaluation.target import TASKS, Task, infer_task, make_target
from edutree.evaluation.trial import Trial, run_trial
from edutree.neural.history import require_column
from edutree.runtime import (
    RandomState,
    check_choice,
    check_number,
    check_whole,
    draw_seed,
    in_parallel,
    progress_bar,
    thread_count,
)
from edutree.splits import group_codes
from edutree.wording import as_list

Models: TypeAlias = Mapping[str, Any] | Iterable[Any] | None

FORMULA = "formula"
# Larger test sets give steadier scores, and larger fits cost more.
_ROWS_FOR_FEWER_SPLITS = 5000


def compare(
    models: Models,
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    sampler: Any = None,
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
    task : {"classification", "regression"}, default=None
        By default told from the models, or else from `y`.
    sampler : str or sampler, default=None
        Given to each model that takes one: the cascades, for classification.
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
        For the splits, and for the models given by name, which get another seed on each split.
    """
    given = labelled(models)
    check_choice("task", task, (None, *TASKS))
    task = task or ("classification" if order is not None else task_of(given.values()))
    data = make_dataset(X, y, task, groups=groups, order=order)
    task = data.target.task
    hit_rule = HitRule(tolerance, cutoffs).settled(data)
    check_choice("score", score, (None, *score_names(data.target)))
    seed = draw_seed(random_state)
    thread_count(n_jobs)
    given = given or labelled(usual_models(task, bool(history)))
    estimators = {
        label: make_model(model, task, history=history, random_state=seed, n_jobs=n_jobs)
        if isinstance(model, str)
        else model
        for label, model in given.items()
    }
    if sampler is not None:
        if not (takers := [label for label, model in estimators.items() if takes_sampler(model)]):
            raise InputError(NEEDS_CASCADE)
        estimators |= {name: clone(estimators[name]).set_params(sampler=sampler) for name in takers}
    learners = _learners(estimators, data, baseline)
    if splits is None:
        usual = 10 if len(data.y) < _ROWS_FOR_FEWER_SPLITS else 5
        count = check_whole("n_splits", usual if n_splits is None else n_splits, 1, 1000)
        share = check_number("test_size", 0.2 if test_size is None else test_size, 0.01, 0.5)
        shared = repeated_splits(data, count, share, seed)
    else:
        shared = checked_splits(splits, len(data.y))
    # A new seed for each split lets the seed's luck show in the spread of the scores.
    by_split = {
        label: [
            learner.reseeded(n) if isinstance(given.get(label), str) else learner
            for n in range(len(shared))
        ]
        for label, learner in learners.items()
    }
    return Comparison(_run_all(by_split, data, shared, hit_rule, verbose), score)


def make_dataset(
    X: Any, y: Any, task: Task | None, *, groups: Any = None, order: Sequence[Any] | None = None
) -> Dataset:
    """The checked arguments of `compare`. Without a `task`, it is told from `y`."""
    table = as_table(X)
    values = pd.Series(target_column(y, len(table)), name="y").infer_objects()
    target, values = make_target(values, task or infer_task(values), as_list(order))
    if target.classes:
        check_class_count(len(target.classes))
    else:
        # Models are scored on what they say, also where that is off the scale.
        target = replace(target, scale=(-np.inf, np.inf))
    codes = None if groups is None else group_codes(groups, len(table))
    return Dataset(table, values, target, codes)


def _learners(estimators: dict[str, Any], data: Dataset, baseline: Any) -> dict[str, Learner]:
    """Each model with the columns that it may see: only the formula sees the formula's result."""
    if baseline is None:
        return {label: Learner(model) for label, model in estimators.items()}
    frame = as_frame(data.table)
    require_column(frame, baseline, "baseline")
    if FORMULA in estimators:
        raise InputError(f"The label {FORMULA!r} is taken by the baseline; rename that model.")
    others = list(frame.columns.drop(baseline))
    learners = {label: Learner(model, others) for label, model in estimators.items()}
    return learners | {FORMULA: Learner(formula_model(baseline, data.target.task), [baseline])}


def _run_all(
    learners: dict[str, list[Learner]],
    data: Dataset,
    splits: list[Split],
    hit_rule: HitRule,
    verbose: int,
) -> dict[str, list[Trial]]:
    pairs = [(label, n) for label in learners for n in range(len(splits))]
    calls = (
        delayed(run_trial)(learners[label][n], data, splits[n], hit_rule, len(splits))
        for label, n in pairs
    )
    trials: dict[str, list[Trial]] = {label: [] for label in learners}
    with progress_bar(verbose, len(pairs)) as advance:
        for (label, _), trial in zip(pairs, in_parallel(calls), strict=True):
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
