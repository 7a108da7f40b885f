"""A study in a few plain sentences: how good the model is, and where not to trust it."""

import math

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.evaluation.metrics import LOWER_IS_BETTER
from edutree.prediction.cautions import NO_BETTER
from edutree.prediction.ranking import list_length
from edutree.study.study import Study
from edutree.wording import counted, listed, number, percent

RIVALS = {
    "formula": "the present formula",
    "ridge": "ridge regression",
    "last_exam": "same as the last exam",
}
_FEW_STUDENTS = 200
_MOST_GAPS_NAMED = 3
# How far outside its interval a group's expected rate must lie to be worth a warning.
_MISCALIBRATED = 0.02


def how_tested(study: Study) -> str:
    """Which students the scores come from."""
    assessment = study.assessment
    held_out, rows = f"{assessment.n_held_out:,}", f"{assessment.n_rows:,}"
    if assessment.latest_cohort is not None:
        test = (
            f"trained on the earlier cohorts and tested on the latest, {assessment.latest_cohort} "
            f"({held_out} students)"
        )
    elif assessment.n_held_out == assessment.n_rows:
        test = "tested on each fifth of the students in turn, after training on the others"
    else:
        test = f"tested on a random fifth of the students ({held_out}), after training on the rest"
    return f"The model was {test}. It was then fitted again on all {rows} rows."


def summary(study: Study) -> list[str]:
    """How good the model is beside what the school could do without it."""
    return [_quality(study), *_baselines(study), *_selection(study), *_reach(study)]


def doubts(study: Study) -> list[str]:
    """Where not to trust the model."""
    found = [finding.text for finding in study.findings if finding.warning]
    if not study.assessment.beats_guessing:
        found.insert(0, NO_BETTER)
    elif study.target.classes and _log_loss(study, "model") > _log_loss(study, "baseline"):
        found.append("Do not rely on its probabilities: they score worse than the baseline's.")
    if study.assessment.n_held_out < _FEW_STUDENTS:
        found.append(
            f"With only {study.assessment.n_held_out} test students, every score is rough."
        )
    return [*found, *_weak_classes(study), *_unequal_groups(study), *_next_cohort(study)]


def main_score(study: Study) -> str:
    """The score by which baselines are compared in words."""
    return "accuracy" if study.target.classes else "rmse"


def list_rows(study: Study) -> pd.DataFrame:
    """For each outcome, the row of the reach table that is nearest to the list asked for."""
    assessment = study.assessment
    if (reach := assessment.tables.get("reach")) is None:
        return pd.DataFrame()
    distance = (reach["students"] - list_length(assessment.top, assessment.n_held_out)).abs()
    return reach.loc[distance.groupby(reach["outcome"], sort=False).idxmin()]


def _quality(study: Study) -> str:
    scores, plain = study.scores, study.assessment.scores["baseline"]
    name = study.target.name
    if study.target.classes:
        value, low, high = scores.loc["accuracy"]
        return (
            f"On students it had not seen, the model got {name} right for {percent(value)} (likely "
            f"{percent(low)} to {percent(high)}). The baseline, always naming the commonest "
            f"class, gets {plain.at['accuracy', 'value']:.0%}."
        )
    text = (
        f"On students it had not seen, the model's {name} was off by "
        f"{number(scores.at['mae', 'value'], 3)} on average. The baseline, always naming the mean, "
        f"is off by {number(plain.at['mae', 'value'], 3)}."
    )
    if math.isfinite(margin := study.uncertainty.margin):
        text += (
            f" The model was within {number(margin, 3)} for {study.uncertainty.level:.0%} of them."
        )
    return text


def _baselines(study: Study) -> list[str]:
    score = main_score(study)
    _, low, high = study.scores.loc[score]
    found = []
    for key, name in RIVALS.items():
        if key not in study.assessment.scores:
            continue
        theirs = study.assessment.scores[key].at[score, "value"]
        if low <= theirs <= high:
            verdict = "is close to"
        else:
            verdict = "beats" if (theirs > high) == (score in LOWER_IS_BETTER) else "is worse than"
        who = f'"{name}"' if key == "last_exam" else name
        found.append(f"It {verdict} {who}: {_against(study, key)}.")
    return [" ".join(found)] if found else []


def _selection(study: Study) -> list[str]:
    if "all_columns" not in study.assessment.scores:
        return []
    return [
        f"It uses only {counted(len(study.columns), 'column')}: {listed(study.predictors, 15)}. "
        f"The cost of leaving out the others: {_against(study, 'all_columns')} with all columns."
    ]


def _against(study: Study, baseline: str) -> str:
    score = main_score(study)
    ours, theirs = (study.assessment.scores[key].at[score, "value"] for key in ("model", baseline))
    if score == "accuracy":
        return f"{ours:.1%} right against {theirs:.1%}"
    return f"RMSE {number(ours, 3)} against {number(theirs, 3)}"


def _reach(study: Study) -> list[str]:
    rows = list_rows(study)
    # Without `outcome=` there may be several, of which only the user knows the one that matters.
    if len(rows) != 1:
        return []
    row = rows.iloc[0]
    everyone = study.assessment.tables["reach"]["precision"].iloc[-1]
    return [
        f"Of the {row['share']:.0%} of students ranked highest for {row['outcome']}, "
        f"{row['precision']:.0%} really had that outcome, against {everyone:.0%} of all students. "
        f"That list reaches {row['recall']:.0%} of those who had it."
    ]


def _log_loss(study: Study, name: str) -> float:
    return float(study.assessment.scores[name].at["log_loss", "value"])


def _weak_classes(study: Study) -> list[str]:
    classes = study.assessment.tables.get("classes")
    if classes is None or (weak := classes[classes["recall"] < 0.5]).empty:
        return []
    shares = [f"{recall:.0%} of {name!r}" for name, recall in weak["recall"].items()]
    return [
        f"Its prediction finds only {listed(shares, 5, quoted=False)}. For such students use the "
        "probabilities, or a ranked list."
    ]


def _unequal_groups(study: Study) -> list[str]:
    if (audit := study.assessment.tables.get("audit")) is None:
        unseen = "audit" in study.uses.values()
        return [f"The audit has no group of {SMALLEST_GROUP} or more to show."] if unseen else []
    gaps = []
    for (outcome, column), rows in audit.dropna(subset="miss_rate").groupby(["outcome", "column"]):
        worst, best = rows.loc[rows["miss_rate"].idxmax()], rows.loc[rows["miss_rate"].idxmin()]
        if worst["miss_rate_low"] > best["miss_rate_high"]:
            text = (
                f"The list for {outcome} does not serve each {column} alike: it misses "
                f"{worst['miss_rate']:.0%} of the cases in the group {worst['group']!r} and "
                f"{best['miss_rate']:.0%} in {best['group']!r}."
            )
            gaps.append((worst["miss_rate"] - best["miss_rate"], text))
    beyond = (
        audit["expected"] - audit["expected"].clip(audit["real_low"], audit["real_high"])
    ).abs()
    if beyond.max() > _MISCALIBRATED:
        worst = audit.loc[beyond.idxmax()]
        way = "overestimates" if worst["expected"] > worst["real"] else "underestimates"
        text = (
            f"It {way} {worst['outcome']} where {worst['column']} is {worst['group']!r}: it "
            f"expected {worst['expected']:.0%}, and the real rate was {worst['real']:.0%}."
        )
        gaps.append((1, text))
    return [text for _, text in sorted(gaps, reverse=True)[:_MOST_GAPS_NAMED]]


def _next_cohort(study: Study) -> list[str]:
    scores = study.assessment.scores
    if "random_split" not in scores:
        return [
            "The test students came from the same years as those it learnt from. Expect it to do "
            "less well on a new cohort; `cohort=` measures how much."
        ]
    score = main_score(study)
    _, low, high = study.scores.loc[score]
    random = scores["random_split"].at[score, "value"]
    if not (random < low if score in LOWER_IS_BETTER else random > high):
        return ["It assumes that new students are like past ones. Fit it again every year."]
    return [
        f"It did worse on the latest cohort than on a random split, so cohorts differ: "
        f"{_against(study, 'random_split')}. Expect the worse figure, and fit it again every year."
    ]
