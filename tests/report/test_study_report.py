import re
import shutil

import numpy as np
import pytest

from edutree import jobs, make_students
from edutree.plots import charts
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
