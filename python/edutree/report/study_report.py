"""The report of `edutree fit`."""

from collections.abc import Iterable, Mapping

import pandas as pd
from matplotlib.figure import Figure

from edutree.checks.findings import Finding
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.evaluation.models import MODELS
from edutree.evaluation.target import Target
from edutree.plots import charts
from edutree.plots.style import FULL, HALF
from edutree.report import verdict
from edutree.report.doubts import doubts
from edutree.report.labels import labelled
from edutree.report.list_sections import audit_section, reach_section, with_interval
from edutree.report.parts import Block, Bullets, Picture, Section, Table, Tiles, render
from edutree.report.score_table import score_table, shown
from edutree.study.study import Study
from edutree.wording import counted, listed, number, percent

_MOST_BARS = 15
MOST_CLASSES_DRAWN = 26
MEANINGS = {
    "accuracy": "Accuracy is the share predicted right; macro scores count each class alike.",
    "auc": "AUC is the chance that a student in a class is ranked above one outside it; guessing "
    "gives 0.5.",
    "log_loss": "Log loss judges the probabilities, and lower is better.",
    "quadratic_kappa": "Quadratic kappa is 1 for full agreement and 0 for chance, and counts a far "
    "miss as worse than a near one.",
    "mae": "MAE is the average error, and RMSE an average that stresses large errors.",
    "r2": "R² is the share of the differences between students that is explained.",
}


def study_report(study: Study, source: str = "") -> str:
    """The HTML page. `source` names the data."""
    facts = [
        source,
        counted(study.assessment.n_rows, "row"),
        counted(len(study.columns), "predictor"),
    ]
    subtitle = " · ".join(filter(None, facts))
    return render(
        f"Predicting {study.codebook.name(study.target.name)}", subtitle, study_sections(study)
    )


def study_sections(study: Study) -> list[Section]:
    """The summary, and then the details."""
    study = labelled(study)
    return [
        _summary(study),
        reach_section(study),
        _scores(study),
        audit_section(study),
        _importances(study),
        _model(study),
        data_section(study.uses, study.findings, study.target),
    ]


def _summary(study: Study) -> Section:
    warnings = Bullets(doubts(study), "Where not to trust it", warning=True)
    return Section("In short", [*verdict.summary(study), _tiles(study), warnings])


def _tiles(study: Study) -> Tiles:
    assessment = study.assessment
    meanings = {
        "accuracy": "predicted right",
        "auc": "AUC",
        "two_grades_off": "two or more grades off",
        "mae": "average error",
        "hit_rate": f"within {number(assessment.tolerance or 0)} of the real score",
        "r2": "R²",
    }
    plain = assessment.scores["baseline"]["value"]
    tiles = [
        (shown(name, value), f"{meanings[name]}; baseline {shown(name, plain[name])}")
        for name, value in study.scores["value"].items()
        if name in meanings
    ]
    return Tiles([*tiles, (f"{assessment.n_students:,}", "students in the test")])


def _scores(study: Study) -> Section:
    table = score_table(study)
    meanings = " ".join(text for name, text in MEANINGS.items() if name in study.scores.index)
    scores = Table(table, caption=meanings, formats=dict.fromkeys(table.columns[1:], "{}"))
    details = _class_details(study) if study.target.classes else _number_details(study)
    return Section("Scores on unseen students", [verdict.how_tested(study), scores, *details])


def _class_details(study: Study) -> list[Block]:
    tables = study.assessment.tables
    blocks: list[Block] = []
    if "classes" in tables:
        blocks.append(_class_table(study))
    if "confusion" in tables and len(study.target.classes) <= MOST_CLASSES_DRAWN:
        figure = confusion_figure(tables["confusion"], tables["confusion_students"])
        blocks.append(Picture(figure, "Confusion matrix", "Right answers lie on the diagonal."))
    if "roc" in tables:
        figure = charts.curves(
            _lines(tables["roc"], "false_alarms", "caught"),
            "False alarms among the others",
            "Found in the class",
            diagonal="guessing",
        )
        blocks.append(Picture(figure, "ROC curves", "Nearer to the top left is better."))
        figure = charts.curves(
            _lines(tables["calibration"], "predicted", "real"),
            "Probability given",
            "Share really in the class",
            diagonal="exact",
            markers=True,
        )
        caption = "On the dotted line, a probability of 70% comes true seven times in ten."
        blocks.append(Picture(figure, "Calibration", caption))
    return [*blocks, *_close_cases(study)]


def confusion_figure(counts: pd.DataFrame, students: pd.DataFrame) -> Figure:
    """The `counts` of rows, but for cells that hold too few different `students`."""
    shown = counts.where(students >= SMALLEST_GROUP, students)
    return charts.confusion(shown, list(counts.columns), list(counts.index), SMALLEST_GROUP)


def _lines(table: pd.DataFrame, x: str, y: str) -> dict[str, tuple[pd.Series, pd.Series]]:
    return {name: (rows[x], rows[y]) for name, rows in table.groupby("class", sort=False)}


def _class_table(study: Study) -> Table:
    classes = study.assessment.tables["classes"]
    table = pd.DataFrame({"Class": classes.index, "Students": classes["rows"]})
    for title, name in {"Precision": "precision", "Recall": "recall", "F1": "f1"}.items():
        table[title] = with_interval(classes, name)
    caption = (
        "Precision: of those predicted to be in the class, the share who are. Recall: of those in "
        "it, the share found. F1 balances the two. 95% intervals are in brackets."
    )
    if len(classes) < len(study.target.classes):
        caption += f" Classes with fewer than {SMALLEST_GROUP} students in the test are not shown."
    return Table(table, "Class by class", caption, dict.fromkeys(table.columns[2:], "{}"))


def _close_cases(study: Study) -> list[Block]:
    review = study.assessment.tables.get("review", pd.DataFrame())
    items = [
        f"Each student gets a set of plausible classes, made to hold the real one for at least "
        f"{study.uncertainty.level:.0%} of the students in each class. Where it holds more than "
        "one, the prediction is marked for review, so that a person decides."
    ]
    for name, who in {"review": "were marked for review", "clear": "were clear cases"}.items():
        if name in review.index:
            share, accuracy = review.loc[name]
            items.append(f"{percent(share)} {who}, and {percent(accuracy)} of those were right.")
    return [Bullets(items, "Close cases", half=True)]


def _number_details(study: Study) -> list[Block]:
    bins = study.assessment.tables["calibration"]
    figure = charts.predicted_against_real(bins["predicted"], bins["real"], bins["spread"])
    caption = (
        "Each point is the mean of students with like predictions; its bar, one standard deviation "
        "each way, holds about two thirds of them."
    )
    scores = study.assessment.scores
    names = {
        "model": "the model",
        "all_columns": "all columns",
        **verdict.BASELINES,
        "baseline": "baseline",
    }
    rates = {
        name: scores[key].at["hit_rate", "value"] for key, name in names.items() if key in scores
    }
    within = f"Within {number(study.assessment.tolerance or 0)} of the real score"
    hits = charts.bars(list(rates), list(rates.values()), within, percent=True, width=HALF)
    return [Picture(figure, "Predicted against real scores", caption), Picture(hits, "Hit rate")]


def _importances(study: Study) -> Section:
    columns = sorted(study.columns, key=lambda summary: -summary.importance)[:_MOST_BARS]
    columns = [summary for summary in columns if summary.importance >= 0.005] or columns
    names, shares = [c.name for c in columns], [c.importance for c in columns]
    figure = charts.bars(
        names, shares, "Share of the error added by shuffling each column", percent=True
    )
    caption = (
        "Measured on held-out students. These columns go with the outcome; that does not make them "
        "its causes. Columns that say the same share the credit."
    )
    return Section("What the model relies on", [Picture(figure, "Importance of columns", caption)])


def _model(study: Study) -> Section:
    name, estimator = study.model_name, study.estimator
    kind = f"{name} ({MODELS[name].summary})" if name in MODELS else name
    blocks: list[Block] = [f"The model is {kind}. It predicts {study.target.describe()}."]
    if hasattr(estimator, "history_"):
        caption = (
            "Each layer combines its members' answers by these weights, and passes them on to the "
            "next; 'all' is the cascade so far. Loss and score are from the final fit's own "
            "folds, not from the test above."
        )
        layers = estimator.history_.drop(columns="seconds").rename(columns=str.capitalize)
        blocks.append(Table(layers, "Layers", caption, {"Weight": "{:.0%}"}))
    if isinstance(curve := getattr(estimator, "loss_curve_", None), pd.DataFrame):
        errors = curve.set_index("epoch").dropna(axis=1, how="all")
        lines = {name.removesuffix("_rmse"): (errors.index, rmse) for name, rmse in errors.items()}
        figure = charts.curves(lines, "Epoch", "RMSE", width=FULL)
        caption = f"The error after each pass over the data; the best was {estimator.best_epoch_}."
        blocks.append(Picture(figure, "Loss curve", caption))
    if getattr(estimator, "linear_", None) is not None:
        share = estimator.network_share_[0]
        blocks.append(
            f"The network corrects a ridge regression. Held-out students bore out {share:.0%} of "
            "its correction, and only that much of it is used."
        )
    return Section("The model", blocks)


def data_section(
    column_uses: Mapping[str, str], findings: Iterable[Finding], target: Target
) -> Section:
    """What became of each column, and what the checks found."""
    uses = pd.Series(column_uses)
    table = pd.DataFrame(
        {"Use": use[0].upper() + use[1:], "Columns": listed(names.index, 60, quoted=False)}
        for use, names in uses.groupby(uses, sort=False)
    )
    notes = [finding.text for finding in findings if not finding.warning]
    if bands := target.bands:
        starts = [f"{name} from {number(mark)}" for name, mark in list(bands.items())[1:]]
        notes.insert(0, f"The marks were cut into bands: {listed(starts, 30, quoted=False)}.")
    return Section("The data", [Table(table), Bullets(notes, "What the checks found")])
