"""Small models that between them hold every stored kind.

`python kinds.py FOLDER` saves those that FOLDER lacks. Beside each goes a JSON file
of synthetic students and the model's outputs for them.
"""

import json
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import edutree

EXAMS = ["maths_1", "maths_2", "maths_3"]
COLUMNS = [*EXAMS, "attendance", "study_hours", "school", "track"]
HISTORY = {"history": [[exam] for exam in EXAMS]}
FOREST = {"n_estimators": 5, "max_depth": 5}
CASCADE = {"min_layers": 2, "max_layers": 2, "n_folds": 2}
FEW_TREES = CASCADE | {"n_estimators": 3}
NETWORK = {"max_epochs": 2, "short_term_size": 4, "long_term_size": 4}
SMALL_FOREST = edutree.RandomForestClassifier(**FOREST, random_state=0)
DAY = 28


class Case(NamedTuple):
    target: str | None
    parameters: dict
    columns: list[str] = COLUMNS
    n_rows: int = 120


def one_layer(*members):
    return {"members": list(members), "n_folds": 2}


# The class, then after a hyphen anything that sets the model apart.
KINDS = {
    "RandomForestClassifier": Case("grade_band", FOREST | {"oob_score": True, "n_estimators": 20}),
    "RandomForestRegressor": Case("final_score", FOREST, [*COLUMNS, "enrolled_at", "tutor"]),
    "CompletelyRandomForestClassifier": Case("at_risk", FOREST),
    "CompletelyRandomForestRegressor": Case("final_score", FOREST),
    "CascadeClassifier": Case(
        "grade_band",
        CASCADE | {"members": ["lightgbm", "xgboost", "linear"], "class_weight": "balanced"},
    ),
    "CascadeClassifier-estimator": Case("at_risk", one_layer(SMALL_FOREST)),
    "CascadeClassifier-pairs": Case("changed", one_layer("lightgbm"), [*EXAMS, "resit"], 800),
    "CascadeClassifier-text": Case("at_risk", one_layer("linear"), ["tutor", "remark"], 600),
    "CascadeRegressor": Case("final_score", CASCADE | {"members": ["linear", "mlp"]}),
    "CascadeRegressor-kernel": Case("smooth", one_layer("kernel_ridge"), EXAMS),
    "CascadeRegressor-piecewise": Case("final_score", one_layer("mlp"), n_rows=2000),
    "DeepForestClassifier": Case("at_risk", FEW_TREES),
    "LightXDFClassifier": Case("at_risk", CASCADE | {"windows": None, "learning_rate": 0.3}),
    "AdaMDFClassifier": Case("at_risk", FEW_TREES | {"sampler": edutree.ADASYN()}),
    "MultiGrainedScanner": Case("at_risk", {"windows": [3], "pool": 4, "n_estimators": 3}),
    "MFNNRegressor": Case("final_score", HISTORY | NETWORK),
    "ImprovedKMeans": Case(None, {"n_clusters": 3}),
    "AssociationReducer": Case("at_risk", {}),
    "ID3Classifier": Case("grade_band", {}),
    "Study-classes": Case("at_risk", {"model": SMALL_FOREST}, [*COLUMNS, "handed_in"]),
    "Study-numbers": Case("final_score", {"model": "ridge"}),
    "Study-logistic": Case("at_risk", {"model": "logistic"}),
    "Study-weighted": Case(
        "at_risk",
        {
            "model": edutree.RandomForestClassifier(
                5, max_depth=2, class_weight={"yes": 20}, random_state=0
            )
        },
        n_rows=600,
    ),
    "Study-tree": Case("grade_band", {"model": "decision-tree"}),
    "Study-common-class": Case("at_risk", {"model": "most-common"}),
    "Study-common-score": Case("final_score", {"model": "most-common"}),
    "Study-mean": Case("final_score", {"model": "mean"}),
    "Study-last-exam": Case("final_score", {"model": "last-exam"} | HISTORY),
    "RecordsStudy": Case("at_risk", {"model": SMALL_FOREST}, n_rows=300),
}


@cache
def students(count=120):
    """Synthetic students, with the kinds of column that have a stored form of their own."""
    table, random = edutree.make_students(count), np.random.default_rng(0)
    change, days = random.normal(0, 3, count), random.integers(60, size=count)
    remarks = {"yes": "often late and rarely hands in", "no": "works well and asks good questions"}
    return table.assign(
        resit=table["maths_3"].fillna(50) + change,
        changed=np.where(abs(change) > 2, "yes", "no"),
        smooth=np.sin(table[EXAMS].fillna(50).sum(axis=1) / 30),
        enrolled_at=1_700_000_000 + days % 7 + 10**7 * (days % 2),
        handed_in=(np.datetime64("2024-10-01") + days).astype(str),
        tutor="tutor " + (table["final_score"].rank(pct=True) * 50).round().astype(str),
        remark=table["at_risk"].map(remarks) + [f" in week {n}" for n in range(count)],
    )


def as_records(tables):
    marks = edutree.Events(pd.DataFrame(tables["marks"]), time="handed_in", values="mark")
    roles = {"id": "student_id", "cohort": "cohort", "start": "term_start"}
    return edutree.Records(pd.DataFrame(tables["students"]), {"marks": marks}, **roles)


def fit(kind):
    (target, parameters, columns, n_rows), name = KINDS[kind], kind.split("-")[0]
    if name == "RecordsStudy":
        tables = edutree.make_records(n_rows)
        tables["students"] = tables["students"].drop(columns="left_on")
        return edutree.jobs.fit_records(as_records(tables), target, DAY, **parameters)
    table = students(n_rows)
    if name == "Study":
        table = table[["student_id", *columns, target]]
        return edutree.jobs.fit(table, target, id="student_id", **parameters)
    model = getattr(edutree, name)(**parameters)
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.fit(table[columns], table[target] if target else None)


def new_rows(kind):
    """What the model is asked about, as plain values."""
    if kind != "RecordsStudy":
        return students()[["student_id", *KINDS[kind].columns]].head(12).to_dict("list")
    tables = edutree.make_records(KINDS[kind].n_rows)
    present = tables["students"].drop(columns="left_on").query("at_risk.isna()").head(20)
    marks = tables["marks"][tables["marks"]["student_id"].isin(present["student_id"])]
    return {
        "students": present.astype({"term_start": str}).to_dict("list"),
        "marks": marks.astype({"handed_in": str}).to_dict("list"),
    }


def outputs(model, rows):
    """What a user gets from `model`: its labels as text, and its numbers."""
    if isinstance(model, edutree.RecordsStudy):
        parts = [model.predict(as_records(rows), day=DAY)]
    elif isinstance(model, edutree.Study):
        parts = [model.predict(pd.DataFrame(rows))]
    else:
        # A cascade's `transform` is newer than the first stored outputs.
        last = [] if hasattr(model, "n_layers_") else ["transform"]
        methods = [name for name in ("predict", "predict_proba", *last) if hasattr(model, name)]
        parts = [pd.DataFrame(getattr(model, name)(pd.DataFrame(rows))) for name in methods]
    table = pd.concat(parts, axis=1, ignore_index=True).infer_objects()
    return {
        "labels": table.select_dtypes(exclude="number").map(str).to_numpy().tolist(),
        "numbers": np.nan_to_num(table.select_dtypes("number").to_numpy(float), nan=-1).tolist(),
    }


def main(folder):
    folder.mkdir(exist_ok=True)
    for kind in KINDS:
        path = folder / f"{kind}.edutree"
        if not path.exists() and (find_spec("jax") or not kind.startswith("MFNN")):
            model, rows = fit(kind), new_rows(kind)
            record = {"rows": rows, **outputs(model, rows)}
            edutree.save(model, path)
            path.with_suffix(".json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
