"""What a comparison keeps of one model on one split."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from edutree.evaluation import metrics
from edutree.evaluation.dataset import Dataset
from edutree.evaluation.predictions import Predictions
from edutree.evaluation.splits import Split
from edutree.evaluation.step import Evaluation, HeldOut, HitRule, Learner, evaluate
from edutree.splits import fold_numbers

FALSE_ALARM_RATES = np.linspace(0, 1, 201)
# Fewer splits say too little about a score's spread, so each is also jackknifed.
ENOUGH_SPLITS = 5
_JACKKNIFE_PARTS = 10
# A single split says nothing of the seed's luck, so it is fitted with these other seeds too.
_OTHER_SEEDS = (1, 2)


@dataclass
class Trial:
    """The scores of one fit, or the `error` that ended it."""

    error: str | None = None
    test_share: float = np.nan
    scores: dict[str, float] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    jackknife: pd.DataFrame | None = None
    """The scores with each tenth of the test rows left out in turn."""
    by_seed: pd.DataFrame | None = None
    """The scores of this fit, and of the same with other seeds."""
    per_class: pd.DataFrame | None = None
    confusion: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None
    labels: HeldOut | None = None
    """The predicted classes, from which different students are counted. A comparison drops them."""


def run_trial(
    learner: Learner, data: Dataset, split: Split, hit_rule: HitRule, n_splits: int
) -> Trial:
    """Evaluate a model on a split. A failure is recorded, so that the other models go on."""
    try:
        trial = _totals(evaluation := evaluate(learner, data, split), hit_rule)
        trial.test_share = len(split[1]) / sum(map(len, split))
        if n_splits < ENOUGH_SPLITS:
            trial.jackknife = _jackknife(evaluation.held_out, hit_rule)
        if n_splits == 1:
            others = (
                _values(evaluate(learner.reseeded(step), data, split).held_out, hit_rule)
                if learner.has_seed
                else trial.scores
                for step in _OTHER_SEEDS
            )
            trial.by_seed = pd.DataFrame([trial.scores, *others])
    except Exception as error:
        return Trial(error=f"{type(error).__name__}: {str(error).strip()}")
    return trial


def _totals(evaluation: Evaluation, hit_rule: HitRule) -> Trial:
    held_out = evaluation.held_out
    trial = Trial(scores=_values(held_out, hit_rule), seconds=evaluation.seconds)
    if held_out.data.target.classes:
        trial.per_class = held_out.per_class(intervals=False)
        trial.confusion = held_out.confusion()
        labels = held_out.predictions.predicted
        trial.labels = replace(
            held_out, predictions=Predictions(labels, np.empty((len(labels), 0)))
        )
        trial.roc = _roc(held_out) if held_out.predictions.probabilities.size else None
    return trial


def _values(held_out: HeldOut, hit_rule: HitRule) -> dict[str, float]:
    return dict(held_out.scores(hit_rule, intervals=False)["value"])


def _jackknife(held_out: HeldOut, hit_rule: HitRule) -> pd.DataFrame:
    parts = fold_numbers(len(held_out.rows), _JACKKNIFE_PARTS, 0, groups=held_out.groups)
    return pd.DataFrame(_values(held_out.take(parts != p), hit_rule) for p in np.unique(parts))


def _roc(held_out: HeldOut) -> pd.DataFrame:
    """Each class against the rest."""
    curves = [
        metrics.recall_at(FALSE_ALARM_RATES, held_out.truth == position, chances)
        for position, chances in enumerate(held_out.predictions.probabilities.T)
    ]
    rates = pd.Index(FALSE_ALARM_RATES, name="false_alarm_rate")
    return pd.DataFrame(np.column_stack(curves), rates, list(held_out.data.target.classes))
