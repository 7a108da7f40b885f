"""Score a model on students that it has not seen, then fit it on all of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from edutree.advising.assessment import Assessment, HeldOut
from edutree.advising.cohorts import cohort_split
from edutree.advising.forecast import Forecast
from edutree.advising.learner import Budget, Learner
from edutree.advising.outcomes import read_outcome, usual_outcomes
from edutree.advising.preparation import Prepared
from edutree.advising.ranking import Top
from edutree.advising.rivals import rivals
from edutree.advising.study import Study
from edutree.advising.summaries import Floats, summarise
from edutree.advising.target import Target
from edutree.advising.uncertainty import Uncertainty
from edutree.evaluation.metrics import usual_tolerance
from edutree.runtime import progress_bar
from edutree.splits import Split, held_out_splits

_ROWS_FOR_SHUFFLING = 500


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
    if random_splits:
        trials["random_split"] = (learner, random_splits)

    forecasts = {}
    with progress_bar(verbose, sum(len(parts) for _, parts in trials.values()) + 1) as advance:
        for name, (contender, parts) in trials.items():
            each = []
            for split in parts:
                each.append(contender.forecast(data, split))
                advance("testing on held-out students")
            forecasts[name] = Forecast.joined(each)
        estimator, columns = learner.fit(data, slice(None))
        advance("fitted on all students")

    sides = {name: HeldOut.of(data, parts) for name, (_, parts) in trials.items()}
    held_out, forecast = sides["model"], forecasts["model"]
    uncertainty = Uncertainty.of(held_out.truth, forecast, confidence)
    assessment = Assessment(
        n_rows=len(data.X),
        n_held_out=len(held_out.rows),
        latest_cohort=latest_cohort,
        tolerance=tolerance,
        top=str(top),
        scores={name: sides[name].scores(forecasts[name], tolerance) for name in trials},
        tables=held_out.tables(forecast, uncertainty, outcomes, top),
    )
    X = data.X[columns]
    return Study(
        estimator=estimator,
        model_name=model_name,
        target=target,
        id_column=data.id,
        columns=summarise(X, _importances(estimator, X, target).tolist()),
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


def _importances(estimator: Any, X: pd.DataFrame, target: Target) -> Floats:
    """Each column's share: the model's own or else by how much shuffling it moves the answers."""
    if hasattr(estimator, "feature_importances_"):
        return np.asarray(estimator.feature_importances_, dtype=np.float64)

    def answers(frame: pd.DataFrame) -> Floats:
        forecast = Forecast.of(estimator, frame, target)
        return forecast.probabilities if target.classes else forecast.predicted

    sample = X.sample(min(len(X), _ROWS_FOR_SHUFFLING), random_state=0)
    usual = answers(sample)
    shuffled = (sample.assign(**{name: cells.array[::-1]}) for name, cells in sample.items())
    moves = np.array([np.abs(answers(frame) - usual).mean() for frame in shuffled])
    return np.asarray(moves / (moves.sum() or 1))
