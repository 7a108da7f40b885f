from dataclasses import dataclass
from typing import Any

import pytest

from edutree.storage import kinds, schemas  # noqa: F401


@pytest.fixture
def state_kind(monkeypatch):
    """Lets the test state schemas for classes of its own, given as `at="tests:Name"`."""
    classes, real = {}, kinds.resolve_name
    monkeypatch.setattr(kinds, "resolve_name", lambda at: classes.get(at) or real(at))
    before = set(kinds.KINDS)
    yield lambda cls: classes.setdefault(f"tests:{cls.__name__}", cls)
    for name in set(kinds.KINDS) - before:
        del kinds.KINDS[name]


@pytest.fixture
def box(state_kind):
    """A storable class that holds one value."""

    class Box(kinds.Kind, at="tests:Box"):
        content: Any

    @state_kind
    @dataclass(frozen=True)
    class Box:  # noqa: F811
        content: object

    return Box
