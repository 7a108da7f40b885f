import pandas as pd
import pytest

from edutree import Events, Records


@pytest.fixture
def tables():
    """Four students of one class, small enough to work every figure out by hand."""
    return {
        "students": pd.DataFrame(
            {
                "id": ["a", "b", "c", "d"],
                "course": "maths",
                "year": 2024,
                "joined": [-5, None, 0, 12],
                "left": [None, None, 20, None],
                "result": ["pass", "fail", "left", "pass"],
            }
        ),
        "work": pd.DataFrame(
            {"piece": ["p", "q", "r", "exam"], "due": [10, 20, 30, None], "weight": [1, 3, 2, 9]}
        ),
        "marks": pd.DataFrame(
            [
                ("a", "p", 9, 80.0),
                ("a", "q", 22, 40.0),
                ("a", "r", 24, 70.0),
                ("b", "p", 10, 50.0),
                ("c", "p", 11, 90.0),
                ("d", "q", 19, 60.0),
            ],
            columns=["id", "piece", "day", "mark"],
        ),
    }


@pytest.fixture
def build(tables):
    """Make the records, with changes to the tables, the settings of the marks, or the roster's."""

    def make(marks_with=None, **changes):
        given = tables | {name: changes.pop(name) for name in tables if name in changes}
        marks = {"time": "day", "values": "mark", "item": "piece", "schedule": given["work"]}
        marks |= {"due": "due", "weight": "weight", **(marks_with or {})}
        roles = {"id": "id", "course": "course", "cohort": "year", "joined": "joined"}
        roles |= {"left": "left", **changes}
        return Records(given["students"], {"marks": Events(given["marks"], **marks)}, **roles)

    return make
