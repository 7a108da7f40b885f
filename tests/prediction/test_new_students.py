import numpy as np
import pandas as pd
import polars as pl
import pytest

from edutree import DataWarning, InputError, jobs
from edutree.prediction.groups import group_columns
from edutree.wording import matching_columns
from tests.prediction.school import fit, with_outcome

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")


def test_the_form_of_a_new_table_changes_nothing(study, new):
    expected = study.predict(new)["p_yes"].tolist()
    shouting = new.assign(housing=new["housing"].str.upper())
    headed = new.rename(columns=lambda name: f"{name.title().replace('_', ' ')} ")
    assert study.predict(headed)["student_id"].equals(new["student_id"])
    for table in (new[new.columns[::-1]], pl.from_pandas(new), shouting, headed):
        assert study.predict(table)["p_yes"].tolist() == expected
    assert study.predict(new.drop(columns="student_id"))["row"].tolist() == list(range(1, 1001))
    with pytest.raises(InputError, match="'missed'"):
        study.predict(new.drop(columns="missed"))


@pytest.mark.parametrize(
    ("wanted", "present", "matches"),
    [
        (["Quiz A (501)"], ["Quiz A (771)", "Quiz B (772)"], {"Quiz A (771)": "Quiz A (501)"}),
        (
            ["Lab [Pts: 9] |1234"],
            ["lab [Pts: 9] |98765"],
            {"lab [Pts: 9] |98765": "Lab [Pts: 9] |1234"},
        ),
        (["Quiz (1)"], ["Quiz (2)"], {}),
        (["Quiz (501)"], ["Quiz (771)", "Quiz (772)"], {}),
        (["Quiz (501)", "Quiz (502)"], ["Quiz (771)"], {}),
        (["Quiz (501)"], ["Quiz (501)", "quiz (501)"], {}),
    ],
)
def test_columns_are_matched_only_where_one_can_be_meant(wanted, present, matches):
    assert matching_columns(wanted, present) == matches


def test_next_terms_gradebook_is_matched_with_a_note(new):
    past = new[["missed", "attendance", "left"]].rename(columns={"missed": "Quiz A (501)"})
    study = fit(past)
    renamed = past.rename(columns={"Quiz A (501)": "Quiz A (771)"})
    predictions = study.predict(renamed, include="Quiz A (771)")
    assert study.flag(renamed, "yes")["reason_1"].str.startswith("Quiz A (771) = ").any()
    assert predictions["p_yes"].equals(study.predict(past)["p_yes"])
    assert "'Quiz A (771)' to be 'Quiz A (501)'" in predictions.attrs["findings"][0].text


def test_predictions_with_findings_can_be_saved_as_parquet(study, new, tmp_path):
    with pytest.warns(DataWarning, match="'attendance' has shifted"):
        predictions = study.predict(new.assign(attendance=new["attendance"] - 8))
    predictions.to_parquet(tmp_path / "predictions.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "predictions.parquet"), predictions)


@pytest.mark.parametrize("in_past", [True, False])
def test_names_are_copied_beside_the_id(new, in_past):
    new["Surname"] = [f"Name{chr(97 + n % 26)}{chr(97 + n // 26 % 26)}" for n in range(len(new))]
    study = fit(new[["student_id", "missed", "left", *["Surname"] * in_past]])
    for result in (study.predict(new), study.flag(new, "yes")):
        assert list(result)[:2] == ["student_id", "Surname"]
        assert result["Surname"].equals(new["Surname"][result.index])


def test_ids_that_a_spreadsheet_cut_short_are_refused(study, new):
    with pytest.raises(InputError, match=r"cut short the IDs .* 2\.02501E\+11"):
        study.flag(new[:3].assign(student_id="2.02501E+11"), "yes")


def test_rare_values_are_no_drift_and_are_quoted_by_name():
    def table(size, seed):
        rng = np.random.default_rng(seed)
        far = rng.random(size) < 0.35
        villages = [f"V{n}" for n in rng.integers(90, size=size)]
        rows = pd.DataFrame({"town": np.where(far, villages, "City"), "bus": rng.random(size)})
        return with_outcome(rows, 3 * far - 2, seed)

    study, new = fit(table(600, 0), id="student_id"), table(600, 1)
    assert not any(finding.warning for finding in study.check(new))
    contacts = study.flag(new, "yes", top=20)
    quoted = "town = " + new["town"][contacts.index] + ", where most have City"
    assert contacts["reason_1"].tolist() == quoted.tolist()
    (renamed,) = (f for f in study.check(new.replace("City", "Metro")) if f.kind == "unseen")
    assert renamed.warning


@pytest.mark.parametrize("as_given", [pd.Series, lambda dates: dates.strftime("%d/%m/%Y")])
def test_next_years_dates_are_quoted_and_copied_as_given(as_given):
    days = np.random.default_rng(0).integers(40, size=600)
    dates = pd.Timestamp("2022-10-01") + pd.to_timedelta(days, "D")
    past = with_outcome(pd.DataFrame({"handed_in": as_given(dates)}), (days - 30) / 3)
    later = dates + pd.DateOffset(years=1)
    new = past.assign(handed_in=as_given(later))
    contacts = fit(past).flag(new, "yes", top=10, include="handed_in")
    assert contacts["handed_in"].equals(new["handed_in"][contacts.index])
    for row in contacts.itertuples():
        assert row.reason_1.startswith(f"handed_in = {later[row.Index].date()}, where 2023-10-2")


def test_threads_are_set_for_one_call_only(study, new):
    assert study.predict(new, n_jobs=2).equals(study.predict(new))
    assert study.estimator.n_jobs == 1
    with pytest.raises(InputError, match="n_jobs=0"):
        study.predict(new, n_jobs=0)


@pytest.mark.parametrize(
    ("name", "is_group"),
    [
        *((name, True) for name in ("code_module", "SchoolID", "Class name", "班级")),
        *((name, False) for name in ("course_grade", "Unit 3", "courses", "age_group")),
    ],
)
def test_groups_are_told_by_name(name, is_group):
    assert bool(group_columns(pd.DataFrame({name: ["a", "b"]}))) == is_group
    assert not group_columns(pd.DataFrame({name: ["Yes", "No"]}))


def test_dates_of_another_term_do_not_move_predictions():
    rng = np.random.default_rng(0)
    late, mark = rng.normal(0, 2, 300), rng.normal(60, 10, 300)
    handed_in = pd.Timestamp("2024-10-01") + pd.to_timedelta(late, unit="D")
    final = mark - 2 * late + rng.normal(0, 2, 300)
    past = pd.DataFrame({"mark": mark, "handed_in": handed_in, "final": final})
    study = jobs.fit(past, "final", model="ridge", n_jobs=1)
    spring = past.assign(handed_in=handed_in + pd.Timedelta(days=140))
    results = study.predict(spring)
    assert (results["prediction"] - mark).abs().mean() < 1
    assert results["caution"].str.contains("handed_in").all()
    reasons = study.flag(spring, "below 50").filter(like="reason")
    assert "handed_in" not in reasons.to_csv()
    one_late = study.predict(pd.concat([spring[:1], past[1:]]))
    assert np.flatnonzero(one_late["caution"] != "").tolist() == [0]
