"""What a comparison shows, in plain sentences and one table, for the report and the terminal."""

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.evaluation.compare import FORMULA
from edutree.evaluation.comparison import Comparison
from edutree.evaluation.metrics import TITLES
from edutree.evaluation.models import MODELS, PLAIN_BASELINE
from edutree.report.doubts import untested_classes
from edutree.report.labels import class_labels
from edutree.report.score_table import shown
from edutree.study.comparison import ComparisonStudy
from edutree.wording import listed

_ONLY_IN_FULL = {"macro_precision", "macro_recall"}


def summary(compared: ComparisonStudy) -> list[str]:
    """Which model is best, and which others cannot be told from it."""
    comparison = compared.comparison
    score, best, leads = comparison.score, comparison.best, comparison.leads()
    value, low, high = (shown(score, figure) for figure in comparison.intervals().loc[best])
    has = "has the best" if len(leads) else "is the only model with a result for"
    lines = [f"The model {best} {has} {in_words(score)}: {value} (95% interval {low} to {high})."]
    clear = leads["more_than_noise"]
    if clear.any():
        lines.append(f"Its lead over {_names(leads.index[clear])} is more than noise.")
    if (small := leads["too_small"]).any():
        lines.append(f"Its lead over {_names(leads.index[small])} is too small to matter.")
    if (unclear := ~clear & ~small).any():
        lines.append(
            f"Its lead over {_names(leads.index[unclear])} could be chance, so with other students "
            "or another seed the order may differ."
        )
    guess = PLAIN_BASELINE[compared.target.task]
    if guess in comparison.summary.index and not _any_beats(comparison, guess):
        lines.append("No model has shown that it does better than the same guess for everyone.")
    if FORMULA in comparison.summary.index:
        lines.append(_against_formula(compared))
    if comparison.failures:
        lines.append(
            f"There is no result for {_names(pd.Index(comparison.failures))}, which failed."
        )
    if best in MODELS and MODELS[best].storable and best != guess:
        lines.append(f"To train and save it, fit with `model={best!r}`.")
    return lines


def doubts(compared: ComparisonStudy) -> list[str]:
    """Where not to trust the comparison."""
    labels, sizes = (
        class_labels(compared.target, compared.codebook),
        compared.comparison.class_sizes,
    )
    small = [str(labels[label]) for label, size in sizes.items() if size < SMALLEST_GROUP]
    return [*(f.text for f in compared.findings if f.warning), *untested_classes(small)]


def how_tested(compared: ComparisonStudy) -> str:
    comparison = compared.comparison
    if compared.latest_cohort is not None:
        how = f"trained on the earlier cohorts and tested on {compared.latest_cohort}"
    else:
        times = "one random split" if comparison.n_splits == 1 else "random splits"
        count = "" if comparison.n_splits == 1 else f"the same {comparison.n_splits} "
        how = f"tested on {count}{times}, with {comparison.test_share:.0%} of the rows held out"
    hits = f" A hit is a prediction {compared.hit_rule}." if compared.hit_rule else ""
    return f"Every model was {how}.{hits}"


def score_table(compared: ComparisonStudy, *, brief: bool = False) -> pd.DataFrame:
    """A row a model, the best first, as text."""
    means = compared.comparison.summary
    table = {"Model": list(means.index)}
    for name, values in means.items():
        if name in TITLES and (name not in _ONLY_IN_FULL or not brief):
            table[TITLES[name]] = [shown(name, value) for value in values]
    table["Fit, s"] = [f"{seconds:.2f}" for seconds in means["fit_seconds"]]
    return pd.DataFrame(table)


def in_words(score: str) -> str:
    """A score's title inside a sentence."""
    if score == "two_grades_off":
        return "share two or more grades off"
    title = TITLES[score]
    return title if title.isupper() else title[0].lower() + title[1:]


def _any_beats(comparison: Comparison, guess: str) -> bool:
    """Whether some model is clearly ahead of `guess`, in the main score or in its ranking."""
    scores = comparison.summary.columns.intersection([comparison.score, "auc"])
    leads = pd.concat(comparison.leads(score, of=guess) for score in scores)
    return bool((leads["more_than_noise"] & (leads["lead"] < 0)).any())


def _against_formula(compared: ComparisonStudy) -> str:
    comparison = compared.comparison
    if comparison.best == FORMULA:
        return "No model does better than the present formula."
    score = "accuracy" if compared.target.classes else "mae"
    ours, theirs = (
        shown(score, comparison.summary.at[m, score]) for m in (comparison.best, FORMULA)
    )
    return f"The present formula's {in_words(score)} is {theirs}, against {ours}."


def _names(models: pd.Index) -> str:
    return listed(models, 30, quoted=False)
