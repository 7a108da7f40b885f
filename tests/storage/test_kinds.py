import inspect
import json
import re
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest

import edutree
from edutree.storage import schemas  # noqa: F401
from edutree.storage.kinds import KINDS as SCHEMAS
from tests.storage import kinds

VERSION_1 = Path(__file__).parent / "version_1"
VERSION_2 = Path(__file__).parent / "version_2"
FROZEN = sorted(Path(__file__).parent.glob("version_*/*.edutree"))
pytestmark = pytest.mark.filterwarnings(
    "ignore::edutree.RefitWarning", "ignore::edutree.DataWarning"
)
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
    model, rows = kinds.fit(kind), kinds.new_rows(kind)
    expected = kinds.outputs(model, rows)
    save_as_stated(model, tmp_path / "model.edutree")
    with warnings.catch_warnings(action="error"):
        loaded = edutree.load(tmp_path / "model.edutree")
    assert kinds.outputs(loaded, rows) == expected


@pytest.mark.parametrize("path", FROZEN, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_frozen_model_gives_its_outputs(path, tmp_path):
    stored, model = json.loads(path.with_suffix(".json").read_text()), edutree.load(path)
    found = kinds.outputs(model, stored["rows"])
    assert found["labels"] == stored["labels"]
    assert {"predict", "transform"} & set(dir(model))
    assert model._repr_html_()
    np.testing.assert_allclose(found["numbers"], stored["numbers"], rtol=1e-5, atol=1e-7)
    save_as_stated(model, tmp_path / "again.edutree")
    assert kinds.outputs(edutree.load(tmp_path / "again.edutree"), stored["rows"]) == found


def test_every_schema_is_in_a_frozen_model():
    frozen = set()
    for path in VERSION_2.glob("*.edutree"):
        with zipfile.ZipFile(path) as archive:
            frozen.update(re.findall(r'"object":\["(\w+)"', archive.read("manifest.json").decode()))
    assert set(SCHEMAS) <= frozen, "Add a case to kinds.py, and run it on the folder version_2."


class TestVersion1:
    @pytest.mark.parametrize("kind", OLD_KINDS)
    def test_studies_and_deep_cascades_advise_a_new_fit_once(self, kind):
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = edutree.load(VERSION_1 / f"{kind}.edutree")
        unsafe = kind.startswith("Study") or getattr(model, "n_layers_", 1) > 1
        assert [warning.category for warning in caught] == [edutree.RefitWarning] * unsafe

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
        paths = FROZEN
        assert subprocess.check_output([sys.executable, "-c", script, *paths]) == b""
