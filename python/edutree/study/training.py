"""Score a model on students that it has not seen, then fit it on all of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from edutree.checks.cohorts import cohort_split
from edutree.checks.preparation import Prepared
from edutree.evaluation.metrics import usual_tolerance
from edutree.evaluation.predictions import Predictions
from edutree.prediction.outcomes import read_outcome, usual_outcomes
from edutree.prediction.ranking import Top
from edutree.prediction.summaries import summarise
from edutree.prediction.uncertainty import Uncertainty
from edutree.runtime import progress_bar
from edutree.splits import Split, held_out_splits
from edutree.study.assessment import Assessment, HeldOut
from edutree.study.baselines import rivals
from edutree.study.importance import added_errors, with_importances
from edutree.study.learner import Budget, Learner
from edutree.study.study import Study

_ROWS_FOR_SHUFFLING = (1_500, 5_000)


def train(
    data: Prepared,
    learner: Learner,
    *,
    model_name: str,
    history: Sequence[Sequence[str]],
    latest: Any,
    outcome: Any,
    top: Top,
    confidence: float,
    tolerance: float | None,
    time_limit: float | None,
    verbose: int,
) -> Study:
    """The `Study` of a prepared table. `jobs.fit` explains the arguments."""
    target = data.target
    outcomes = (
        usual_outcomes(data.truth, target) if outcome is None else [read_outcome(outcome, target)]
    )
    if tolerance is None and target.task == "numbers":
        tolerance = usual_tolerance(data.truth)
    latest_cohort, splits, random_splits = _splits(data, latest, learner.seed)
    if time_limit is not None:
        own_fits = len(splits) * (1 + (learner.max_columns is not None)) + len(random_splits) + 1
        learner = replace(learner, budget=Budget(time_limit, own_fits))
    trials = {name: (rival, splits) for name, rival in rivals(learner, data, history).items()}
    trials = {"model": (learner, splits), **trials}
    if latest_cohort is None:
        # One answer for all folds: answers that differ by fold would score an AUC under 0.5.
        everyone = np.arange(len(data.X)), HeldOut.of(data, splits).rows
        trials["baseline"] = (trials["baseline"][0], [everyone])
    else:
        trials["random_split"] = (learner, random_splits)

    # Columns are judged on a random split, whose model is most like the one fitted on all cohorts.
    judge = "random_split" if random_splits else "model"
    n_shuffled = int(np.clip(len(data.X) // 8, *_ROWS_FOR_SHUFFLING)) // len(trials[judge][1])
    tests: dict[str, list[tuple[Predictions, pd.DataFrame | None]]] = {name: [] for name in trials}
    with progress_bar(verbose, sum(len(parts) for _, parts in trials.values()) + 1) as advance:
        for name, (contender, parts) in trials.items():
            for split in parts:
                tests[name].append(_test(contender, data, split, n_shuffled * (name == judge)))
                advance("testing on held-out students")
        estimator, columns = learner.fit(data, slice(None))
        advance("fitted on all students")

    predictions_by_name = {
        name: Predictions.joined([part for part, _ in tests[name]]) for name in trials
    }
    sides = {name: HeldOut.of(data, parts) for name, (_, parts) in trials.items()}
    held_out, predictions = sides["model"], predictions_by_name["model"]
    uncertainty = Uncertainty.of(held_out.truth, predictions, confidence)
    assessment = Assessment(
        n_rows=len(data.X),
        n_held_out=len(held_out.rows),
        latest_cohort=latest_cohort,
        tolerance=tolerance,
        top=str(top),
        scores={name: sides[name].scores(predictions_by_name[name], tolerance) for name in trials},
        tables=held_out.tables(predictions, uncertainty, outcomes, top),
    )
    return Study(
        estimator=estimator,
        model_name=model_name,
        target=target,
        id_column=data.id,
        columns=with_importances(
            summarise(data.X[columns], learner.n_jobs), [part for _, part in tests[judge]]
        ),
        uncertainty=uncertainty,
        assessment=assessment,
        findings=tuple(data.findings),
        uses=data.uses | dict.fromkeys(data.X.columns.difference(columns), "not chosen"),
    )


def _splits(data: Prepared, latest: Any, seed: int) -> tuple[str | None, list[Split], list[Split]]:
    """The latest cohort, the splits that give the scores, and any to show beside them."""
    classes = data.truth if data.target.classes else None
    random = held_out_splits(len(data.X), seed, classes=classes, groups=data.groups)
    if data.cohort is None:
        return None, random, []
    name, split = cohort_split(data.table[data.cohort], latest)
    return name, [split], random


def _test(
    learner: Learner, data: Prepared, split: Split, n_shuffled: int
) -> tuple[Predictions, pd.DataFrame | None]:
    """Train on one side of a split, predict the other, and try each column on some of its rows."""
    estimator, columns = learner.fit(data, split[0])
    X = data.table[columns]
    predictions = Predictions.of(estimator, X.iloc[split[1]], data.target)
    if not n_shuffled:
        return predictions, None
    rows = np.random.default_rng(learner.seed).permutation(split[1])[:n_shuffled]
    return predictions, added_errors(estimator, X.iloc[rows], data.truth[rows], data.target)
