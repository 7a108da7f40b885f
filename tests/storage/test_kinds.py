import inspect
import json
import re
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edutree
from tests.storage import kinds

VERSION_1 = Path(__file__).parent / "version_1"
pytestmark = pytest.mark.filterwarnings("ignore::edutree.RefitWarning")
OLD_KINDS = sorted(path.stem for path in VERSION_1.glob("*.edutree"))
KINDS = [
    pytest.param(kind, marks=[pytest.mark.jax] if kind.startswith("MFNN") else [])
    for kind in kinds.KINDS
]


def save_as_stated(model, path):
    """Save `model`, and fail if it holds state that its schemas do not state.

    `save` itself refuses that, except on an estimator, where it could be a program's own.
    """
    edutree.save(model, path)
    with zipfile.ZipFile(path) as archive:
        unstated = re.findall(r'"user_attributes":.{0,200}', archive.read("manifest.json").decode())
    assert not unstated, "State these in storage/schemas/, or list them there as unsaved."


def test_every_public_estimator_has_a_kind():
    classes = [member for _, member in inspect.getmembers(edutree, inspect.isclass)]
    estimators = {
        cls.__name__
        for cls in classes
        if hasattr(cls, "fit") and (hasattr(cls, "predict") or hasattr(cls, "transform"))
    }
    assert estimators <= set(kinds.KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_gives_identical_outputs(kind, tmp_path):
    model, rows = kinds.fit(kind), kinds.students()
    expected = kinds.outputs(model, rows)
    save_as_stated(model, tmp_path / "model.edutree")
    with warnings.catch_warnings(action="error"):
        loaded = edutree.load(tmp_path / "model.edutree")
    assert kinds.outputs(loaded, rows) == expected


class TestVersion1:
    @pytest.mark.parametrize("kind", OLD_KINDS)
    def test_a_stored_model_gives_its_outputs(self, kind, tmp_path):
        stored = json.loads((VERSION_1 / f"{kind}.json").read_text())
        model = edutree.load(VERSION_1 / f"{kind}.edutree")
        found = kinds.outputs(model, pd.DataFrame(stored["rows"]))
        assert found["labels"] == stored["labels"]
        np.testing.assert_allclose(found["numbers"], stored["numbers"], rtol=1e-5, atol=1e-7)
        save_as_stated(model, tmp_path / "again.edutree")
        again = edutree.load(tmp_path / "again.edutree")
        assert kinds.outputs(again, pd.DataFrame(stored["rows"])) == found

    @pytest.mark.parametrize("kind", OLD_KINDS)
    def test_studies_and_deep_cascades_advise_a_new_fit_once(self, kind):
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = edutree.load(VERSION_1 / f"{kind}.edutree")
        unsafe = kind.startswith("Study") or getattr(model, "n_layers_", 1) > 1
        assert [warning.category for warning in caught] == [edutree.RefitWarning] * unsafe

    @pytest.mark.filterwarnings("ignore::edutree.DataWarning")
    @pytest.mark.parametrize(("kind", "outcome"), [("classes", "yes"), ("numbers", "below 50")])
    def test_a_stored_study_lists_its_likeliest_students_with_reasons(self, kind, outcome):
        study, rows = edutree.load(VERSION_1 / f"Study-{kind}.edutree"), kinds.students()
        predictions = study.predict(rows)
        risks = predictions["p_yes"] if kind == "classes" else -predictions["prediction"]
        contacts = study.flag(rows, outcome, top=10)
        assert risks[contacts.index].tolist() == risks.nlargest(10).tolist()
        assert contacts["reason_1"].str.contains(" is typical").all()

    def test_loading_imports_no_booster_and_no_jax(self):
        script = """
import sys, edutree
for path in sys.argv[1:]:
    edutree.load(path)
print(*{"lightgbm", "xgboost", "jax"} & set(sys.modules), end="")
"""
        paths = list(VERSION_1.glob("*.edutree"))
        assert subprocess.check_output([sys.executable, "-c", script, *paths]) == b""
