import os

import pytest

import edutree
from edutree import InputError, jobs
from edutree.cli import main
from edutree.jobs import predicting

STUDENTS = edutree.make_students(120)[["student_id", "attendance", "maths_3", "at_risk"]]
LEARN = ["past.csv", "--target", "at_risk"]
# Each command's arguments, and the last file that it writes.
COMMANDS = {
    "fit": (["fit", *LEARN, "--model", "id3", "--out", "."], "metrics.json"),
    "compare": (
        ["compare", *LEARN, "--models", "id3", "--splits", "2", "--out", "."],
        "scores.csv",
    ),
    "profile": (["profile", "past.csv", "--groups", "2", "--out", "."], "groups.csv"),
    "rules": (["rules", *LEARN, "--out", "."], "rules.csv"),
    "predict": (["predict", "old.edutree", "past.csv", "--out", "p.csv"], "p.csv"),
    "flag": (["flag", "old.edutree", "past.csv", "--outcome", "yes", "--out", "c.xlsx"], "c.xlsx"),
}


def run(*args):
    with pytest.raises(SystemExit) as stop:
        main(list(args))
    return stop.value.code


@pytest.fixture(scope="module")
def study():
    return jobs.fit(STUDENTS, "at_risk", model="id3", n_jobs=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, study):
    monkeypatch.chdir(tmp_path)
    STUDENTS.to_csv("past.csv", index=False)
    edutree.save(study, "old.edutree")


@pytest.mark.parametrize("command", [*COMMANDS, "demo"])
def test_a_users_file_stops_the_command_before_the_work(command, tmp_path, capsys):
    arguments, name = COMMANDS.get(command, (["demo", "--out", "."], "report.html"))
    (tmp_path / name).write_text("mine")
    assert run(*arguments) == 2
    said = capsys.readouterr()
    assert f"{name} already exists" in said.err and "--overwrite" in said.err and not said.out
    assert sorted(p.name for p in tmp_path.iterdir()) == sorted([name, "old.edutree", "past.csv"])
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_that_appears_meanwhile_is_replaced_only_if_asked(command, tmp_path, monkeypatch):
    arguments, name = COMMANDS[command]
    sync = os.fsync

    def save_meanwhile(file):
        (tmp_path / name).write_text("mine")
        sync(file)

    monkeypatch.setattr(os, "fsync", save_meanwhile)
    assert run(*arguments) == 2
    assert sorted(p.name for p in tmp_path.iterdir()) == sorted([name, "old.edutree", "past.csv"])
    assert (tmp_path / name).read_text() == "mine"
    assert run(*arguments, "--overwrite") == 0
    assert (tmp_path / name).read_bytes() != b"mine"


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_an_input_is_never_replaced(tmp_path, capsys):
    (tmp_path / "soft.csv").symlink_to("past.csv")
    os.link("past.csv", "hard.csv")
    for out in ("past.csv", "absent/../past.csv", "soft.csv", "hard.csv"):
        assert run("predict", "old.edutree", "past.csv", "--out", out, "--overwrite") == 2
        assert "own input" in capsys.readouterr().err


def test_the_jobs_follow_the_same_rule(study, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="`overwrite=True`"):
        jobs.write_fit(study, tmp_path)
    with pytest.raises(InputError, match="`overwrite=True`"):
        predicting.write_contacts(study.flag(STUDENTS, "yes"), "past.csv")
    assert (tmp_path / "report.html").read_text() == "mine"
