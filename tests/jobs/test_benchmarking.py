import inspect

import pandas as pd
import pytest

import edutree
from edutree import primitives, reference
from edutree.cli import main
from edutree.jobs import benchmarking

NAMES = [name for name, _ in inspect.getmembers(primitives, inspect.isfunction)]


@pytest.fixture(autouse=True)
def two_rounds(monkeypatch):
    monkeypatch.setattr(benchmarking, "_SECONDS_EACH", 0)


@pytest.mark.parametrize("name", NAMES)
def test_a_twin_takes_the_arguments_of_its_primitive(name):
    def parameters(side):
        stated = inspect.signature(getattr(side, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in stated]

    assert parameters(reference) == parameters(primitives)


def test_the_command_writes_a_row_for_every_primitive_and_a_plot(tmp_path, capsys):
    arguments = ["bench", "--scale", "0.02", "--out", str(tmp_path / "times.csv")]
    with pytest.raises(SystemExit, match="0"):
        main(arguments)
    table = pd.read_csv(tmp_path / "times.csv")
    assert sorted(table["primitive"]) == NAMES
    assert table["ratio"].tolist() == pytest.approx(table["python_seconds"] / table["rust_seconds"])
    assert (tmp_path / "times.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "times.csv").unlink()
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert "times.png already exists" in capsys.readouterr().err


def test_a_disagreement_is_an_error(monkeypatch):
    monkeypatch.setattr(reference, "entropy", lambda y, n_jobs: 0.0)
    with pytest.raises(RuntimeError, match="entropy"):
        edutree.benchmark(scale=0.01)
