import inspect
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edutree
from tests.storage import kinds

VERSION_1 = Path(__file__).parent / "version_1"
KINDS = [
    pytest.param(kind, marks=[pytest.mark.jax] if kind.startswith("MFNN") else [])
    for kind in kinds.KINDS
]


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
    edutree.save(model, tmp_path / "model.edutree")
    assert kinds.outputs(edutree.load(tmp_path / "model.edutree"), rows) == kinds.outputs(
        model, rows
    )


class TestVersion1:
    @pytest.mark.parametrize("kind", kinds.KINDS)
    def test_a_stored_model_gives_its_outputs(self, kind):
        stored = json.loads((VERSION_1 / f"{kind}.json").read_text())
        model = edutree.load(VERSION_1 / f"{kind}.edutree")
        found = kinds.outputs(model, pd.DataFrame(stored["rows"]))
        assert found["labels"] == stored["labels"]
        np.testing.assert_allclose(found["numbers"], stored["numbers"], rtol=1e-5, atol=1e-7)

    def test_loading_imports_no_booster_and_no_jax(self):
        script = """
import sys, edutree
for path in sys.argv[1:]:
    edutree.load(path)
print(*{"lightgbm", "xgboost", "jax"} & set(sys.modules), end="")
"""
        paths = list(VERSION_1.glob("*.edutree"))
        assert subprocess.check_output([sys.executable, "-c", script, *paths]) == b""
