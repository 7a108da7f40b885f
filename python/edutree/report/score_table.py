"""A study's scores beside its baselines', for the report and the terminal."""

from typing import Any

import pandas as pd

from edutree.evaluation.metrics import SHARES, TITLES
from edutree.report.verdict import BASELINES
from edutree.study.study import Study
from edutree.wording import number

_IN_UNITS = {"rmse", "mae"}


def score_table(study: Study) -> pd.DataFrame:
    """A row for each score, as text."""
    assessment, scores = study.assessment, study.scores
    names = {"baseline": "baseline", **BASELINES, "all_columns": "all columns"}
    names["random_split"] = "random split"
    titles = dict(TITLES)
    if assessment.tolerance is not None:
        titles["hit_rate"] += f" (within {number(assessment.tolerance)})"
    table = {
        "Score": [titles[name] for name in scores.index],
        "Model": [shown(name, value) for name, value in scores["value"].items()],
        "95% interval": [
            "–" if pd.isna(low) else f"{shown(name, low)} to {shown(name, high)}"
            for name, _, low, high in scores.itertuples()
        ],
    }
    for key, name in names.items():
        if key in assessment.scores:
            values = assessment.scores[key]["value"]
            table[name.capitalize()] = [shown(score, value) for score, value in values.items()]
    return pd.DataFrame(table)


def shown(score: str, value: Any) -> str:
    """A score's value as it is usually written."""
    if pd.isna(value):
        return "–"
    if score in _IN_UNITS:
        return number(value, 3) if value < 0.1 else f"{value:,.{3 if value < 10 else 2}f}"
    return f"{value:.1%}" if score in SHARES else f"{value:z.3f}"
