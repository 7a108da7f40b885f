"""Runs the examples in docstrings."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import edutree

PACKAGE = Path(edutree.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.jax] * n.endswith("mfnn")) for n in MODULES]
)
def test_examples(name, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        failed, attempted = doctest.testmod(import_module(name))
    assert attempted and not failed
