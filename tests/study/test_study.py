import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import edutree
from edutree import DataWarning, InputError, jobs
from edutree.evaluation.predictions import Predictions
from edutree.prediction.ranking import list_length
from edutree.prediction.uncertainty import Uncertainty

CAUSES = {"missed", "attendance", "housing"}


def students(size, seed):
    """Three columns matter, and five do not."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "student_id": [f"S{seed}-{n}" for n in range(size)],
            "missed": rng.poisson(0.5, size),
            "attendance": rng.normal(85, 6, size).round(1),
            "housing": rng.choice(["home", "hall", "none"], size, p=[0.6, 0.25, 0.15]),
            "height": rng.normal(170, 9, size).round(),
            "siblings": rng.poisson(1.2, size),
            "campus": rng.choice(["Zürich", "Liège", "东区"], size),
            "born": pd.Timestamp("2005-01-01") + pd.to_timedelta(rng.integers(700, size=size), "D"),
            "bus": rng.random(size) < 0.4,
        }
    )
    risk = (
        1.3 * table["missed"] + (85 - table["attendance"]) / 4 + 2.5 * table["housing"].eq("none")
    )
    table["score"] = (70 - 6 * (risk + rng.logistic(size=size))).clip(0, 80).round()
    table["left"] = np.where(table["score"] < 55, "yes", "no")
    return table


@pytest.fixture(scope="module")
def study():
    return jobs.fit(students(3000, 0), "left", drop="score")


@pytest.fixture(scope="module")
def scorer():
    return jobs.fit(students(2600, 0), "score", drop="left", model="random-forest")


@pytest.fixture
def new():
    return students(1000, 1)


def named(contacts):
    return contacts.filter(like="reason").map(lambda text: text.split(" ")[0])


def test_reasons_name_the_columns_that_matter(study, new):
    contacts = jobs.flag(study, new, "yes", top="10%")
    columns = named(contacts)
    counts = columns.stack().value_counts().drop("")
    assert set(counts.index) == CAUSES
    assert all(len(set(row) - {""}) == (row != "").sum() for row in columns.to_numpy())
    texts = contacts.filter(like="reason").agg("|".join, axis=1)
    assert (
        texts[new["missed"][texts.index] == 2].str.contains("missed = 2, where most have 0").all()
    )
    assert not texts[new["missed"][texts.index] == 0].str.contains("missed").any()


def test_the_list_is_the_top_of_the_predictions(study, new):
    contacts = study.flag(new, "YES", top=25)
    assert list(contacts)[:6] == ["student_id", "rank", "probability", *named(contacts)]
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


def test_sets_of_classes_cover(study, new):
    predictions = study.predict(new)
    sets = predictions["plausible"].str.split(" or ")
    assert np.mean([real in s for real, s in zip(new["left"], sets, strict=True)]) > 0.86
    assert predictions["review"].equals(sets.str.len() > 1)
    assert 0 < predictions["review"].mean() < 0.5


def test_a_toss_up_is_reviewed_however_accurate_the_model():
    chances = np.array([[0.52, 0.47, 0.01], [0.95, 0.05, 0], [1, 0, 0]])
    sets = Uncertainty(0.9, margin=0.01).plausible(Predictions(np.zeros(3, int), chances))
    assert sets.sum(axis=1).tolist() == [2, 1, 1]


def test_a_list_from_a_useless_model_says_so(new):
    useless = jobs.fit(new[["height", "siblings", "left"]][:100], "left", model="random-forest")
    with pytest.warns(DataWarning, match="not clearly better than guessing"):
        jobs.flag(useless, new[:100], "yes")


def test_intervals_cover_and_stay_on_the_scale(scorer, new):
    predictions = scorer.predict(new)
    covered = new["score"].between(predictions["low"], predictions["high"])
    assert covered.mean() == pytest.approx(0.9, abs=0.035)
    assert predictions["high"].max() == 80
    assert predictions["low"].min() >= 0


def test_a_score_can_be_flagged(scorer, new):
    low, high = scorer.flag(new, "below 55", top="30%"), scorer.flag(new, ">= 75", top="30%")
    assert low["probability"].mean() == pytest.approx(
        (new["score"][low.index] < 55).mean(), abs=0.08
    )
    assert low.index.intersection(high.index).empty
    with pytest.raises(InputError, match="below 60"):
        scorer.flag(new, "yes")
    for mark in ("below 500", "above 1e+999"):
        with pytest.raises(InputError, match="far off the scale"):
            scorer.flag(new, mark)


def test_students_with_too_little_data_are_marked(study, new):
    new = new.astype({"bus": object})
    new.loc[0, study.predictors] = None
    new.loc[1, list(CAUSES)] = None
    new.loc[2, "height"] = None
    cautions = study.predict(new)["caution"]
    assert cautions[cautions != ""].to_dict() == dict.fromkeys([0, 1], "too little data to judge")
    with pytest.warns(DataWarning, match="S1-0 and S1-1"):
        jobs.flag(study, new, "yes", top=3)


def test_like_students_raise_no_finding(study, new):
    for size in (1, 8, 30, 1000):
        assert study.check(new[:size]) == []


@pytest.mark.parametrize(
    ("column", "change", "kind"),
    [
        ("height", lambda cells: cells + 100, "range"),
        ("attendance", lambda cells: cells - 6, "shift"),
        ("attendance", lambda cells: cells.mask(cells.index == 4, 855), "range"),
        ("housing", lambda cells: cells.replace("hall", "dorm"), "unseen"),
        ("housing", lambda cells: cells.replace("home", "none"), "shift"),
        ("height", lambda cells: cells * np.nan, "gaps"),
    ],
)
def test_changes_in_new_data_are_found(study, new, column, change, kind):
    new[column] = change(new[column])
    with pytest.warns(DataWarning, match=column):
        predictions = jobs.predict(study, new)
    assert (kind, (column,)) in [(f.kind, f.columns) for f in predictions.attrs["findings"]]
    assert predictions["caution"].str.contains(column).any() == (kind in ("unseen", "range"))


@pytest.mark.parametrize(
    ("column", "factor", "size"),
    [("attendance", 0.01, 1), ("attendance", 0.2, 8), ("attendance", 2, 99), ("missed", 10, 99)],
)
def test_a_changed_scale_stops_the_work(study, new, column, factor, size):
    new = new.assign(**{column: new[column] * factor})[:size]
    assert [finding.kind for finding in study.check(new)] == ["scale"]
    with pytest.raises(InputError, match=f"'{column}' seems to be on a changed scale"):
        study.predict(new)
    with pytest.raises(InputError, match="keep="):
        study.flag(new, "yes")
    assert study.predict(new, keep=column)["caution"].str.contains(column).all()


def test_shares_are_told_from_the_low_marks_of_weak_students():
    marks = np.random.default_rng(0).uniform(0, 100, 200).round()
    table = pd.DataFrame({"mark": marks, "left": (marks < 40) ^ (np.arange(200) % 5 == 0)})
    study = jobs.fit(table, "left", model="random-forest")
    for weak in (
        table[marks < 25],
        table[marks < 15],
        table[marks < 15].assign(mark=2),
        table.nsmallest(3, "mark"),
    ):
        assert len(study.predict(weak)) == len(weak)
    for rows, divisor in ((table, 100), (table[:3], 100), (table, 25)):
        with pytest.raises(InputError, match="changed scale"):
            study.predict(rows.assign(mark=rows["mark"] / divisor))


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


def test_a_study_is_saved_without_its_students(study, new, tmp_path):
    edutree.save(study, tmp_path / "model.edutree")
    pickled = pickle.dumps(study)
    assert b"S0-" not in pickled
    for copy in (edutree.load(tmp_path / "model.edutree"), pickle.loads(pickled)):
        pd.testing.assert_frame_equal(copy.flag(new, "yes", top=5), study.flag(new, "yes", top=5))
        pd.testing.assert_frame_equal(copy.scores, study.scores)
