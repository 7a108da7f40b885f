import numpy as np
import pandas as pd
import pytest

from edutree import InputError, jobs
from edutree.checks.cohorts import cohort_split
from edutree.checks.preparation import prepare

ROWS = 300


@pytest.mark.parametrize(
    "cohorts",
    [
        [9, 10],
        ["2013J", "2014B", "2014J"],
        ["Spring 2023", "Fall 2023", "Autumn 2024"],
        ["term 9", "term 10"],
        ["2007\\2008", "2008\\2009"],
        ["12/2023", "1/2024"],
    ],
)
def test_the_latest_cohort(cohorts):
    values = pd.Series(cohorts[::-1] * 10)
    name, (train, test) = cohort_split(values)
    assert name == str(cohorts[-1])
    assert set(values[test]) == {cohorts[-1]}
    assert set(values[train]) == set(cohorts[:-1])


@pytest.mark.parametrize(
    "cohorts", [["Spring 2024", "Fall 2024"], ["old", "new"], ["2024春", "2024秋"]]
)
def test_an_unclear_latest_cohort_is_asked_for(cohorts):
    values = pd.Series(cohorts * 10)
    with pytest.raises(InputError, match="latest="):
        cohort_split(values)
    assert cohort_split(values, cohorts[1])[0] == cohorts[1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Year of Entry", [2021, 2022, 2023]),
        ("run", ["2013J", "2014B", "2014J"]),
        ("年级", ["2021级", "2022级"]),
        ("term code", [202310, 202320, 202410]),
        ("cohort", [1, 2, 3]),
    ],
)
def test_a_plain_cohort_column_is_used(table, name, values):
    table[name] = np.resize(values, ROWS)
    prepared = prepare(table, "result")
    assert (prepared.cohort, list(prepared.X)) == (name, ["mark", "hours"])
    assert prepare(table, "result", cohort="none").cohort is None


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", [7, 8, 9]),
        ("Semester", ["F", "S"]),
        ("Presentation", range(1, 11)),
        ("admission", range(100, 130)),
        ("course", [2001, 2002, 2003]),
    ],
)
def test_what_comes_round_again_is_no_cohort(table, name, values):
    prepared = prepare(table.assign(**{name: np.resize(values, ROWS)}), "result")
    assert (prepared.cohort, list(prepared.X)) == (None, ["mark", "hours", name])


def test_fit_asks_which_of_two_orders_is_meant(table):
    table["term"] = np.resize(["S116", "S216", "S117"], ROWS)
    with pytest.raises(InputError, match="latest="):
        jobs.fit(table, "result", model="id3")
    study = jobs.fit(table, "result", model="id3", latest="S117")
    assert study.assessment.latest_cohort == "S117"


@pytest.mark.parametrize("cohort", [None, "year"])
def test_a_cohort_that_is_in_progress_is_not_learnt_from(table, cohort):
    table["year"] = np.repeat([2022, 2023, 2024], 100)
    table.loc[210:, "result"] = "In progress"
    with pytest.raises(InputError, match="2024, have 'In progress'"):
        prepare(table, "result", cohort=cohort)
