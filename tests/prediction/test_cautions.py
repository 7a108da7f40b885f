import numpy as np
import pandas as pd
import pytest

from edutree import DataWarning, InputError, jobs
from tests.prediction.school import CAUSES, fit, with_outcome

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")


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
    assert predictions["caution"].str.contains(column).any() == (
        kind == "range" or column in CAUSES
    )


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


def intake(size, seed, n_groups=8, name="course", spread=0.0):
    """Groups whose marks differ, as does their risk by `spread`. Each year's are a little other."""
    rng = np.random.default_rng(seed)
    group = rng.integers(n_groups, size=size)
    ability = rng.normal(size=size) + rng.normal(0, 0.15, n_groups)[group]
    table = pd.DataFrame(
        {
            name: [f"G{n}" for n in group],
            "mark": (50 + 20 * group / n_groups + 10 * ability).round().clip(0, 100),
            "missed": rng.poisson(0.6, size),
        }
    )
    effects = np.random.default_rng(99).normal(0, spread, n_groups)[group]
    return with_outcome(table, effects - 1.5 * ability + table["missed"] - 1.5, seed)


@pytest.fixture(scope="module")
def of_courses():
    return fit(intake(4000, 0))


def test_ordinary_intakes_raise_no_alarm(of_courses):
    for seed, size in enumerate([30, 100, 300, 1000, 5000] * 3, 1):
        new = intake(size, seed)
        for table in (new, new[new["course"] == "G7"]):
            assert (of_courses.predict(table)["caution"] == "").all()
            assert of_courses.check(table) == []


def test_a_shift_within_one_course_is_found_on_its_rows(of_courses):
    new = intake(2000, 1)
    changed = new["course"] == "G2"
    new.loc[changed, "mark"] -= 15
    with pytest.warns(DataWarning, match="Where course is 'G2', 'mark' has shifted"):
        predictions = of_courses.predict(new)
    doubted = predictions["caution"] == "mark is unlike past students' in this group"
    assert doubted[changed].mean() > 0.7
    assert not doubted[~changed].any()


def test_a_heap_among_those_listed_is_found_without_any_group():
    study, new = fit(intake(4000, 0), drop="course"), intake(8000, 1).drop(columns="course")
    new.loc[:99, "mark"] = 20
    assert study.check(new) == []
    with pytest.warns(DataWarning, match="'mark' is .* rows, where about"):
        contacts = study.flag(new, "yes", top=150)
    assert "cautions" in [finding.kind for finding in contacts.attrs["findings"] if finding.warning]
    heaped = contacts.index < 100
    assert heaped.mean() > 0.2
    assert (contacts["caution"][heaped] != "").all()
    assert (contacts["caution"][new["mark"][contacts.index] > 40] == "").all()


@pytest.mark.parametrize(("spread", "cautioned"), [(1.5, True), (0.0, False)])
def test_students_of_unknown_schools_get_a_caution_if_schools_differ(spread, cautioned):
    def table(size, seed):
        rows = intake(size, seed, 60, "school", spread)
        return rows.assign(mark=rows["mark"] - rows["school"].str[1:].astype(int) // 3)

    study, new = fit(table(3000, 0)), table(600, 1)
    other = new.index % 3 == 0
    new.loc[other, "school"] += " (new)"
    cautions = study.predict(new)["caution"]
    assert (cautions != "").tolist() == (other & cautioned).tolist()


def test_the_past_holds_no_figure_on_a_few_students():
    table = intake(300, 0)
    table["score"] = table["mark"] + np.random.default_rng(0).normal(0, 15, 300)
    table.loc[:3, "course"] = "G-small"
    past = fit(pd.concat([table] * 3), "score", drop="left", id="student_id").past
    assert "G-small" not in past.groups["course"].names
    for histogram in past.histograms.values():
        sizes = histogram.by_outcome.sum(axis=1)
        assert sizes[sizes > 0].min() >= 30
    assert past.histograms["mark"].by_outcome.sum(axis=0).min() >= 30
