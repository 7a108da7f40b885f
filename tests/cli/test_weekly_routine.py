import json
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import edutree
from tests.cli.test_analyst_commands import run
from tests.prediction.school import fit, students

TUTORS = ["Ash", "Bay/Cole", "=Dunn", None]
read_excel = partial(pd.read_excel, engine="openpyxl")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    past = students(600, 0)[["student_id", "missed", "attendance", "score", "left"]]
    edutree.save(fit(past, drop="score"), folder / "left.edutree")
    edutree.save(fit(past, "score", drop="left"), folder / "score.edutree")
    return folder


@pytest.fixture
def new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = students(200, 1).assign(student_id=[f"{n:05d}" for n in range(200)], tutor=TUTORS * 50)
    table.to_csv("new.csv", index=False)
    return table


def flag(models, out, *options):
    return run(
        "flag", models / "left.edutree", "new.csv", "--outcome", "yes", "--out", out, *options
    )


def test_each_tutor_gets_a_sheet(models, new):
    assert flag(models, "list.xlsx", "--per", "tutor", "--top", 3) == 0
    sheets = read_excel("list.xlsx", None, dtype={"student_id": str})
    everyone, *own, notes = sheets.values()
    assert len(own) == 4
    assert {"Contacts", "Ash", "No tutor"} < set(sheets)
    assert all(sheet["rank"].tolist() == [1, 2, 3] for sheet in own)
    assert pd.concat(own)["student_id"].tolist() == everyone["student_id"].tolist()
    for origin in (date.today().isoformat(), "left.edutree", "new.csv"):
        assert origin in notes.to_csv()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_from_two_weekly_lists_to_whether_they_were_right(models, new, suffix, capsys):
    read = pd.read_csv if suffix == "csv" else read_excel
    first, second = f"week4.{suffix}", f"week10.{suffix}"
    assert flag(models, first, "--top", 20) == 0
    better = read(first, dtype=str)["student_id"][0]
    new.loc[new["student_id"] == better, ["missed", "attendance"]] = 0, 95
    new.to_csv("new.csv", index=False)
    assert flag(models, first, "--previous", first, "--overwrite") == 2
    assert flag(models, second, "--top", 20, "--previous", first) == 0
    assert better in capsys.readouterr().out
    listed = read(second, dtype=str)
    assert listed["status"].value_counts().to_dict() == {"still listed": 19, "new": 1}
    if suffix == "xlsx":
        assert read(second, "Dropped off", dtype=str)["student_id"].tolist() == [better]

    outcomes = "--outcomes", "new.csv", "--target", "left"
    assert run("evaluate", second, first, *outcomes, "--out", "review") == 0
    figures = json.loads(Path("review/metrics.json").read_text())
    assert list(figures) == [first, second]
    left = new.set_index("student_id")["left"][listed["student_id"]] == "yes"
    assert figures[second]["precision"] == pytest.approx(left.mean())


def test_scores_are_written_as_the_target_was(models, new):
    assert run("predict", models / "score.edutree", "new.csv", "--out", "scores.csv") == 0
    columns = ["prediction", "low", "high"]
    exact = edutree.load(models / "score.edutree").predict(new)[columns]
    assert (pd.read_csv("scores.csv")[columns] == exact.round()).all(axis=None)


@pytest.mark.parametrize(
    ("target", "own", "same", "other"),
    [("left", "no", "NO", "yes"), ("score", "below 60", "<60", "below 50")],
)
def test_a_workbook_keeps_to_its_own_outcome(models, new, capsys, target, own, same, other):
    listing = ["flag", models / f"{target}.edutree", "new.csv", "--outcome"]
    judging = ["evaluate", "a.xlsx", "--outcomes", "new.csv", "--target", target, "--out", "review"]
    assert run(*listing, own, "--out", "a.xlsx") == 0
    for command in (
        [*listing, other, "--previous", "a.xlsx", "--out", "b.csv"],
        [*judging, "--outcome", other],
    ):
        assert run(*command) == 2
        assert f"was made for {target}" in capsys.readouterr().err
    assert run(*listing, same, "--previous", "a.xlsx", "--out", "b.csv") == 0
    assert run(*judging) == 0
    assert json.loads(Path("review/metrics.json").read_text())["a.xlsx"]["outcome"].endswith(own)


def test_the_folder_of_a_fit_stands_for_its_model(models, new):
    Path("run").mkdir()
    Path("run/model.edutree").write_bytes((models / "left.edutree").read_bytes())
    assert run("predict", "run", "new.csv", "--out", "p.csv") == 0
    assert len(pd.read_csv("p.csv")) == len(new)
