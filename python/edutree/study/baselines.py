"""What a model is scored beside."""

from collections.abc import Sequence
from dataclasses import replace

from edutree.checks.preparation import Prepared
from edutree.evaluation.baselines import FormulaClassifier, FormulaRegressor
from edutree.evaluation.models import PLAIN_BASELINE, make_model
from edutree.study.learner import Learner


def rivals(
    learner: Learner, data: Prepared, history: Sequence[Sequence[str]]
) -> dict[str, Learner]:
    """A plain baseline and, where they apply, the formula, ridge, the last exam and all columns."""
    task, columns = data.target.task, learner.columns
    found = {"baseline": Learner(make_model(PLAIN_BASELINE[task], task), columns[:1])}
    if data.baseline is not None:
        formula = FormulaClassifier if task == "classes" else FormulaRegressor
        found["formula"] = Learner(formula(data.baseline), [data.baseline])
    if history and task == "numbers":
        found["ridge"] = Learner(make_model("ridge", task), columns)
        found["last_exam"] = Learner(make_model("last-exam", task, history=history), columns)
    if learner.max_columns is not None:
        found["all_columns"] = replace(learner, max_columns=None)
    return found
