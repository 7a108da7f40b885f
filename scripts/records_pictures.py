"""Draws the pictures of docs/records.md from the demo. It needs playwright and Chromium."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from edutree.jobs import demonstration
from edutree.report.parts import Section, Table, render

IMAGES = Path(__file__).parent.parent / "docs" / "images"
LIST_COLUMNS = ["student_id", "rank", "probability", "status", "reason_1", "reason_2"]


def picture(tab, page, first, last, name):
    """Save the part of a page from the element `first` to `last`, in few colours."""
    tab.goto(page.as_uri())
    top, bottom = (tab.locator(selector).first.bounding_box() for selector in (first, last))
    height = bottom["y"] + bottom["height"] - top["y"]
    clip = {"x": top["x"] - 8, "y": top["y"] - 8, "width": top["width"] + 16, "height": height + 16}
    shot = Image.open(io.BytesIO(tab.screenshot(clip=clip, full_page=True)))
    shot.convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(IMAGES / name, optimize=True)


with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
    folder = Path(name)
    contacts = demonstration.demo(folder).contacts
    tutor = contacts["tutor"].iloc[0]
    sheet = contacts.loc[contacts["tutor"] == tutor, LIST_COLUMNS].head(4)
    section = Section(tutor, [Table(sheet, formats={"probability": "{:.2f}"})])
    (folder / "list.html").write_text(render("", "", [section]), encoding="utf-8")

    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    tab = browser.new_page(viewport={"width": 1000, "height": 800})
    picture(tab, folder / "report.html", "h2", "table", "records-report.png")
    picture(tab, folder / "list.html", "h2", "table", "records-list.png")
    picture(tab, folder / "evaluation/report.html", "h2", "table", "records-review.png")
