from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from edutree import jobs
from edutree.prediction.new_students import Classmates
from edutree.prediction.summaries import summarise
from tests.prediction.school import CAUSES, fit, with_outcome

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")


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


def all_reasons(contacts):
    return contacts.filter(like="reason").agg("|".join, axis=1)


def marks(size, seed):
    return pd.DataFrame({"mark": np.random.default_rng(seed).normal(60, 10, size).round(1)})


@pytest.mark.parametrize("values", [(False, True), ("no", "yes"), (0, 2), (np.nan, 1)])
def test_a_rare_value_that_matters_is_named(values):
    def table(size, seed):
        rng = np.random.default_rng(seed + 50)
        rare, noise = rng.random((2, size)) < 0.015
        rows = marks(size, seed).round(-1).assign(carer=np.where(rare, *values[::-1]), twin=noise)
        return with_outcome(rows, (55 - rows["mark"]) / 6 + 2.5 * rare, seed), rare

    study, (new, rare) = fit(table(4000, 0)[0]), table(3000, 1)
    # As where the held-out students were too few to prove it.
    columns = tuple(
        s if s.name == "mark" else replace(s, proven=False, importance=0.0) for s in study.columns
    )
    texts = all_reasons(replace(study, columns=columns).flag(new, "yes", top="20%"))
    has_it = rare[texts.index]
    assert has_it.sum() >= 15
    assert texts[has_it].str.contains("carer").mean() > 0.7
    assert not texts[~has_it].str.contains("carer").any()
    assert texts.str.contains("twin").mean() < 0.01


def test_columns_that_are_one_fact_give_one_reason():
    days = np.random.default_rng(5).poisson(12, 1500)
    table = marks(1500, 0).assign(
        days_absent=days,
        attendance=(100 - days / 1.9).round(1),
        warned=days > 14,
        band=np.select([days > 15, days > 9], ["poor", "fair"], "good"),
    )
    table = with_outcome(table, (days - 15) / 2 + (60 - table["mark"]) / 10)
    study = fit(table)
    assert [set(twins) for twins in study.past.twins] == [
        {"days_absent", "attendance", "warned", "band"}
    ]
    columns = named(study.flag(table, "yes"))
    assert (columns.isin(study.past.twins[0].keys()).sum(axis=1) <= 1).all()
    assert columns.isin(["days_absent", "attendance"]).any(axis=1).mean() > 0.9
    assert (columns == "mark").any(axis=1).mean() > 0.3


def courses(size, seed):
    """Nothing was due in the hardest course."""
    rng = np.random.default_rng(seed + 50)
    course = rng.choice(["AAA", "BBB", "CCC"], size)
    submitted = (course != "CCC") & (rng.random(size) < 0.85)
    table = pd.DataFrame(
        {
            "code_module": course,
            "submitted": submitted.astype(int),
            "essay": marks(size, seed)["mark"].where(submitted) + 15 * (course == "BBB"),
            "prior": rng.integers(1, 21, size),
        }
    )
    missed = ~submitted & (course != "CCC")
    risk = 2.5 * missed + 1.5 * (course == "CCC") + (10 - table["prior"]) / 4
    return with_outcome(table, risk + (60 - marks(size, seed)["mark"]) / 8 * submitted - 1, seed)


@pytest.mark.parametrize(("per", "size"), [(None, 900), ("code_module", 900), (None, 9)])
def test_typical_is_among_the_students_own_group(per, size):
    study, new = fit(courses(2400, 0)), courses(900, 1)[:size]
    texts = all_reasons(study.flag(new, "yes", top="100%", per=per))
    rows = new.loc[texts.index]
    nothing_due = rows["code_module"] == "CCC"
    assert nothing_due.any()
    assert not texts.str.contains("code_module|CCC").any()
    assert not texts[nothing_due].str.contains("submitted|essay").any()
    if size > 9:
        missed = texts[~nothing_due & (rows["submitted"] == 0)]
        assert (
            missed.str.count("submitted = 0, where most have 1 in their group|essay") == 1
        ).all()
        for course, own in rows[rows["submitted"] == 1].groupby("code_module"):
            said = texts[own.index].str.extract(r"essay = [\d.]+, where ([\d.]+) is typical")[0]
            (typical,) = said.dropna().astype(float).unique()
            assert typical == pytest.approx(own["essay"].median(), abs=0.3), course


@pytest.mark.parametrize("name", ["absences", "x7"])
def test_a_reason_against_intuition_gives_the_past_rate(name):
    rng = np.random.default_rng(0)
    absences = rng.integers(1, 16, 1500) * (rng.random(1500) > 0.2)
    failures = rng.poisson(0.4, 1500)
    score = 13 - 4 * (absences == 0) - absences / 4 - 2 * failures + rng.normal(0, 2, 1500)
    table = pd.DataFrame({name: absences, "failures": failures, "G3": score.round().clip(0, 20)})
    texts = fit(table, "G3").flag(table, "below 10", top="40%").filter(like="reason").stack()
    low = table["G3"] < 10
    there = low[absences == 0].mean()
    rates = f"{there:.0%} of such students had this outcome, against {low.mean():.0%}"
    (odd,) = set(texts[texts.str.startswith(f"{name} = 0")])
    assert f"a pattern in past data: {rates}" in odd
    assert not texts[texts.str.startswith("failures")].str.contains("pattern").any()


def test_the_usual_and_safer_value_is_no_reason():
    # Weak students are sent to catch up, and then do better than other weak ones.
    table = marks(3000, 0)
    table["catch_up"] = (table["mark"] < 55) & (np.arange(3000) % 4 > 0)
    table = with_outcome(table, (58 - table["mark"]) / 4 - 2 * table["catch_up"])
    texts = all_reasons(fit(table).flag(table, "yes", top="25%"))
    assert texts.str.startswith("mark").mean() > 0.9
    assert not texts.str.contains("catch_up = False").any()


def test_free_text_is_named_as_a_reason_but_not_quoted():
    rng = np.random.default_rng(0)
    worried = rng.random(400) < 0.2
    filler = rng.choice(["tries", "works", "in", "class", "very", "often", "the"], (400, 6))
    remarks = [
        " ".join(words) for words in np.c_[np.where(worried, "struggles", "thrives"), filler]
    ]
    table = with_outcome(marks(400, 0).assign(remark=remarks), 6 * worried - 3)
    study = jobs.fit(table, "left", keep="remark", n_jobs=1)
    assert set(study.flag(table, "yes")["reason_1"]) == {"the wording of remark"}


def test_reasons_quote_the_students_own_figure_beside_the_class():
    table = marks(900, 0).assign(paper=np.resize(["hard", "easy"], 900), year=2024)
    table["mark"] = (table["mark"] + 20 * table["paper"].eq("easy")).round(1)
    table["lead"] = table["mark"] - table.groupby("paper")["mark"].transform("median")
    table["share"] = table.groupby("paper")["mark"].rank(pct=True)
    table = with_outcome(table, -table["lead"] / 4 - 1)
    study = fit(table[["student_id", "lead", "share", "left"]])
    classmates = Classmates(
        ["paper", "year"], {"lead": "mark", "share": "mark"}, [["lead", "share"]]
    )
    contacts = study.flag(table, "yes", top=20, classmates=classmates)
    assert list(contacts)[:4] == ["student_id", "paper", "year", "rank"]
    assert (contacts["reason_2"] == "").all()
    typical = table.groupby("paper")["mark"].quantile(0.5, interpolation="nearest")
    assert contacts["reason_1"].tolist() == [
        f"mark = {row.mark:g}, where {typical[row.paper]:g} is typical in their group"
        for row in table.loc[contacts.index].itertuples()
    ]


def test_a_codebook_words_the_reasons(study, new):
    labels = pd.DataFrame(
        [
            ("housing", None, "Lives"),
            ("housing", "none", "nowhere"),
            ("housing", "home", "at home"),
        ],
        columns=["column", "value", "label"],
    )
    texts = all_reasons(study.flag(new, "yes", labels=labels))
    assert texts.str.contains("Lives = nowhere, where most have at home").any()
    assert not texts.str.contains("housing").any()


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        ([1234567.89], "1234567.89"),
        (np.float32([73.4]), "73.4"),
        ([70.1 + 3.3], "73.4"),
        ([200 / 3], "66.7"),
        (np.float32([139 / 3]), "46.3"),
        ([pd.Timedelta("3:20:05")], "3 h 20 min"),
        ([pd.Timedelta(days=2, seconds=5)], "2 d"),
    ],
)
def test_values_are_quoted_as_they_were_written(cells, text):
    (summary,) = summarise(pd.DataFrame({"x": cells}))
    assert summary.text(summary.typical) == text
