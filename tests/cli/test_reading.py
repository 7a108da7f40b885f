"""The reader's options and messages, as the commands pass them on."""

import pytest

from edutree.tables import reading
from tests.cli.test_analyst_commands import run


@pytest.fixture
def marks(tmp_path):
    rows = [f"s{n},{n % 7},{n}.5,{n % 5},{n % 3},{n % 4}" for n in range(30)]
    text = "\n".join(["id,quiz,essay,score,score,final", *rows])
    (tmp_path / "marks.csv").write_text(text.replace("3.5", "3o.5", 1))
    return tmp_path / "marks.csv"


def test_a_remedy_is_spelt_as_an_option_that_works(marks, capsys):
    assert run("check", marks, "--target", "final") == 2
    assert "--categorical essay" in " ".join(capsys.readouterr().err.split())
    assert run("check", marks, "--target", "final", "--categorical", "essay") == 0


def test_a_repeated_name_is_no_target(marks, capsys):
    assert run("check", marks, "--target", "score", "--drop", "essay") == 2
    assert "'score' is repeated, in columns 4 and 5" in " ".join(capsys.readouterr().out.split())


def test_threads_reach_the_reader(marks, monkeypatch):
    given = []
    monkeypatch.setattr(reading, "thread_count", lambda n_jobs: given.append(n_jobs) or 1)
    run("check", marks, "--target", "final", "--threads", 1)
    assert given == [1]
