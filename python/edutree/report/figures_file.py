"""A study's results as plain values, for metrics.json."""

import json
from typing import Any

import pandas as pd

from edutree.study.study import Study


def figures(study: Study) -> dict[str, Any]:
    """The model's held-out scores at the top level, then how they came about. No NaN is left."""
    assessment, target = study.assessment, study.target
    tables = assessment.tables
    return {
        **_scores(study.scores),
        "predictors": study.predictors,
        "target": target.name,
        "task": "classification" if target.classes else "regression",
        "classes": list(target.classes),
        "model": study.model_name,
        "rows": assessment.n_rows,
        "held_out_rows": assessment.n_held_out,
        "held_out_students": assessment.n_students,
        "latest_cohort": assessment.latest_cohort,
        "tolerance": assessment.tolerance,
        "confidence": study.uncertainty.level,
        **{name: _scores(table) for name, table in assessment.scores.items() if name != "model"},
        "importances": {summary.name: summary.importance for summary in study.columns},
        "per_class": _plain(tables["classes"], "index") if "classes" in tables else {},
        **{
            name: _plain(tables[name], "records") if name in tables else []
            for name in ("reach", "lists", "audit")
        },
        "findings": [finding._asdict() for finding in study.findings],
    }


def _scores(scores: pd.DataFrame) -> dict[str, Any]:
    rows = _plain(scores, "index")
    intervals = {name: [row["low"], row["high"]] for name, row in rows.items()}
    return {name: row["value"] for name, row in rows.items()} | {"intervals": intervals}


def _plain(table: pd.DataFrame, orient: str) -> Any:
    return json.loads(table.to_json(orient=orient))
