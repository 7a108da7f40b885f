from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edutree
from edutree import InputError, load, save
from tests.storage import kinds

VERSION_1 = Path(__file__).parent / "version_1"
pytestmark = pytest.mark.filterwarnings("error", "ignore::edutree.RefitWarning")


def take_anothers_bins(forest):
    forest.bins_ = edutree.RandomForestClassifier(2).fit(np.eye(3), [0, 1, 0]).bins_


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("RandomForestClassifier", take_anothers_bins),
        ("RandomForestClassifier", lambda model: setattr(model, "classes_", model.classes_[:2])),
        ("RandomForestRegressor", lambda model: delattr(model, "target_scale_")),
        ("CascadeClassifier", lambda model: model.stack_.layers[0].predictors.clear()),
        ("Study-classes", lambda study: vars(study).update(columns=study.columns[1:])),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(kind, damage, tmp_path):
    model = load(VERSION_1 / f"{kind}.edutree")
    damage(model)
    save(model, tmp_path / "model.edutree")
    with pytest.raises(InputError, match=r"model\.edutree is damaged"):
        load(tmp_path / "model.edutree")


@pytest.mark.parametrize("kind", [k for k in kinds.KINDS if "-" not in k and "Study" not in k])
def test_an_unfitted_model_loads(kind, tmp_path):
    model = getattr(edutree, kind)(**kinds.KINDS[kind].parameters)
    save(model, tmp_path / "model.edutree")
    assert repr(load(tmp_path / "model.edutree")) == repr(model)


@pytest.mark.parametrize(
    "kind", ["RandomForestClassifier", "ID3Classifier", "ImprovedKMeans", "AssociationReducer"]
)
@pytest.mark.parametrize("names", [list("abcde"), range(5), range(2020, 2025)])
def test_a_sound_model_loads_whatever_its_columns(kind, names, tmp_path):
    n = np.arange(40)
    columns = [n, n % 3 == 0, pd.to_datetime(n, unit="D"), pd.to_timedelta(n), [None] * 40]
    X = pd.DataFrame(dict(zip(names, columns, strict=True)))
    model = getattr(edutree, kind)(**kinds.KINDS[kind].parameters).fit(X, n % 2)
    save(model, tmp_path / "model.edutree")
    assert load(tmp_path / "model.edutree").n_features_in_ == 5
