import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from edutree import jobs, make_students, synthetic
from edutree.cli import main

STUDENTS = make_students(300)
COLUMNS = ["student_id", "cohort", "track", *synthetic.EXAMS[1], *synthetic.EXAMS[2]]
QUICK = ["--models", "logistic,most-common", "--splits", "3"]


def run(folder, target, *options, **extra_columns):
    """The command's exit status. The results are in the folder's `out`."""
    STUDENTS[[*COLUMNS, target]].assign(**extra_columns).to_csv(folder / "in.csv", index=False)
    with pytest.raises(SystemExit) as stop:
        main(
            [
                "compare",
                str(folder / "in.csv"),
                "--target",
                target,
                "--out",
                str(folder / "out"),
                *options,
            ]
        )
    return stop.value.code


def scores(folder):
    return pd.read_csv(folder / "out/scores.csv", index_col="model")


def report(folder):
    return (folder / "out/report.html").read_text(encoding="utf-8")


def test_ordered_grades_beside_the_formula(tmp_path, capsys):
    formula = STUDENTS["grade_band"].mask(STUDENTS.index % 10 == 0, "A")
    options = "--order", "F,D,C,B,A", "--baseline", "ours"
    assert run(tmp_path, "grade_band", *QUICK, *options, ours=formula) == 0
    table, page = scores(tmp_path), report(tmp_path)
    assert list(table.index) == ["formula", "logistic", "most-common"]
    assert table.loc["formula", "accuracy"] > 0.85 > 0.7 > table.loc["logistic", "accuracy"]
    assert (table["quadratic_kappa_low"] <= table["quadratic_kappa"]).all()
    assert len(pd.read_csv(tmp_path / "out/splits.csv")) == 9
    assert "No model does better than the present formula" in capsys.readouterr().out
    places = [page.index(f"ROC curves: {grade} against") for grade in "FDCBA"]
    assert places == sorted(places)
    assert "S0000" not in page


def test_scores_on_the_latest_cohort(tmp_path, capsys):
    history = [part for exam in synthetic.EXAMS[1:] for part in ("--history", ",".join(exam))]
    options = "--models", "ridge,last-exam,mean", "--cohort", "cohort", "--cutoffs", "60,80"
    assert run(tmp_path, "final_score", *options, *history) == 0
    table = scores(tmp_path)
    assert table.index[-1] == "mean" and table.loc["mean", "p_value_against_best"] < 0.01
    assert (table["rmse_low"] < table["rmse"]).all()
    assert "tested on 2024. A hit is a prediction in the right band" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:Fewer than 10")
def test_a_failing_model_and_odd_labels_leave_a_sound_report(tmp_path):
    labels = STUDENTS["at_risk"].map({"yes": "<script>需要帮助", "no": "=1+1"})
    frame = STUDENTS[COLUMNS].assign(outcome=labels.mask(STUDENTS.index < 3, "seldom"))
    models = {"<b>raw": LogisticRegression(), "logistic": "logistic"}
    jobs.write_compare(jobs.compare(frame, "outcome", models=models, n_splits=2), tmp_path / "out")
    table, page = scores(tmp_path), report(tmp_path)
    assert table.loc["logistic", "auc"] > 0.5
    assert "could not convert" in table.loc["<b>raw", "error"]
    assert "&lt;b&gt;raw failed" in page and "&lt;script&gt;需要帮助" in page
    assert "<script>" not in page and "could not convert" not in page
    assert "ROC curves: seldom" not in page


@pytest.mark.parametrize("labels", [(False, True), (7, 3)])
def test_labels_that_are_not_text(tmp_path, labels):
    outcome = STUDENTS["at_risk"].map(dict(zip(["no", "yes"], labels, strict=True)))
    frame = STUDENTS[COLUMNS].assign(outcome=outcome)
    jobs.write_compare(jobs.compare(frame, "outcome", models="knn", n_splits=1), tmp_path / "out")
    assert f"ROC curves: {labels[1]} against" in report(tmp_path)
    assert all(f'class="number">{label}</th>' in report(tmp_path) for label in labels)


def test_a_dask_cluster_gives_the_same_scores(tmp_path):
    distributed = pytest.importorskip("distributed")
    assert run(tmp_path, "at_risk", *QUICK) == 0
    local = scores(tmp_path)["log_loss"]
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        address = "--scheduler", cluster.scheduler_address
        assert run(tmp_path, "at_risk", *QUICK, *address, "--overwrite") == 0
        assert cluster.scheduler.n_tasks > 0
    pd.testing.assert_series_equal(scores(tmp_path)["log_loss"], local)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--models", "lightgmb"], "The closest is 'lightgbm'"),
        (["--models", "mfnn"], "needs"),
        (["--baseline", "absent"], "no column 'absent'"),
        (["--cohort", "cohort", "--splits", "3"], "leave out --splits"),
        (["--cutoffs", "pass"], "--cutoffs pass"),
        (["--score", "f2"], "macro_f1"),
    ],
)
def test_refusals_write_nothing(tmp_path, capsys, options, message):
    assert run(tmp_path, "at_risk", *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
