"""The report of `edutree compare`."""

from typing import Any

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.evaluation.compare import FORMULA
from edutree.evaluation.metrics import TITLES
from edutree.evaluation.models import MODELS
from edutree.plots import charts
from edutree.plots.style import COLOURS, HALF
from edutree.report import comparison_verdict
from edutree.report.labels import class_labels
from edutree.report.parts import Block, Bullets, Picture, Section, Table, render
from edutree.report.score_table import shown
from edutree.report.study_report import MEANINGS, MOST_CLASSES_DRAWN, confusion_figure, data_section
from edutree.study.comparison import ComparisonStudy
from edutree.wording import counted

_DRAWN = ("accuracy", "macro_f1", "auc", "log_loss", "quadratic_kappa", "rmse", "mae", "hit_rate")
_MOST_ROC_CLASSES = 6


def comparison_report(compared: ComparisonStudy, source: str = "") -> str:
    """The HTML page. `source` names the data."""
    models = counted(len(compared.comparison.summary), "model")
    facts = filter(None, [source, counted(compared.n_rows, "row"), models])
    doubts = Bullets(comparison_verdict.doubts(compared), "Where not to trust it", warning=True)
    sections = [
        Section("In short", [*comparison_verdict.summary(compared), doubts]),
        _scores(compared),
        _leads(compared),
        _classes(compared),
        _models(compared),
        data_section(compared.uses, compared.findings, compared.target),
    ]
    title = f"Models for {compared.codebook.name(compared.target.name)}"
    return render(title, " · ".join(facts), sections)


def _scores(compared: ComparisonStudy) -> Section:
    comparison, table = compared.comparison, comparison_verdict.score_table(compared)
    means = comparison.summary.dropna(axis=1, how="all")
    meanings = " ".join(text for name, text in MEANINGS.items() if name in means)
    blocks: list[Block] = [
        comparison_verdict.how_tested(compared),
        Table(table, caption=meanings, formats=dict.fromkeys(table.columns[1:], "{}")),
        "In each plot the dot is the mean, the line its 95% interval, and a tick is one split.",
    ]
    for name in dict.fromkeys([comparison.score, *_DRAWN]):
        if name in means:
            blocks.append(Picture(comparison.plot(name), TITLES[name]))
    seconds = means["fit_seconds"].sort_values()
    bars = charts.bars(list(seconds.index), seconds.round(2), "Seconds a fit", width=HALF)
    return Section("Scores on unseen students", [*blocks, Picture(bars, "Time")])


def _leads(compared: ComparisonStudy) -> Section:
    comparison = compared.comparison
    score, leads = comparison.score, comparison.leads()
    table = pd.DataFrame(
        {
            "Model": leads.index,
            f"Behind {comparison.best} by": [shown(score, lead) for lead in leads["lead"]],
            "p": ["under 0.001" if p < 0.001 else shown("p", p) for p in leads["p_value"]],
            "More than noise": leads["more_than_noise"]
            .astype(object)
            .mask(leads["too_small"], "too small to matter"),
        }
    )
    caption = (
        f"Gaps in {comparison_verdict.in_words(score)}. The models meet the same students, "
        "so a gap can be clear even where the intervals above overlap. p is how often luck alone "
        "would give such a gap, allowing for the number of models; under 0.05 is more than noise. "
        "A gap under half a point, or under 1% of an error, is too small to matter."
    )
    block = Table(table, caption=caption, formats=dict.fromkeys(table.columns[1:], "{}"))
    return Section("Is the lead more than noise?", [block] if len(leads) else [])


def _classes(compared: ComparisonStudy) -> Section:
    comparison, every = compared.comparison, compared.target.classes
    classes = [label for label in every if comparison.class_sizes[label] >= SMALLEST_GROUP]
    if not classes:
        return Section("", [])
    models, labels = comparison.summary.index, class_labels(compared.target, compared.codebook)
    # `loc` would take the classes False and True for a mask.
    each = {name: comparison.per_class(name).reindex(classes) for name in models}
    blocks: list[Block] = [
        "Precision: of those predicted to be in the class, the share who are. Recall: of those in "
        "it, the share found. F1 balances the two."
    ]
    if len(classes) < len(every):
        blocks.append(f"Classes with fewer than {SMALLEST_GROUP} students are not shown.")
    for title, rate in {"Precision": "precision", "Recall": "recall", "F1": "f1"}.items():
        wide = pd.DataFrame({name: each[name][rate] for name in models}).T
        wide = wide.rename(columns=lambda label: str(labels[label]))
        blocks.append(Table(wide.reset_index(names="Model", allow_duplicates=True), title))
    if len(every) <= MOST_CLASSES_DRAWN:
        counts = comparison.confusion(), comparison.confusion_students()
        figure = confusion_figure(
            *(table.reindex(classes).rename(index=labels, columns=labels) for table in counts)
        )
        caption = "Summed over the splits, so a student may count more than once."
        blocks.append(Picture(figure, f"Confusion matrix of {comparison.best}", caption))
    return Section("Class by class", [*blocks, *_roc_curves(compared, classes)])


def _roc_curves(compared: ComparisonStudy, classes: list[Any]) -> list[Block]:
    comparison = compared.comparison
    if "auc" not in comparison.summary:
        return []
    models = comparison.summary["auc"].dropna().index[: len(COLOURS)]
    curves = {name: comparison.roc(name) for name in models}
    if len(compared.target.classes) == 2:
        # The curves of two classes mirror each other, so the rarer one is enough.
        classes = [min(classes, key=comparison.class_sizes.__getitem__)]
    pictures: list[Block] = []
    for label in classes[:_MOST_ROC_CLASSES]:
        lines = {name: (curve.index, curve[label]) for name, curve in curves.items()}
        figure = charts.curves(
            lines, "False alarms among the others", "Found in the class", diagonal="guessing"
        )
        name = class_labels(compared.target, compared.codebook)[label]
        pictures.append(Picture(figure, f"ROC curves: {name} against the rest"))
    return pictures


def _models(compared: ComparisonStudy) -> Section:
    comparison = compared.comparison
    about = {name: model.summary for name, model in MODELS.items()}
    about[FORMULA] = (
        "the school's present formula. Its own labels, or numbers on the outcome's scale, stand as "
        "they are. Points, and its probabilities, come through a linear model of that column alone"
    )
    items = [f"{name}: {about[name]}." for name in comparison.summary.index if name in about]
    # An error's own text may quote a student's record.
    failures = [
        f"{name} failed with {error.partition(':')[0]}; the message is in scores.csv."
        for name, error in comparison.failures.items()
    ]
    return Section("The models", [Bullets(items), Bullets(failures, warning=True)])
