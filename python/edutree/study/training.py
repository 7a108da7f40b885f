"""Score a model on students that it has not seen, then fit it on all of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from edutree.evaluation.library_models import LibraryModel
from edutree.evaluation.step import Evaluation, Fitted, HeldOut, evaluate
from edutree.prediction.past import summarise_past
from edutree.prediction.summaries import ColumnSummary, summarise
from edutree.runtime import progress_bar
from edutree.study.assessment import Assessment
from edutree.study.assessment_tables import assessment_tables
from edutree.study.calibrating import calibrate, unseen_scores
from edutree.study.conformal import too_few_for
from edutree.study.importance import added_errors, with_importances
from edutree.study.plan import Plan
from edutree.study.study import Study
from edutree.study.unseen import Unseen, harmful, unseen_predictions

# An eighth of the table within these bounds: fewer rows prove little, and more take too long.
_ROWS_TO_PROBE = (1_500, 5_000)


@dataclass(frozen=True)
class Probes:
    """What each fold's model said with a column shuffled, or with a category made unknown."""

    summaries: dict[str, ColumnSummary]
    added_errors: list[pd.DataFrame] = field(default_factory=list)
    unseen: list[dict[str, Unseen]] = field(default_factory=list)


@dataclass(frozen=True)
class Trained:
    """The `model` of all students, and what the plan's tests gave."""

    plan: Plan
    model: Fitted
    held_out: dict[str, HeldOut]
    probes: Probes


def train(plan: Plan) -> Trained:
    """Run the plan's tests, and fit the model that will be used."""
    n_fits = 1 + sum(len(splits) for _, splits in plan.tests.values())
    probes = Probes({s.name: s for s in summarise(plan.data.X, plan.settings.n_jobs)})
    held_out = {}
    with progress_bar(plan.settings.verbose, n_fits) as advance:
        for name, (learner, splits) in plan.tests.items():
            parts = []
            # Each fold's model is let go at once, since it may be large.
            for split in splits:
                evaluation = evaluate(learner, plan.data, split)
                parts.append(evaluation.held_out)
                _probe(plan, name, evaluation, probes)
                del evaluation
                advance("testing on held-out students")
            held_out[name] = HeldOut.joined(parts)
        model = plan.learner.fit(plan.data, slice(None))
        advance("fitted on all students")
    return Trained(plan, model, held_out, probes)


def make_study(trained: Trained) -> Study:
    """Boil the held-out predictions down to totals, and leave every row behind."""
    plan, probes, names = trained.plan, trained.probes, trained.model.columns or []
    data, settings = plan.data, plan.settings
    summaries = with_importances([probes.summaries[name] for name in names], probes.added_errors)
    unseen = harmful(probes.unseen, names)
    columns = [summary.column for summary in summaries]
    uncertainty, tests = calibrate(trained.held_out, unseen, columns, settings)
    held_out = tests["model"]
    tables = assessment_tables(plan, held_out, uncertainty)
    tables["unseen"] = unseen_scores(unseen, plan.hit_rule)
    assessment = Assessment(
        n_rows=len(data.X),
        n_held_out=len(held_out.rows),
        n_students=held_out.n_students,
        latest_cohort=plan.latest_cohort,
        tolerance=plan.hit_rule.tolerance,
        top=str(settings.top),
        scores={name: part.scores(plan.hit_rule) for name, part in tests.items()},
        tables={name: table for name, table in tables.items() if len(table)},
    )
    model = settings.model
    return Study(
        estimator=_storable(trained.model.estimator),
        model_name=model if isinstance(model, str) else type(model).__name__,
        target=data.target,
        id_column=data.id,
        columns=summaries,
        past=summarise_past(data, summaries),
        uncertainty=uncertainty,
        assessment=assessment,
        cleaning=data.cleaning,
        codebook=data.codebook,
        findings=(*data.findings, *too_few_for(settings.confidence, held_out)),
        uses=data.uses | dict.fromkeys(data.X.columns.difference(names), "not chosen"),
    )


def _storable(estimator: Any) -> Any:
    return estimator.storable() if isinstance(estimator, LibraryModel) else estimator


def _probe(plan: Plan, test: str, evaluation: Evaluation, probes: Probes) -> None:
    """Add to `probes` what one fold of a test shows, on a random sample of its rows."""
    model, held_out, data = evaluation.model, evaluation.held_out, plan.data
    n_rows = int(np.clip(len(data.X) // 8, *_ROWS_TO_PROBE)) // len(plan.tests[test][1])
    generator = np.random.default_rng(plan.settings.seed)
    sample = held_out.take(generator.permutation(len(held_out.rows))[:n_rows])
    # Columns are judged on a random split, whose model is most like the one fitted on all cohorts.
    if test == ("random_split" if "random_split" in plan.tests else "model"):
        X = data.features(sample.rows, model.columns)
        probes.added_errors.append(added_errors(model.estimator, X, sample.truth, data.target))
    if test == "model":
        columns = [probes.summaries[name].column for name in model.columns or []]
        probes.unseen.append(unseen_predictions(model, sample, columns))
