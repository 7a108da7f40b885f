"""Schemas and migration steps, tried on small classes of the tests' own."""

import json
import warnings
import zipfile
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pytest

import edutree
from edutree import InputError, load, save
from edutree.storage import kinds, migration
from edutree.storage.field_types import Array, Matrix, Vector, conforms


def write(path, kind, fields, version=2):
    model = {"object": [kind, {"record": fields}]}
    with zipfile.ZipFile(path, "w") as archive:
        manifest = {"format": "edutree", "version": version, "model": model}
        archive.writestr("manifest.json", json.dumps(manifest))
    return path


def stored(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("manifest.json"))["model"]["object"][1]["record"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.edutree"


@pytest.fixture
def mark(state_kind, monkeypatch):
    monkeypatch.setitem(migration._STEPS, "Score", [])

    class Score(kinds.Kind, at="tests:Mark", attributes={"value": "points"}, unsaved=["student"]):
        value: float
        out_of: int = 100

    @state_kind
    @dataclass
    class Mark:
        points: float
        out_of: int
        student: str = ""

        @cached_property
        def share(self):
            return self.points / self.out_of

    return Mark


@pytest.mark.parametrize("name", kinds.KINDS)
def test_every_schema_names_a_class(name):
    assert kinds.kind_of(kinds.class_of(kinds.KINDS[name])) is kinds.KINDS[name]


@pytest.mark.parametrize(
    ("stated", "right", "wrong"),
    [
        (int, [1, np.int8(1)], [1.0, "1", None]),
        (float | None, [1, np.float32(1), None], ["1"]),
        (bool, [True, np.True_], [1]),
        (Literal["a"], ["a"], ["b", np.array(["a"])]),
        (tuple[str, ...], [(), ("a", np.str_("b"))], [["a"], ("a", 1)]),
        (tuple[int, str], [(1, "a")], [(1,), ("a", 1)]),
        (dict[str, list[int]], [{}, {"a": [1]}], [{1: [1]}, {"a": ["b"]}]),
        (Vector[np.float32], [np.zeros(1, "f")], [np.zeros(1), np.zeros((1, 1), "f"), [0.0]]),
        (Matrix[np.floating[Any]], [np.zeros((1, 1), "f")], [np.zeros((1, 1), int)]),
        (Array[Any], [np.zeros((1, 1, 1), object)], [None]),
        (kinds.Estimator, [edutree.ADASYN()], [1, edutree.ADASYN]),
    ],
)
def test_types(stated, right, wrong):
    assert all(conforms(value, stated) for value in right)
    assert not any(conforms(value, stated) for value in wrong)


def test_the_file_has_the_schemas_names_and_nothing_else(mark, path):
    saved = mark(5, 20, "Ada")
    assert saved.share == 0.25
    save(saved, path)
    assert stored(path) == {"value": 5, "out_of": 20}
    assert load(path) == mark(5, 20)


def test_a_named_tuple(state_kind, path):
    class Pair(kinds.Kind, at="tests:Span"):
        low: int
        high: int

    @state_kind
    class Span(NamedTuple):
        low: int
        high: int

    save(Span(1, 2), path)
    assert load(path).high == 2


def test_a_field_that_the_file_lacks_gets_its_default(mark, path):
    assert load(write(path, "Score", {"value": 5})) == mark(5, 100)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "lacks value"),
        ({"value": "5"}, r"Score\.value is not of the type"),
        ({"value": 5, "extra": 1}, "does not state extra"),
    ],
)
def test_fields_are_checked_on_load(mark, path, fields, cause):
    with pytest.raises(InputError, match=f"damaged.*{cause}"):
        load(write(path, "Score", fields))


def test_state_that_the_schema_lacks_is_not_saved(mark, path):
    saved = mark(5, 20)
    saved.extra = 1
    with pytest.raises(TypeError, match="does not state extra"):
        save(saved, path)
    assert not path.exists()


def test_a_step_rewrites_only_old_files_and_its_advice_is_given_once(mark, box, path):
    @migration.from_version_1("Score")
    def _(record):
        record.rename(raw="value", absent="never")
        record.drop("unused")
        record.reason_to_refit = "Marks are better now."

    old = {"object": ["Score", {"record": {"raw": 5, "unused": 0}}]}
    with pytest.warns(edutree.RefitWarning) as caught:
        loaded = load(write(path, "Box", {"content": [old, old]}, version=1))
    assert loaded.content == [mark(5, 100)] * 2
    assert [str(warning.message).count("better now") for warning in caught] == [1]
    assert caught[0].filename == __file__
    save(loaded, path)
    with warnings.catch_warnings(action="error"):
        assert load(path) == loaded


@pytest.mark.parametrize(
    ("version", "fields"),
    [(1, {"max_depth": 3}), (2, {"parameters": {"record": {"max_depth": 3}}})],
)
def test_a_parameter_that_the_file_lacks_gets_its_default(path, version, fields):
    loaded = load(write(path, "ID3Classifier", fields, version))
    assert vars(loaded) == vars(edutree.ID3Classifier(max_depth=3))


def test_version_1_keeps_set_output_and_a_programs_own_attributes(path):
    config = {"record": {"transform": "pandas"}}
    fields = {"n_clusters": 2, "term": "autumn", "_sklearn_output_config": config}
    save(load(write(path, "ImprovedKMeans", fields, version=1)), path)
    loaded = load(path)
    assert loaded.term == "autumn"
    assert list(loaded.fit_transform(np.eye(4))) == ["improvedkmeans0", "improvedkmeans1"]


def test_what_a_failed_fit_left_is_not_kept(path):
    forest = edutree.RandomForestClassifier(max_depth=-1)
    with pytest.raises(InputError):
        forest.fit(np.eye(4), [0, 1, 0, 1])
    save(forest, path)
    assert list(stored(path)) == ["parameters"]
    old = write(path, "RandomForestClassifier", {"max_depth": -1, "n_features_in_": 4}, version=1)
    assert vars(load(old)) == vars(edutree.RandomForestClassifier(max_depth=-1))
