"""LIGHT-XDF and ADA-MDF, each against its paper's comparison models."""

import numpy as np
import pandas as pd

from benches.datasets import covenant, table
from benches.experiments.runner import by_table, clear_leads, markdown, with_intervals
from edutree import AdaMDFClassifier, LightXDFClassifier, make_students, synthetic
from edutree.evaluation.baselines import FormulaClassifier
from edutree.evaluation.metrics import TITLES
from edutree.evaluation.models import make_model
from edutree.plots import charts
from edutree.plots.style import drawing, styled, to_svg

# Our copy's three largest departments.
DEPARTMENTS = {
    "covenant-electrical": "Elect & Elect Engineering",
    "covenant-computer": "Computer Engineering",
    "covenant-information": "Info & Comm Engineering",
}
LIGHT_XDF_TABLES = [*DEPARTMENTS, "wine-red", "wine-white", "dry-bean", "adult", "bank"]
LIGHT_XDF_MODELS = [
    "light-xdf",
    "cascade",
    "lightgbm-cascade",
    "deep-forest",
    "ada-mdf",
    "random-forest",
    "lightgbm",
    "xgboost",
    "svm",
    "knn",
    "naive-bayes",
]
ADA_MDF_TABLES = ["xAPI", "synthetic-need", "dropout"]
ADA_MDF_MODELS = [
    "ada-mdf",
    "cascade",
    "deep-forest",
    "random-forest",
    "lightgbm",
    "xgboost",
    "gradient-boosting",
]
ORDERS = {
    "synthetic-need": ["low", "middle", "high"],
    "dropout": ["Dropout", "Enrolled", "Graduate"],
    "xAPI": ["L", "M", "H"],
}


def light_xdf(runner, tables):
    makers = _makers(LIGHT_XDF_MODELS, LightXDFClassifier)
    results = {
        name: runner.compare(name, makers, *_table(name), "classification", 0.3) for name in tables
    }
    for score in ("accuracy", "macro_recall", "macro_f1", "auc"):
        yield _scores(results, score)
    _plot_leads(results, "accuracy", list(makers)[:3], runner.folder / "light-xdf.png")
    yield markdown("CPU seconds a fit", by_table(results, "fit_cpu_seconds"), 2)
    title = "Where LIGHT-XDF's accuracy differs by more than noise"
    yield markdown(title, clear_leads(results, "accuracy", "light-xdf"))


def ada_mdf(runner, tables):
    results = {}
    for name in tables:
        X, y = _table(name)
        makers = _makers(ADA_MDF_MODELS, AdaMDFClassifier)
        if name == "synthetic-need":
            makers["points formula"] = lambda seed, threads: PointsFormula("points")
        results[name] = runner.compare(
            name, makers, X, y, "classification", 0.2, order=ORDERS.get(name)
        )
    for score in ("macro_f1", "accuracy", "auc"):
        yield _scores(results, score)
    yield markdown("CPU seconds a fit", by_table(results, "fit_cpu_seconds"), 2)
    title = "Where ADA-MDF's macro F1 differs by more than noise"
    yield markdown(title, clear_leads(results, "macro_f1", "ada-mdf"))
    for name, result in results.items():
        yield from _by_class(runner, name, result)


class PointsFormula(FormulaClassifier):
    """Stands in for a university's formula: the sum of the indicators, each scaled to [0, 1]."""

    def fit(self, X, y):
        self.highest_ = X.max().clip(lower=1)
        return super().fit(self._points(X), y)

    def predict(self, X):
        return super().predict(self._points(X))

    def predict_proba(self, X):
        return super().predict_proba(self._points(X))

    def _points(self, X):
        return (X / self.highest_).sum(axis=1).to_frame(self.column)


def _by_class(runner, name, result):
    models = result.scores.index.unique("model")
    rates = {m: result.per_class(m)[["precision", "recall", "f1"]].stack() for m in models}
    wide = pd.DataFrame(rates).T
    wide = wide.set_axis([f"{label} {rate}" for label, rate in wide.columns], axis=1)
    yield markdown(f"{name}: each class", wide, best=max)
    if "ada-mdf" in models:
        title = f"{name}: ADA-MDF's real (rows) and predicted classes, over all runs"
        yield markdown(title, result.confusion("ada-mdf"))
        lines = {label: (roc.index, roc) for label, roc in result.roc("ada-mdf").items()}
        figure = charts.curves(lines, "False alarms", "Recall", diagonal="chance")
        (runner.folder / f"ada-mdf-roc-{name}.svg").write_text(to_svg(figure), encoding="utf-8")


def _scores(results, score):
    return markdown(TITLES[score], with_intervals(results, score))


def _plot_leads(results, score, models, path):
    """How far each model is ahead of a random forest on the same splits, with 95% intervals."""
    if any("random-forest" not in result.summary.index for result in results.values()):
        return
    leads = [result.leads(score, of="random-forest").reindex(models) for result in results.values()]
    with drawing(7.5, 4) as (figure, axes):
        for place, model in enumerate(models):
            own = -100 * pd.DataFrame([lead.loc[model, ["lead", "low"]] for lead in leads])
            heights = np.arange(len(own)) + 0.22 * (place - 1)
            axes.errorbar(own["lead"], heights, xerr=own["low"] - own["lead"], fmt="o", label=model)
        axes.axvline(0, color="grey", linewidth=1)
        axes.set_yticks(range(len(results)), list(results))
        axes.invert_yaxis()
        axes.set_xlabel(f"{TITLES[score]}: points ahead of a random forest")
        axes.legend(loc="lower right")
    with styled():
        figure.savefig(path, dpi=110)


def _makers(names, paper):
    """The paper's cascade by default and as published, and then the other models."""
    first, *others = names
    return {
        first: _maker(first),
        "published": lambda seed, threads: paper.published(random_state=seed, n_jobs=threads),
        **{name: _maker(name) for name in others},
    }


def _maker(name):
    return lambda seed, threads: make_model(
        name, "classification", random_state=seed, n_jobs=threads
    )


def _table(name):
    if name == "synthetic-need":
        students = make_students(3700)
        return students[synthetic.NEED_INDICATORS], students["need_grade"]
    if name in DEPARTMENTS:
        rows = covenant()[covenant()["department"] == DEPARTMENTS[name]]
        return rows[["entry", "year_1", "year_2"]], rows["degree"]
    return table(name)
