import io
import json
import pickle
import zipfile

import numpy as np
import pytest

from edutree import InputError, load, save
from edutree.storage import model_file


@pytest.fixture
def saved(box, tmp_path):
    path = tmp_path / "model.edutree"
    save(box(np.arange(100.0)), path)
    return path


def rewrite(path, members=None, **changes):
    with zipfile.ZipFile(path) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    content["manifest.json"] = json.dumps(json.loads(content["manifest.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (content | (members or {})).items():
            archive.writestr(name, data)


def boxed(tree):
    return {"object": ["Box", {"record": {"content": tree}}]}


def test_the_same_model_gives_the_same_bytes(saved, tmp_path):
    save(load(saved), tmp_path / "again.edutree")
    assert (tmp_path / "again.edutree").read_bytes() == saved.read_bytes()


def test_a_newer_format_names_both_versions(saved):
    rewrite(saved, version=7)
    with pytest.raises(InputError, match=r"version 7, .* up to 2\. Upgrade"):
        load(saved)


def test_any_changed_byte_is_found_or_harmless(saved):
    sound = saved.read_bytes()
    for place in range(len(sound)):
        saved.write_bytes(sound[:place] + bytes([sound[place] ^ 0x41]) + sound[place + 1 :])
        try:
            assert load(saved).content.tolist() == list(range(100))
        except InputError as error:
            assert "model.edutree" in str(error)


@pytest.mark.parametrize(
    "content", [b"", b"id,mark\n1,2\n", pickle.dumps(1), b"PK\x05\x06" + bytes(18)]
)
def test_other_files_are_refused(saved, content):
    saved.write_bytes(content)
    with pytest.raises(InputError, match="not an edutree model"):
        load(saved)


def test_a_missing_file_and_swapped_arguments(box, tmp_path):
    with pytest.raises(InputError, match="Could not open"):
        load(tmp_path / "absent.edutree")
    with pytest.raises(InputError, match=r"save\(model, path\)"):
        save("model.edutree", box(1))


@pytest.mark.parametrize(
    "model",
    [
        [1],
        {"object": ["pathlib:Path", {"record": {}}]},
        {"object": ["Box", {"record": {}}]},
        {"object": ["Box", {"record": {"content": 1, "__class__": 1}}]},
        boxed({"array": 1}),
        boxed([{"array": 0}, {"array": 0}]),
        boxed({"scalar": ["(99999,99999)f8", 0]}),
        boxed({"objects": [[10**12], []]}),
        boxed({"other": []}),
    ],
)
def test_a_malformed_manifest_is_refused(saved, model):
    rewrite(saved, model=model)
    with pytest.raises(InputError, match="damaged"):
        load(saved)


def test_arrays_hold_no_pickles_and_no_false_sizes(saved):
    pickled, huge = io.BytesIO(), io.BytesIO()
    np.save(pickled, np.array([{}], object), allow_pickle=True)
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(huge, header)
    for member in (pickled, huge):
        rewrite(saved, {"0.npy": member.getvalue()})
        with pytest.raises(InputError, match="damaged"):
            load(saved)


@pytest.mark.parametrize(("dtype", "order"), [("<f8", "C"), (">i4", "F")])
def test_a_large_array_loads_in_any_layout(saved, dtype, order):
    array, member = np.arange(210_000).reshape(-1, 3).astype(dtype, order), io.BytesIO()
    np.save(member, array)
    rewrite(saved, {"0.npy": member.getvalue()})
    loaded = load(saved).content
    assert np.array_equal(loaded, array)
    assert loaded.dtype.isnative and loaded.flags.c_contiguous and loaded.flags.writeable


def test_what_could_not_be_loaded_is_not_saved(box, saved, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 2000)
    with pytest.raises(InputError, match="too large"):
        save(box(np.zeros(1000)), saved)
    assert len(load(saved).content) == 100
