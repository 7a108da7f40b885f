from dataclasses import dataclass

import pytest

from edutree.storage import classes


@dataclass(frozen=True)
class Box:
    content: object


@pytest.fixture
def box(monkeypatch):
    """A storable class that holds one value."""
    real = classes.resolve_name
    monkeypatch.setitem(classes.CLASSES, "Box", "tests:Box")
    monkeypatch.setattr(classes, "resolve_name", lambda at: Box if at == "tests:Box" else real(at))
    return Box
