"""Score a model on students that it has not seen, then fit it on all of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from edutree.evaluation.step import Evaluation, Fitted, HeldOut, evaluate
from edutree.prediction.past import summarise_past
from edutree.prediction.summaries import summarise
from edutree.prediction.uncertainty import Uncertainty
from edutree.runtime import progress_bar
from edutree.study.assessment import Assessment, assessment_tables
from edutree.study.importance import added_errors, with_importances
from edutree.study.plan import Plan
from edutree.study.study import Study

# An eighth of the table within these bounds: fewer rows prove little, and more take too long.
_ROWS_FOR_IMPORTANCE = (1_500, 5_000)


@dataclass(frozen=True)
class Trained:
    """The `model` of all students, and what the plan's tests gave."""

    plan: Plan
    model: Fitted
    held_out: dict[str, HeldOut]
    added_errors: list[pd.DataFrame]


def train(plan: Plan) -> Trained:
    """Run the plan's tests, and fit the model that will be used."""
    n_fits = 1 + sum(len(splits) for _, splits in plan.tests.values())
    held_out, errors = {}, []
    with progress_bar(plan.settings.verbose, n_fits) as advance:
        for name in plan.tests:
            held_out[name], added = _run_test(plan, name, advance)
            errors += added
        model = plan.learner.fit(plan.data, slice(None))
        advance("fitted on all students")
    return Trained(plan, model, held_out, errors)


def make_study(trained: Trained) -> Study:
    """Boil the held-out predictions down to totals, and leave every row behind."""
    plan, held_out = trained.plan, trained.held_out["model"]
    data, settings, columns = plan.data, plan.settings, trained.model.columns
    uncertainty = Uncertainty.of(held_out.truth, held_out.predictions, settings.confidence)
    assessment = Assessment(
        n_rows=len(data.X),
        n_held_out=len(held_out.rows),
        latest_cohort=plan.latest_cohort,
        tolerance=plan.hit_rule.tolerance,
        top=str(settings.top),
        scores={name: part.scores(plan.hit_rule) for name, part in trained.held_out.items()},
        tables=assessment_tables(plan, held_out, uncertainty),
    )
    summaries = with_importances(summarise(data.X[columns], settings.n_jobs), trained.added_errors)
    model = settings.model
    return Study(
        estimator=trained.model.estimator,
        model_name=model if isinstance(model, str) else type(model).__name__,
        target=data.target,
        id_column=data.id,
        columns=summaries,
        past=summarise_past(data, summaries),
        uncertainty=uncertainty,
        assessment=assessment,
        findings=tuple(data.findings),
        cleaning=data.cleaning,
        codebook=data.codebook,
        uses=data.uses | dict.fromkeys(data.X.columns.difference(columns), "not chosen"),
    )


def _run_test(
    plan: Plan, name: str, advance: Callable[[str], None]
) -> tuple[HeldOut, list[pd.DataFrame]]:
    """One test's predictions. Each fold's model is let go at once, since it may be large."""
    learner, splits = plan.tests[name]
    # Columns are judged on a random split, whose model is most like the one fitted on all cohorts.
    judges_columns = name == ("random_split" if "random_split" in plan.tests else "model")
    n_rows = int(np.clip(len(plan.data.X) // 8, *_ROWS_FOR_IMPORTANCE)) // len(splits)
    parts, errors = [], []
    for split in splits:
        evaluation = evaluate(learner, plan.data, split)
        parts.append(evaluation.held_out)
        if judges_columns:
            errors.append(_added_errors(evaluation, n_rows, plan.settings.seed))
        advance("testing on held-out students")
    return HeldOut.joined(parts), errors


def _added_errors(evaluation: Evaluation, n_rows: int, seed: int) -> pd.DataFrame:
    model, data = evaluation.model, evaluation.held_out.data
    rows = np.random.default_rng(seed).permutation(evaluation.held_out.rows)[:n_rows]
    X = data.features(rows, model.columns)
    return added_errors(model.estimator, X, data.truth[rows], data.target)
