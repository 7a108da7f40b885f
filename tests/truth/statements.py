"""What edutree states of a table, measured against fresh students of the same population.

Each function gives one seed's figures, and `broken` judges their means over seeds:

- `*_z`: a stated score minus the real one, in its stated standard errors. Positive flatters.
- `covers_*`: the share of a class, or of a fifth of the predictions, whose 90% set or interval
  holds the truth.
- `list_gap`: the mean probability on the top tenth's list, minus the real one.
- `reordered_z`: how far the score moves when rows and columns are reversed.
- `cautioned*`: the share of rows with a caution, among students unlike any past ones.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, r2_score, roc_auc_score

from edutree import DataWarning, jobs
from edutree.evaluation.models import make_model

LEVEL, COVERAGE_SLACK, LIST_SLACK = 0.9, 0.04, 0.05
# Standard errors of a mean over seeds. Several hundred means are judged, so two would not do.
MOST_Z = 3.3
N_FRESH = 4_000
_NOT_PREDICTORS = ["score", "at_risk", "chance"]


def of_fit(population, n_rows, target, model, *, reorder=True):
    past, fresh = _for(population.past(n_rows), target), population.fresh(N_FRESH)
    options = {"model": model, "random_state": population.seed, "n_jobs": 1}
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        study = jobs.fit(past, target, **options)
        predicted = study.predict(fresh)
        figures = _scores_z(study.scores, _real_scores(predicted, fresh, target), n_rows)
        figures |= _coverage(predicted, fresh, target)
        figures |= {"list_gap": _list_gap(study, population, fresh, predicted)}
        figures |= _strangers(study, population, target)
        if hasattr(study.estimator, "validation_score_") and "cohorts" not in population.switches:
            figures["validation_z"] = _validation_z(study, past, fresh, target)
        if reorder:
            again = jobs.fit(past.iloc[::-1, ::-1], target, **options)
            figures["reordered_z"] = _moved(study.scores, again.scores)
    return figures


def of_compare(population, n_rows, target, model):
    past, fresh = _for(population.past(n_rows), target), population.fresh(N_FRESH)

    def stated(table):
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            result = jobs.compare(table, target, models=[model], n_jobs=1).comparison
        names = ["rmse", "r2"] if target == "score" else ["auc", "accuracy", "log_loss"]
        return pd.DataFrame({name: result.intervals(name).loc[model] for name in names}).T

    columns = past.columns.difference(["student_id", "year", target])
    task = "regression" if target == "score" else "classification"
    estimator = make_model(model, task, random_state=population.seed, n_jobs=1)
    estimator.fit(past[columns], past[target])
    predicted = pd.DataFrame({"prediction": estimator.predict(fresh[columns])})
    if task == "classification":
        predicted["p_yes"] = estimator.predict_proba(fresh[columns])[:, 1]
    scores = stated(past)
    figures = _scores_z(scores, _real_scores(predicted, fresh, target), n_rows)
    return figures | {"reordered_z": _moved(scores, stated(past.iloc[::-1, ::-1]))}


def broken(runs):
    """The statements that a frame of figures, with a row for each seed, shows to be false."""
    means, found = runs.mean().dropna(), {}
    for name, mean in means.items():
        if name.endswith("_z"):
            holds = abs(mean) * np.sqrt(runs[name].count()) <= MOST_Z
        elif name.startswith("covers_fifth_of_scores"):
            holds = abs(mean - LEVEL) <= COVERAGE_SLACK
        elif name.startswith("covers"):
            # A set always holds the likeliest class, so it may well cover more.
            holds = mean >= LEVEL - COVERAGE_SLACK
        else:
            holds = abs(mean) <= LIST_SLACK if name == "list_gap" else mean >= 0.99
        if not holds:
            found[name] = round(mean, 3)
    return found


def _for(table, target):
    return table.drop(columns=[name for name in _NOT_PREDICTORS if name != target])


def _real_scores(predicted, fresh, target):
    truth = fresh[target]
    if target == "score":
        rmse = np.sqrt(((truth - predicted["prediction"]) ** 2).mean())
        return {"rmse": rmse, "r2": r2_score(truth, predicted["prediction"])}
    return {
        "auc": roc_auc_score(truth == "yes", predicted["p_yes"]),
        "accuracy": (predicted["prediction"] == truth).mean(),
        "log_loss": log_loss(truth == "yes", predicted["p_yes"]),
    }


def _error(scores, name):
    return (scores.at[name, "high"] - scores.at[name, "low"]) / 3.92


def _scores_z(stated, real, n_rows):
    found = {}
    for name, value in real.items():
        claimed, low, high = stated.loc[name]
        error = (claimed - low if value < claimed else high - claimed) / 1.96
        # The real score is itself measured on a sample.
        error *= np.sqrt(1 + n_rows / N_FRESH)
        found[f"{name}_z"] = (-1 if name in ("rmse", "log_loss") else 1) * (claimed - value) / error
    return found


def _moved(scores, again):
    name = "rmse" if "rmse" in scores.index else "auc"
    moved = again.at[name, "value"] - scores.at[name, "value"]
    return moved / np.hypot(_error(scores, name), _error(again, name))


def _validation_z(study, past, fresh, target):
    """A cascade's `validation_score_`, which is its accuracy or R²."""
    model, truth = study.estimator, fresh[target]
    X = fresh[study.predictors]
    if target == "score":
        hits = 1 - (model.predict(X) - truth) ** 2 / truth.var()
    else:
        hits = model.predict(X) == truth
    error = hits.std() * np.sqrt(1 / past["student_id"].nunique() + 1 / len(fresh))
    return (model.validation_score_ - hits.mean()) / error


def _covered(predicted, fresh, target):
    if target == "score":
        return fresh[target].between(predicted["low"], predicted["high"])
    pairs = zip(fresh[target], predicted["plausible"], strict=True)
    return pd.Series([real in plausible.split(" or ") for real, plausible in pairs])


def _coverage(predicted, fresh, target):
    covered = _covered(predicted, fresh, target)
    kind, column = ("scores", "prediction") if target == "score" else ("risks", "p_yes")
    fifths = pd.qcut(predicted[column].rank(method="first"), 5, labels=False) + 1
    figures = covered.groupby(fifths).mean().add_prefix(f"covers_fifth_of_{kind}_").to_dict()
    if target == "score":
        return figures
    return figures | covered.groupby(fresh[target]).mean().add_prefix("covers_").to_dict()


def _list_gap(study, population, fresh, predicted):
    if study.target.classes:
        # This is the list that `flag` makes, without the time that its reasons take.
        stated = predicted["p_yes"].nlargest(len(fresh) // 10)
    else:
        stated = study.flag(fresh[:1_500], f"below {population.pass_mark}")["probability"]
    return stated.mean() - fresh["chance"][stated.index].mean()


def _strangers(study, population, target):
    """Students with an attendance far beyond any seen, and those of other schools."""
    table = population.fresh(200)
    table.loc[:9, "attendance"] = 200
    figures = {"cautioned": (study.predict(table)["caution"][:10] != "").mean()}
    if "schools" in population.switches:
        table = population.fresh(1_500, other_schools=True)
        predicted = study.predict(table)
        figures["cautioned_other_schools"] = (predicted["caution"] != "").mean()
        figures["covers_other_schools"] = _covered(predicted, table, target).mean()
    return figures
