import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from edutree import DataWarning, InputError, jobs
from edutree.prediction.ranking import list_length
from tests.prediction.school import fit, students, with_outcome

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")


def test_the_list_is_the_top_of_the_predictions(study, new):
    contacts = study.flag(new, "YES", top=25)
    assert list(contacts)[:6] == [
        "student_id",
        "rank",
        "probability",
        "reason_1",
        "reason_2",
        "reason_3",
    ]
    assert contacts["rank"].tolist() == list(range(1, 26))
    assert contacts["probability"].tolist() == study.predict(new)["p_yes"].nlargest(25).tolist()
    assert contacts["student_id"].equals(new["student_id"][contacts.index])


def test_a_list_for_each_group(study, new):
    new["tutor"] = np.resize(["Ash", "Bay", None, "Ash", "bay "], len(new))
    contacts = study.flag(new, "yes", top=4, per="tutor", include="campus")
    assert contacts["rank"].tolist() == [1, 2, 3, 4] * 3
    best = study.predict(new)["p_yes"].groupby(new["tutor"].str[0].str.upper(), dropna=False).max()
    assert contacts["probability"][contacts["rank"] == 1].tolist() == best.tolist()


@pytest.mark.parametrize(
    ("top", "length"), [("7%", 7), (0.07, 7), ("2.5%", 3), (1, 1), ("500", 100), (1.0, 100)]
)
def test_list_lengths(top, length):
    assert list_length(top, 100) == length


@pytest.mark.parametrize("top", ["0", "0%", "150%", "-3", "ten", "2.5", "nan"])
def test_bad_list_lengths(top):
    with pytest.raises(InputError, match="top="):
        list_length(top, 100)


def test_a_list_from_a_useless_model_says_so(new):
    useless = jobs.fit(new[["height", "siblings", "left"]][:100], "left", model="random-forest")
    with pytest.warns(DataWarning, match="not clearly better than guessing"):
        jobs.flag(useless, new[:100], "yes")


@pytest.mark.parametrize("has_id", [True, False])
def test_no_list_depends_on_the_order_of_the_rows(has_id):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((3000, 3)) < 0.5, columns=["late", "bus", "girl"])
    table = with_outcome(table, table["late"] + table["bus"] * 0.5 - 2)
    table = table if has_id else table.drop(columns="student_id")
    study = fit(table, drop="girl")

    def listed(rows, **options):
        contacts = study.flag(rows, "yes", **options)
        return rows.loc[contacts.index].reset_index(drop=True)

    first = listed(table)
    for rows in (table.sort_values("left"), table.sort_values("girl")[::-1], table.iloc[:, ::-1]):
        pd.testing.assert_frame_equal(listed(rows), first, check_like=True)
    assert first["girl"].mean() == pytest.approx(0.5, abs=0.08)
    assert (first["left"] == "yes").mean() == pytest.approx(expit(-0.5), abs=0.08)
    assert not listed(table, random_state=1).equals(first)
    tied = (table["late"] & table["bus"]).sum()
    with pytest.warns(DataWarning, match=f"cannot tell {tied} students apart.* put 300 of them"):
        study.flag(table, "yes")
    assert "tie" not in [f.kind for f in study.flag(table, "yes", top=tied).attrs["findings"]]


def test_reasons_do_not_depend_on_the_order_of_the_rows(study, new):
    shuffled = study.flag(new.sample(frac=1, random_state=0), "yes", n_jobs=2)
    pd.testing.assert_frame_equal(shuffled, study.flag(new, "yes"))


def test_a_list_says_who_is_new_and_who_dropped_off(study, new, tmp_path):
    new["student_id"] = [f"{n:05d}" for n in range(len(new))]
    before = study.flag(new, "yes", top=20)
    gone, better = before.index[:2]
    later = new.drop(gone)
    later.loc[better, ["missed", "attendance", "housing"]] = 0, 95, "home"
    # A spreadsheet has taken the zeros off last week's IDs.
    contacts = study.flag(later, "yes", top=20, previous=before.astype({"student_id": int}))
    stayed = contacts.index.isin(before.index)
    assert contacts["status"].tolist() == np.where(stayed, "still listed", "new").tolist()
    assert stayed.sum() == 18
    dropped = pd.DataFrame(contacts.attrs["dropped_off"])
    assert dropped["student_id"].tolist() == [gone, better]
    assert dropped["status"].tolist() == ["no longer in the table", "dropped off"]
    assert dropped.at[1, "probability"] < 0.2
    assert "2 new, 18 still listed, 1 dropped off, and 1 no" in str(contacts.attrs["findings"])
    contacts.to_parquet(tmp_path / "list.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "list.parquet"), contacts)


def test_a_student_is_new_on_a_second_course(study, new):
    first = new[:200].assign(course="AAA")
    before = study.flag(
        pd.concat([first, first.assign(course="BBB", missed=0, attendance=99)]), "yes", top=5
    )
    contacts = study.flag(
        pd.concat([first, first.assign(course="BBB")]), "yes", top=4, previous=before
    )
    assert contacts.groupby("course")["status"].agg(set).to_dict() == {
        "AAA": {"still listed"},
        "BBB": {"new"},
    }


def test_a_previous_list_must_be_one_of_these_students(study, new):
    before = study.flag(new, "yes", top=5)
    with pytest.raises(InputError, match="neither a list nor predictions"):
        study.flag(new, "yes", previous=new)
    with pytest.raises(InputError, match="has no column 'student_id'"):
        study.flag(new.drop(columns="student_id"), "yes", previous=before)
    with pytest.warns(DataWarning, match="Nobody on the list"):
        study.flag(students(50, 2), "yes", previous=before)
