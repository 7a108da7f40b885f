"""One small model of each kind. `python kinds.py FOLDER` saves those that FOLDER lacks.

Beside each model goes a JSON file of synthetic students and the model's outputs for them.
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import edutree

EXAMS = ["maths_1", "maths_2", "maths_3"]
COLUMNS = [*EXAMS, "attendance", "study_hours", "school", "track"]
FOREST = {"n_estimators": 5, "max_depth": 5}
CASCADE = {"max_layers": 2, "n_folds": 2}
BLEND = CASCADE | {"members": ["lightgbm", "xgboost", "linear"]}
FEW_TREES = CASCADE | {"n_estimators": 3}
NETWORK = {"max_epochs": 2, "short_term_size": 4, "long_term_size": 4}
# The class, then after a hyphen anything that sets the model apart -> its target and parameters.
KINDS = {
    "RandomForestClassifier": ("grade_band", FOREST),
    "RandomForestRegressor": ("final_score", FOREST),
    "CompletelyRandomForestClassifier": ("at_risk", FOREST),
    "CompletelyRandomForestRegressor": ("final_score", FOREST),
    "CascadeClassifier": ("grade_band", BLEND | {"class_weight": "balanced"}),
    "CascadeRegressor": ("final_score", CASCADE | {"members": ["linear", "mlp"]}),
    "CascadeRegressor-ramps": ("final_score", CASCADE | {"members": ["mlp"], "max_layers": 1}),
    "DeepForestClassifier": ("at_risk", FEW_TREES),
    "LightXDFClassifier": ("at_risk", CASCADE | {"windows": None, "learning_rate": 0.3}),
    "AdaMDFClassifier": ("at_risk", FEW_TREES),
    "MultiGrainedScanner": ("at_risk", {"windows": [3], "pool": 4, "n_estimators": 3}),
    "MFNNRegressor": ("final_score", {"history": [[exam] for exam in EXAMS]} | NETWORK),
    "ImprovedKMeans": (None, {"n_clusters": 3}),
    "AssociationReducer": ("at_risk", {}),
    "ID3Classifier": ("grade_band", {}),
    "Study-classes": ("at_risk", {"model": "random-forest"}),
    "Study-numbers": ("final_score", {"model": "random-forest"}),
}


def students(count=120):
    return edutree.make_students(count)


def fit(kind):
    target, parameters = KINDS[kind]
    table, name = students(2000 if kind.endswith("ramps") else 120), kind.split("-")[0]
    if name == "Study":
        table = table[["student_id", *COLUMNS, target]]
        return edutree.jobs.fit(table, target, id="student_id", **parameters)
    model = getattr(edutree, name)(**parameters)
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.fit(table[COLUMNS], table[target] if target else None)


def outputs(model, rows):
    """What a user gets from `model`: its labels as text, and its numbers."""
    if isinstance(model, edutree.Study):
        parts = [model.predict(rows)]
    else:
        # A cascade's `transform` is newer than the stored outputs.
        last = [] if hasattr(model, "n_layers_") else ["transform"]
        methods = [name for name in ("predict", "predict_proba", *last) if hasattr(model, name)]
        parts = [pd.DataFrame(getattr(model, name)(rows[COLUMNS])) for name in methods]
    table = pd.concat(parts, axis=1, ignore_index=True).infer_objects()
    return {
        "labels": table.select_dtypes(exclude="number").map(str).to_numpy().tolist(),
        "numbers": np.nan_to_num(table.select_dtypes("number").to_numpy(float), nan=-1).tolist(),
    }


def main(folder):
    rows = students()[["student_id", *COLUMNS]].head(12)
    for kind in KINDS:
        path = folder / f"{kind}.edutree"
        if not path.exists() and (find_spec("jax") or not kind.startswith("MFNN")):
            model = fit(kind)
            edutree.save(model, path)
            record = {"rows": rows.to_dict("list"), **outputs(model, rows)}
            path.with_suffix(".json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
