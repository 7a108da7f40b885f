import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from edutree import jobs, make_students
from edutree.plots import charts
from edutree.report.comparison_report import comparison_report
from edutree.report.study_report import study_report

pytestmark = pytest.mark.filterwarnings("ignore::edutree.DataWarning")
MARKUP = "<img src=x><b>$a_1$"
NAMES = {"maths_3": "数学成绩", "attendance": "présence", "science_3": MARKUP}


@pytest.fixture(scope="module")
def students():
    table = make_students(500)[["student_id", "gender", "final_score", *NAMES]]
    table.loc[:3, "gender"] = "Rare group"
    table["等级"] = np.where(table["final_score"] < 62, "不及格", "_réussi</svg>")
    return table.rename(columns=NAMES)


@pytest.fixture(scope="module", params=["等级", "final_score"])
def page(students, request):
    study = jobs.fit(students, request.param, audit="gender", model="random-forest")
    return study_report(study, "<i>班级.xlsx")


def test_the_page_holds_no_id_and_no_small_group(page):
    assert not re.search(r"S\d{6}", page)
    assert "Rare group" not in page
    assert "Miss rate" in page


def test_the_confusion_matrix_counts_no_handful():
    figure = charts.confusion([[40, 3], [0, 12]], "ab", "ab", least=10)
    assert [text.get_text() for text in figure.axes[0].texts] == ["40", "<10", "12"]


def test_the_page_opens_with_the_model_beside_the_baseline(page):
    opening = page.split("</section>")[0]
    assert "The baseline" in opening
    assert "Where not to trust it" in opening
    assert "not clearly better than guessing" not in opening


def test_a_useless_model_is_called_so_and_a_tiny_class_gets_no_figure(students):
    coin = np.random.default_rng(0).choice(["a", "b"], len(students)).astype(object)
    coin[-4:] = "seldom"
    page = study_report(jobs.fit(students.assign(coin=coin), "coin", model="random-forest"))
    assert "not clearly better than guessing" in page
    assert "<td>a</td>" in page
    assert "<td>seldom</td>" not in page


def test_in_a_browser(page, tmp_path):
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    api = pytest.importorskip("playwright.sync_api")
    path = tmp_path / "report.html"
    path.write_text(page, encoding="utf-8")
    requests, complaints = [], []
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        tab = browser.new_page(offline=True)
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(path.as_uri())
        assert requests == [path.as_uri()]
        assert complaints == []
        assert tab.locator("script, img, b, i").count() == 0
        assert set(NAMES.values()) <= set(tab.locator("svg text").all_text_contents())
        for media, width in (("screen", 1200), ("screen", 400), ("print", 672)):
            tab.emulate_media(media=media)
            tab.set_viewport_size({"width": width, "height": 900})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
        clipped = """[...document.querySelectorAll('svg text')].filter(text => {
            const [inner, outer] = [text, text.closest('svg')].map(e => e.getBoundingClientRect());
            return inner.left < outer.left - 1 || inner.right > outer.right + 1;
        }).map(text => text.textContent)"""
        assert tab.evaluate(clipped) == []
        assert 2 <= len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 5


def test_a_codebook_names_columns_classes_and_groups():
    table = make_students(300)[["gender", "attendance", "maths_3", "at_risk"]]
    table = table.assign(at_risk=(table["at_risk"] == "yes") * 1)
    rows = [
        ("at_risk", "", "Outcome"),
        ("at_risk", "1", "Needs help"),
        ("maths_3", "", "Spring maths"),
        ("gender", table["gender"][0], "First group"),
    ]
    options = {"labels": pd.DataFrame(rows, columns=["column", "value", "label"])}
    options["columns"] = ["maths_3"]
    study = jobs.fit(table, "at_risk", model="logistic", audit="gender", **options)
    page = study_report(study)
    for text in (
        "Outcome = Needs help",
        "<td>Needs help",
        "Spring maths</text>",
        "<td>First group",
    ):
        assert text in page
    assert study.predictors == ["maths_3"] and "p_1" in study.predict(table)
    compared = jobs.compare(table, "at_risk", models="logistic", n_splits=2, **options)
    assert "ROC curves: Needs help" in comparison_report(compared)


def test_a_notebook_shows_scores_and_escapes_names(students):
    table = students[[MARKUP, "等级"]]
    page = jobs.fit(table, "等级", model="logistic")._repr_html_()
    assert "log_loss" in page and "baseline" in page and html.escape(MARKUP) in page
    models = {MARKUP: "logistic", "guess": "most-common"}
    page = jobs.compare(table, "等级", models=models, n_splits=2)._repr_html_()
    assert "more_than_noise" in page and html.escape(MARKUP) in page and MARKUP not in page
