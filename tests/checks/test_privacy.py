import zipfile

import numpy as np
import pandas as pd
import pytest

import edutree
from edutree import jobs
from edutree.checks.preparation import prepare

ROWS = 300


@pytest.mark.parametrize("count", [3, 15])
def test_remarks_on_a_few_students_are_neither_predictor_nor_id(table, count):
    table["remark"] = pd.Series([f"{'very ' * n}ill" for n in range(count)])
    prepared = prepare(table, "result")
    assert (list(prepared.X), prepared.id) == (["mark", "hours"], None)


@pytest.mark.parametrize(
    "name",
    [
        *("Gender", "sex", "NationalITy", "age_band", "Age at enrollment", "is_female", "SEN"),
        *("Ethnic group", "Religion", "disability", "性别", "民族", "年龄", "是否残疾"),
    ],
)
def test_protected_columns_are_audited_unless_kept(table, name):
    table[name] = np.resize(["p", "q"], ROWS)
    prepared = prepare(table, "result")
    assert (prepared.audit, list(prepared.X)) == ([name], ["mark", "hours"])
    assert name in prepare(table, "result", keep=name).X


@pytest.mark.parametrize(
    "name", ["average", "reading age", "Religious Studies", "stage", "Essex", "民族学成绩", "trace"]
)
def test_names_that_only_look_protected(table, name):
    assert name in prepare(table.rename(columns={"mark": name}), "result").X


@pytest.mark.filterwarnings("ignore::edutree.checks.findings.DataWarning")
@pytest.mark.parametrize("keep", [[], ["guardian", "remark"]])
def test_no_rare_text_is_in_a_model_file(table, tmp_path, keep):
    rows = np.arange(ROWS)
    table["student_id"] = rows // 3
    table["guardian"] = pd.Series([f"Secret {chr(65 + n // 12)}" for n in range(48)])
    table["remark"] = pd.Series([f"secret trouble at home, {n // 2} times" for n in range(90)])
    table["club"] = np.where(rows < 12, "secret society", np.resize(["chess", "choir"], ROWS))
    table["religion"] = np.where(rows < 27, "secret", "open")
    table["teacher"] = [f"Mr Secret{n // 6}" for n in rows]
    table.loc[:5, "result"] = "secretly expelled"
    labels = pd.DataFrame({"column": ["club"], "value": "secret society", "label": "Secrets"})
    study = jobs.fit(table, "result", model="random-forest", keep=keep, labels=labels)
    edutree.save(study, tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as file:
        stored = b"".join(map(file.read, file.namelist())).lower()
    assert b"chess" in stored
    assert b"secret" not in stored


def test_small_schools_are_known_again_by_their_pseudonyms(rng, tmp_path):
    school = np.arange(ROWS) % 50
    table = pd.DataFrame({"school": [f"School {n}" for n in school]})
    table["y"] = school % 2 * 10 + rng.normal(size=ROWS)
    study = jobs.fit(table, "y", model="random-forest")
    edutree.save(study, tmp_path / "model")
    new = pd.DataFrame({"school": table["school"].str.upper()})
    predictions = edutree.load(tmp_path / "model").predict(new)["prediction"]
    assert np.corrcoef(predictions, table["y"])[0, 1] > 0.7


def test_kept_remarks_are_learnt_from(table, rng):
    def remarks():
        filler = rng.choice(["tries", "works", "in", "class", "very", "often", "the"], (ROWS, 5))
        key = np.where(table["result"] == "fail", "Struggles", "Thrives")
        return [" ".join(words) for words in np.c_[key, filler]]

    past, new = (table[["hours", "result"]].assign(remark=remarks()) for _ in range(2))
    assert "remark" not in prepare(past, "result").X
    study = jobs.fit(past, "result", keep="remark", n_jobs=1)
    predictions = study.predict(new)
    assert (predictions["prediction"] == table["result"]).mean() > 0.95
    assert predictions.attrs["findings"] == []
    assert set(study.flag(new, "fail", top=5)["caution"]) == {""}
