import json
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

import edutree
from edutree.cli import main

FORMULA = "=HYPERLINK(1)"


def run(*args):
    with pytest.raises(SystemExit) as stop:
        main([str(arg) for arg in args])
    return stop.value.code


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("school")
    students = edutree.make_students(300)
    table = students[["attendance", "maths_3", "at_risk"]].assign(
        id=[f"{n:05d}" for n in range(300)], room=["7", "8", "7b"] * 100
    )
    table.rename(columns={"maths_3": FORMULA}).to_csv(folder / "past.csv", index=False)
    assert run(*fit_arguments(folder, folder / "run")) == 0
    return folder


def fit_arguments(folder, out):
    return (
        "fit",
        folder / "past.csv",
        "--target",
        "at_risk",
        "--out",
        out,
        "--model",
        "random-forest",
    )


def test_help_imports_nothing_heavy():
    code = (
        "import sys, edutree.cli; print(*{'numpy', 'pandas', 'sklearn', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
    assert b"flag" in subprocess.check_output([sys.executable, "-m", "edutree", "--help"])


def test_check_does_not_load_scikit_learn():
    code = (
        "import sys, edutree; edutree.jobs.check(edutree.make_students(50), 'at_risk'); "
        "print(*{'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_predict_and_flag_load_nothing_that_only_fitting_needs(folder, tmp_path):
    table, model = folder / "past.csv", tmp_path / "model.edutree"
    edutree.save(edutree.jobs.fit(edutree.read_table(table), "at_risk"), model)
    code = """
import contextlib, sys, edutree.cli
for command, *options in ["predict"], ["flag", "--outcome", "yes"]:
    with contextlib.suppress(SystemExit):
        edutree.cli.main([command, *sys.argv[1:], "--out", f"{command}.csv", *options])
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code, model, table], cwd=tmp_path)
    assert {path.stem for path in tmp_path.glob("*.csv")} == {"predict", "flag"}
    unwanted = {"lightgbm", "matplotlib", "polars", "sklearn.linear_model", "sklearn.metrics"}
    assert not unwanted & set(loaded.decode().split())


def test_fit_writes_its_three_files(folder):
    names = sorted(path.name for path in (folder / "run").iterdir())
    assert names == ["metrics.json", "model.edutree", "report.html"]
    figures = json.loads((folder / "run/metrics.json").read_text())
    assert figures["predictors"] == ["attendance", FORMULA, "room"]
    assert figures["auc"] > 0.75
    assert figures["log_loss"] > 0


def test_a_new_file_is_read_by_the_stored_types(folder, tmp_path):
    """Alone, these rooms would be numbers, and the marks text."""
    (tmp_path / "new.csv").write_text(
        f"ID;room;{FORMULA};attendance\n007;7;absent;80,5\n010;8;absent;99\n"
    )
    out = tmp_path / "out.csv"
    assert run("predict", folder / "run/model.edutree", tmp_path / "new.csv", "--out", out) == 0
    written = pd.read_csv(out, dtype={"id": str})
    same = pd.DataFrame({"room": ["7", "8"], FORMULA: float("nan"), "attendance": [80.5, 99]})
    expected = edutree.load(folder / "run/model.edutree").predict(same)
    assert written["id"].tolist() == ["007", "010"]
    assert written["p_yes"].tolist() == pytest.approx(expected["p_yes"].tolist())


def test_flag_writes_a_workbook_of_text(folder, tmp_path):
    out = tmp_path / "list.xlsx"
    model, file = folder / "run/model.edutree", folder / "past.csv"
    assert run("flag", model, file, "--outcome", "yes", "--top", "10%", "--out", out) == 0
    header, *rows = openpyxl.load_workbook(out)["Contacts"].iter_rows()
    assert [cell.value for cell in header[:4]] == ["id", "rank", "probability", "reason_1"]
    assert len(rows) == 30
    assert all(len(row[0].value) == 5 and row[3].data_type == "s" for row in rows)
    assert any(row[3].value.startswith(FORMULA) for row in rows)


def test_a_model_of_stacked_sheets_predicts_for_one(folder, tmp_path):
    table, book = pd.read_csv(folder / "past.csv"), tmp_path / "book.xlsx"
    with pd.ExcelWriter(book) as writer:
        table[:60].to_excel(writer, sheet_name="Civil", index=False)
        table[60:100].to_excel(writer, sheet_name="Mining", index=False)
    options = "--target", "at_risk", "--model", "random-forest", "--sheet", "all"
    assert run("fit", book, *options, "--out", tmp_path) == 0
    chances = []
    for sheet in ("all", "Mining"):
        out = tmp_path / f"{sheet}.csv"
        assert run("predict", tmp_path / "model.edutree", book, "--sheet", sheet, "--out", out) == 0
        chances.append(pd.read_csv(out)["p_yes"].tolist())
    assert chances[0][60:] == chances[1]


def test_check_says_what_was_read(folder, capsys):
    assert run("check", folder / "past.csv", "--target", "at_risk") == 0
    assert "'id' is taken as the student's ID" in capsys.readouterr().out
    assert run("check", folder / "past.csv", "--model", folder / "run/model.edutree") == 0
    assert "No warnings" in capsys.readouterr().out


def test_a_changed_scale_writes_nothing(folder, tmp_path, capsys):
    table = pd.read_csv(folder / "past.csv")
    table.assign(attendance=table["attendance"] / 100).to_csv(tmp_path / "new.csv", index=False)
    out = tmp_path / "out.csv"
    predict = ("predict", folder / "run/model.edutree", tmp_path / "new.csv", "--out", out)
    assert run(*predict) == 2
    assert "'attendance' seems to be on a changed scale" in capsys.readouterr().err
    assert not out.exists()
    assert run(*predict, "--keep", "attendance") == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "past.csv"),
        ("a,b\n1,2\n", "no column 'at_risk'"),
        ("a,at_risk\n" + "1,no\n2,no\n" * 10, "only one class"),
        ("a,at_risk\n" + "1,no\ninf,yes\n3,yes\n1,yes\n" * 10, "'a'"),
        ("a,at_risk\n1,no\n2,yes\n", "at least 10"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(tmp_path, capsys, content, message):
    (tmp_path / "past.csv").write_text(content)
    assert run(*fit_arguments(tmp_path, tmp_path / "run")) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "run").exists()


def test_a_file_that_is_no_study_is_refused(folder, tmp_path, capsys):
    edutree.save(edutree.load(folder / "run/model.edutree").estimator, tmp_path / "bare.edutree")
    for model in (tmp_path / "bare.edutree", folder / "past.csv", tmp_path / "absent"):
        assert run("predict", model, folder / "past.csv", "--out", tmp_path / "out.csv") == 2
        assert capsys.readouterr().err.startswith("Error: ")


def test_the_terminal_does_not_obey_a_files_text(tmp_path, capsys):
    pd.DataFrame({"a\x1b[2J": [1, 2, 2] * 5, "y": ["p", "q", "p"] * 5}).to_parquet(
        tmp_path / "t.parquet"
    )
    assert run("check", tmp_path / "t.parquet", "--target", "y") == 0
    assert "\x1b" not in capsys.readouterr().out


def test_the_demo_does_the_whole_job(folder, tmp_path, capsys):
    assert run("demo", "--out", folder / "run") == 2
    assert run("demo", "--out", tmp_path) == 0
    assert "synthetic" in capsys.readouterr().out
    assert "Synthetic students" in (tmp_path / "report.html").read_text(encoding="utf-8")
    new = pd.read_csv(tmp_path / "synthetic-students.csv").query("at_risk.isna()")["student_id"]
    assert pd.read_csv(tmp_path / "predictions.csv")["student_id"].tolist() == new.tolist()
    days = json.loads((tmp_path / "metrics.json").read_text())["days"]
    assert list(days) == ["14", "28", "56"] and days["56"]["auc"] > days["14"]["auc"]
    lists = json.loads((tmp_path / "evaluation" / "metrics.json").read_text())
    assert lists["contacts.xlsx"]["precision"] > 0.6
    assert (tmp_path / "contacts.xlsx").exists()


def test_a_cluster_gives_the_same_model(folder, tmp_path):
    distributed = pytest.importorskip("distributed")
    arguments = ["fit", folder / "past.csv", "--target", "at_risk", "--out"]
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **settings) as cluster:
        assert run(*arguments, tmp_path / "far", "--scheduler", cluster.scheduler_address) == 0
        assert cluster.scheduler.n_tasks > 0
    assert run(*arguments, tmp_path / "near") == 0
    far, near = ((tmp_path / name / "metrics.json").read_text() for name in ("far", "near"))
    assert far == near
