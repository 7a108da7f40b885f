import numpy as np
import pandas as pd
import pytest

from edutree import InputError, jobs
from edutree.cli import main
from edutree.report.profile_report import profile_report


@pytest.fixture
def students():
    rng = np.random.default_rng(0)
    struggles = np.arange(200) >= 130
    table = pd.DataFrame(
        {
            "student_id": [f"{n:06d}" for n in rng.permutation(900_000)[:200]],
            "mark": rng.uniform(70, 80, 200).round() - 30 * struggles,
            "attendance": rng.uniform(0.9, 1, 200) - 0.3 * struggles,
            "income": rng.uniform(29_000, 31_000, 200),
            "<b>轨道</b>": np.where(struggles, "=1+1", "day"),
        }
    )
    table.loc[7, "income"] = 900_000
    return table


def test_groups_are_described_by_what_sets_them_apart(students):
    found = jobs.profile(students)
    assert found.students["group"].tolist() == [1] * 130 + [2] * 70
    assert found.groups["students"].tolist() == [130, 70]
    assert "much lower mark" in found.groups["description"][1]
    assert "<b>轨道</b> = =1+1 much more often" in found.groups["description"][1]
    mark = found.traits.query("group == 2 and column == 'mark'").iloc[0]
    assert float(mark["level"]) == pytest.approx(students["mark"][130:].mean(), abs=0.05)


def test_an_outlier_comes_with_the_column_that_makes_it_so(students):
    outlier = jobs.profile(students).outliers.iloc[0]
    assert outlier["student_id"] == students["student_id"][7]
    assert outlier["reason_1"].startswith("income = 900000, where the group typically has ")
    assert outlier["reason_2"] == ""


def test_the_command_writes_ids_to_the_tables_and_none_to_the_report(students, tmp_path):
    students.to_csv(tmp_path / "in.csv", index=False)
    arguments = [
        "profile",
        str(tmp_path / "in.csv"),
        "--out",
        str(tmp_path / "out"),
        "--groups",
        "2",
    ]
    with pytest.raises(SystemExit, match="0"):
        main(arguments)
    groups = pd.read_csv(tmp_path / "out/groups.csv", dtype=str)
    assert groups["student_id"].tolist() == students["student_id"].tolist()
    assert len(pd.read_csv(tmp_path / "out/outliers.csv")) == 1
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Fewer than 10 students are far" in report
    assert "&lt;b&gt;轨道" in report
    assert "<b>" not in report
    assert not any(f">{text}" in report for text in [*students["student_id"], "900000", "900,000"])


def test_a_small_group_is_in_the_table_of_students_but_not_in_the_report():
    table = pd.DataFrame({"mark": [50.0, 51] * 30 + [90] * 7})
    found = jobs.profile(table, groups=2)
    assert found.students.tail(1).iloc[0][["row", "group"]].tolist() == [67, 2]
    assert found.groups["group"].tolist() == [1]
    assert "Group 2" not in profile_report(found)


def test_a_share_never_counts_a_handful(students):
    students.loc[[0, 1, 2], "<b>轨道</b>"] = "=1+1"
    traits = jobs.profile(students).traits.query("group == 1 and is_share")
    assert set(traits["level"]) == {"over 92%", "under 8%"}


def test_columns_and_codes(students):
    table = students.assign(course=np.resize([33, 171, 9254], 200))
    found = jobs.profile(table, columns=["course"])
    assert found.model.feature_names_in_.tolist() == ["course"]
    assert found.students.columns[0] == "student_id"
    assert "course = 33 much more often" in set(found.groups["description"])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"mark": np.arange(10) ** 1.5}),
        pd.DataFrame({"group": ["a"] * 39 + ["b"]}),
        pd.DataFrame(
            {"seen": [True, None] * 20, "on": pd.date_range("2024-01-01", periods=40, freq="5D")}
        ),
    ],
)
def test_thin_tables_still_get_a_report(table):
    assert "students are sorted into" in profile_report(jobs.profile(table))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.head(9), {}, "at least 10"),
        (lambda table: table[["student_id"]], {}, "No column is left"),
        (lambda table: table, {"columns": ["marks"]}, "closest is 'mark'"),
        (lambda table: table, {"groups": 0}, "groups="),
    ],
)
def test_bad_input(students, change, options, message):
    with pytest.raises(InputError, match=message):
        jobs.profile(change(students), **options)


def test_students_are_counted_and_not_their_rows(students):
    rows = students.iloc[np.repeat([*range(40), 130, 131], 24)]
    found = jobs.profile(rows.drop(columns="income"), groups=2)
    assert (found.n_students, found.groups["students"].tolist()) == (42, [40])
    assert set(found.traits["group"]) <= {1}


def test_an_outcome_is_shown_by_group_and_shapes_none(students):
    students["sex"] = np.resize([*"FM"], 200)
    final = pd.Series(np.random.default_rng(0).normal(60, 9, 200)).mask(students.index < 5)
    found = jobs.profile(students.assign(final=final, share=final / 100), "final")
    pd.testing.assert_frame_equal(found.students, jobs.profile(students).students)
    assert "sex" not in found.model.feature_names_in_
    levels = found.outcomes["level"].astype(float).tolist()
    assert levels == pytest.approx([final[:130].mean(), final[130:].mean()], abs=0.05)
