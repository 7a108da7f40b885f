"""What a study will fit, and on which splits. Whatever is wrong with the settings shows here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from edutree.checks.cohorts import cohort_split
from edutree.checks.preparation import Prepared
from edutree.errors import InputError
from edutree.evaluation.baselines import formula_model
from edutree.evaluation.models import (
    MODELS,
    NEEDS_CASCADE,
    PLAIN_BASELINE,
    make_model,
    takes_sampler,
)
from edutree.evaluation.splits import Split, held_out_splits
from edutree.evaluation.step import HitRule, Learner
from edutree.prediction.outcomes import Outcome, read_outcome, usual_outcomes
from edutree.study.learner import LimitedLearner, TimeBudget
from edutree.study.selection import ColumnSelection
from edutree.study.settings import Settings


@dataclass(frozen=True)
class Plan:
    """`tests` gives a learner and its splits for each entry of `Assessment.scores`."""

    data: Prepared
    settings: Settings
    learner: Learner
    tests: dict[str, tuple[Learner, list[Split]]]
    latest_cohort: str | None
    outcomes: list[Outcome]
    hit_rule: HitRule


def make_plan(data: Prepared, settings: Settings) -> Plan:
    """Test on the latest cohort if there are cohorts, and else on random splits."""
    splits = random_splits = held_out_splits(data, settings.seed)
    latest_cohort = None
    if data.cohort is not None:
        latest_cohort, split = cohort_split(data.table[data.cohort], settings.latest)
        splits = [split]
    learner = LimitedLearner(
        _estimator(data, settings), list(data.X.columns), _selection(data, settings)
    )
    if settings.time_limit is not None:
        n_fits = 1 + len(splits) * (2 if learner.selection else 1)
        n_fits += 0 if latest_cohort is None else len(random_splits)
        learner = replace(learner, budget=TimeBudget(settings.time_limit, n_fits))

    tests: dict[str, tuple[Learner, list[Split]]] = {"model": (learner, splits)}
    tests |= {name: (other, splits) for name, other in _baselines(data, settings).items()}
    if learner.selection:
        tests["all_columns"] = replace(learner, selection=None), splits
    if latest_cohort is None:
        # One answer for all folds: answers that differ by fold would score an AUC under 0.5.
        everyone = np.arange(len(data.X)), np.concatenate([rows for _, rows in splits])
        tests["baseline"] = tests["baseline"][0], [everyone]
    else:
        tests["random_split"] = learner, random_splits
    return Plan(
        data=data,
        settings=settings,
        learner=learner,
        tests=tests,
        latest_cohort=latest_cohort,
        outcomes=usual_outcomes(data.truth, data.target)
        if settings.outcome is None
        else [read_outcome(settings.outcome, data.target)],
        hit_rule=HitRule(settings.tolerance if data.target.scale else None).settled(data),
    )


def _estimator(data: Prepared, settings: Settings) -> Any:
    model, task = settings.model, data.target.task
    if not isinstance(model, str):
        estimator = model
    elif model in MODELS and not MODELS[model].storable:
        raise InputError(
            f"`model={model!r}` consists of past students' own records, which no model file may "
            "hold. It can only be compared; choose another."
        )
    else:
        estimator = make_model(
            model,
            task,
            history=settings.history,
            random_state=settings.seed,
            n_jobs=settings.n_jobs,
        )
    if settings.sampler is not None:
        if not takes_sampler(estimator):
            raise InputError(NEEDS_CASCADE)
        estimator = clone(estimator).set_params(sampler=settings.sampler)
    if task == "classification" and not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"{data.target.name!r} has classes, and {type(model).__name__} gives no "
            "probabilities; choose a classifier that does, or `task='regression'`."
        )
    if settings.time_limit is not None and "time_limit" not in estimator.get_params():
        raise InputError(f"Only the cascades take `time_limit=`; leave it out for {model}.")
    return estimator


def _selection(data: Prepared, settings: Settings) -> ColumnSelection | None:
    if settings.max_columns is None or settings.max_columns >= data.X.shape[1]:
        return None
    if settings.history:
        raise InputError("`history=` needs all of its columns; leave out `max_columns=`.")
    return ColumnSelection(settings.max_columns, settings.seed, settings.n_jobs)


def _baselines(data: Prepared, settings: Settings) -> dict[str, Learner]:
    """A plain baseline and, where they apply, the school's formula, ridge and the last exam."""
    task, columns, history = data.target.task, list(data.X.columns), settings.history
    found = {"baseline": Learner(make_model(PLAIN_BASELINE[task], task), columns[:1])}
    if data.baseline is not None:
        found["formula"] = Learner(formula_model(data.baseline, task), [data.baseline])
    if history and task == "regression":
        found["ridge"] = Learner(make_model("ridge", task), columns)
        found["last_exam"] = Learner(make_model("last-exam", task, history=history), columns)
    return found
