import numpy as np
import pandas as pd
import pytest

from edutree import InputError, jobs, make_students
from edutree.cli import main
from edutree.report.rules_report import rules_report


@pytest.fixture
def students():
    rng = np.random.default_rng(0)
    missed, year = rng.integers(8, size=1_500), rng.integers(1, 7, 1_500)
    return pd.DataFrame(
        {
            "student_id": [f"S{n:05d}" for n in range(1_500)],
            '<i>"missed"': missed,
            "year": year,
            "stage": np.where(year > 3, "upper", "lower"),
            "result": np.where(rng.random(1_500) < np.where(missed >= 6, 0.8, 0.1), "fail", "pass"),
        }
    )


def test_the_planted_rule_is_found_with_its_true_confidence(students):
    found = jobs.rules(students, "result")
    rule = found.rules.iloc[0]
    assert rule["rule"] == 'IF <i>"missed" ≥ 6 THEN result is fail'
    assert rule["students"] == (students['<i>"missed"'] >= 6).sum()
    assert rule["held_out"] == pytest.approx(rule["students"] / 3, rel=0.2)
    assert rule["low"] < 0.8 < rule["high"]
    assert rule["base_rate"] == pytest.approx((students["result"] == "fail").mean(), abs=0.01)
    assert found.reducer.dropped_ == {"stage": ["year"]}
    assert found.associations["confidence"].tolist() == [1]


def test_rules_found_in_noise_do_not_look_good_on_held_out_rows():
    rng = np.random.default_rng(0)
    table = (
        pd.DataFrame(rng.integers(3, size=(900, 60)))
        .astype(str)
        .assign(y=rng.integers(2, size=900))
    )
    rules = jobs.rules(table, "y").rules
    assert (rules["low"] <= rules["base_rate"]).all()


def test_a_rare_outcome_gets_a_rule_even_where_it_is_a_minority():
    rng = np.random.default_rng(0)
    late = rng.random(3_000) < 0.2
    table = pd.DataFrame({"late": late, "left": rng.random(3_000) < np.where(late, 0.3, 0.02)})
    rule = jobs.rules(table, "left").rules.query("outcome").iloc[0]
    assert rule["conditions"] == "late = True"
    assert rule["low"] < 0.3 < rule["high"]


def test_a_mark_is_cut_into_bands_and_the_rules_are_few():
    table = make_students(3_000, random_state=0)
    found = jobs.rules(table, "maths_3", max_rules=4)
    assert len(found.target.classes) == 3
    assert len(found.rules) == 4
    assert set(found.rules["outcome"]) == set(found.target.classes)
    assert found.rules["held_out"].min() >= 10
    assert found.accuracy > found.baseline + 0.2
    assert "cut into bands" in rules_report(found)


def test_the_command(students, tmp_path, capsys):
    students.to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["rules", str(tmp_path / "in.csv"), "--target", "result", "--out", str(tmp_path)])
    assert '1. IF <i>"missed" ≥ 6 THEN result is fail' in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "rules.csv")["outcome"].tolist() == ["fail", "pass"]
    assert '<i>\\"missed\\" ≥ 6' in (tmp_path / "tree.dot").read_text(encoding="utf-8")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<i>" not in report
    assert "S00" not in report


def test_too_few_students(students):
    assert "No rule for result was found" in rules_report(jobs.rules(students.head(40), "result"))
    with pytest.raises(InputError, match="at least 30"):
        jobs.rules(students.head(20), "result")


def test_matches_name_past_and_present_students_in_the_codebooks_words(students):
    missed = students.pop('<i>"missed"')
    students["mode"] = np.where(missed >= 6, 7, missed % 2 + 1)
    students.loc[:99, "result"] = None
    labels = pd.DataFrame(
        [("mode", None, "Attends"), ("mode", 7, "rarely"), ("result", "fail", "resit")],
        columns=["column", "value", "label"],
    )
    found = jobs.rules(students, "result", labels=labels)
    assert found.rules["rule"][0] == "IF Attends = rarely THEN result is resit"
    met = found.matches.query("rule == 1")
    assert met["student_id"].tolist() == students["student_id"][missed >= 6].tolist()
    assert met["real_outcome"].isna().sum() == (missed[:100] >= 6).sum()
