"""report.html, driven in headless Chromium."""

import os
import shutil

import pytest
from helpers import rows, save, write_coco
from playwright.sync_api import expect, sync_playwright

import damage_inst
from damage_inst.synthetic import make_scene

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not BROWSER and not os.environ.get("CI"), reason="needs Chromium on the PATH")
NAMES = ("pier 1/<b>pier.jpg", "pier 1/=1+1.jpg", "span #2/<img src=x onerror=alert(1)>.jpg")


@pytest.fixture
def report(tmp_path):
    scenes = {name: make_scene(n) for n, name in enumerate(NAMES)}
    labels = write_coco(
        tmp_path / "l.json",
        {save(tmp_path / "photos" / name, s.pixels): s.defects for name, s in scenes.items()},
    )

    def build(**options):
        title = "</title><script>alert(2)</script>"
        return damage_inst.inspect(
            out=tmp_path / "out",
            annotations=labels,
            mm_per_px=0.2,
            rule="aashto-reinforced",
            title=title,
            **options,
        )

    return build


@pytest.fixture
def page(report):
    trouble = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url),
        )
        page.goto(report().report.as_uri())
        yield page
        browser.close()
    assert trouble == []


def test_filter_sort_and_select(page, tmp_path):
    listed, table = rows(tmp_path / "out"), page.locator("#defects tbody tr")
    expect(table).to_have_count(len(listed))
    assert page.locator("#photo option").all_inner_texts() == list(NAMES)
    assert page.locator("b, img").count() == 0

    page.select_option("#filter-class", "crack")
    cracks = sorted(
        (row for row in listed if row["class"] == "crack"), key=lambda row: -float(row["length_mm"])
    )
    page.get_by_role("button", name="Length").click()
    assert [row.get_attribute("data-id") for row in table.all()] == [row["id"] for row in cracks]

    table.first.click()
    expect(page.locator("#detail")).to_contain_text(cracks[0]["id"])
    expect(page.locator("#profile polyline").first).to_be_attached()
    expect(page.locator("#shapes .selected")).to_have_count(1)
    zoom = page.locator("#view").get_attribute("viewBox")
    page.click("#zoom-in")
    assert page.locator("#view").get_attribute("viewBox") != zoom
    page.locator("#layers input").first.uncheck()
    expect(page.locator("#shapes .selected")).to_have_count(0)

    page.fill("#search", "=1+1")
    expect(table).to_have_count(sum("=1+1" in row["photo"] for row in cracks))


def test_the_page_keeps_no_decisions(page):
    page.locator("#defects tbody tr").first.click()
    expect(page.locator("#detail strong")).to_be_visible()
    assert page.get_by_role("button", name="Reject").count() == page.evaluate("localStorage.length") == 0


def test_printing_lists_every_defect_and_photo(page, tmp_path):
    expect(page.locator("#print-photos figure")).to_have_count(len(NAMES))
    assert page.pdf().startswith(b"%PDF")
    expect(page.locator("#print-defects tbody tr")).to_have_count(len(rows(tmp_path / "out")))
