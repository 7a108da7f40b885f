"""A study in a few plain sentences: how good the model is."""

import math

import pandas as pd

from edutree.evaluation.metrics import LOWER_IS_BETTER
from edutree.prediction.ranking import list_length
from edutree.study.study import Study
from edutree.wording import counted, listed, number, percent

BASELINES = {
    "formula": "the present formula",
    "ridge": "ridge regression",
    "last_exam": "same as the last exam",
}


def how_tested(study: Study) -> str:
    """Which students the scores come from."""
    assessment = study.assessment
    held_out, rows = f"{assessment.n_students:,}", f"{assessment.n_rows:,}"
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


def main_score(study: Study) -> str:
    """The score by which baselines are compared in words."""
    return "accuracy" if study.target.classes else "rmse"


def against(study: Study, baseline: str) -> str:
    """The main score beside that of another entry of `Assessment.scores`."""
    score, scores = main_score(study), study.assessment.scores
    return in_numbers(study, *(scores[key].at[score, "value"] for key in ("model", baseline)))


def in_numbers(study: Study, one: float, other: float) -> str:
    """Two values of the main score."""
    if study.target.classes:
        return f"{one:.1%} right against {other:.1%}"
    return f"RMSE {number(one, 3)} against {number(other, 3)}"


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
    errors = study.assessment.tables.get("errors")
    if errors is None or not math.isfinite(errors.at["margin", "value"]):
        return text
    usual, least, most = (number(margin, 2) for margin in errors.loc["margin"])
    varies = f", from {least} for the surest students to {most} for the least sure"
    return (
        f"{text} Its {study.uncertainty.level:.0%} intervals reach about {usual} each way"
        f"{'' if least == most else varies}."
    )


def _baselines(study: Study) -> list[str]:
    score = main_score(study)
    _, low, high = study.scores.loc[score]
    found = []
    for key, name in BASELINES.items():
        if key not in study.assessment.scores:
            continue
        theirs = study.assessment.scores[key].at[score, "value"]
        if low <= theirs <= high:
            verdict = "is close to"
        else:
            verdict = "beats" if (theirs > high) == (score in LOWER_IS_BETTER) else "is worse than"
        who = f'"{name}"' if key == "last_exam" else name
        found.append(f"It {verdict} {who}: {against(study, key)}.")
    return [" ".join(found)] if found else []


def _selection(study: Study) -> list[str]:
    if "all_columns" not in study.assessment.scores:
        return []
    return [
        f"It uses only {counted(len(study.columns), 'column')}: {listed(study.predictors, 15)}. "
        f"The cost of leaving out the others: {against(study, 'all_columns')} with all columns."
    ]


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
