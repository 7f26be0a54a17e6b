"""report.html, driven in headless Chromium."""

import shutil

import pytest
from browsers import chromium, touch
from playwright.sync_api import expect
from reports.samples import NAMES, TITLE, pdf_pages, table

import damage_inst

DESKTOP, TABLET, PHONE = (1200, 800), (800, 1180), (390, 844)  # the first two are their layouts' least
ROWS = "#register tr.row"
IS_IN_SIGHT = """selector => {
    const { left, top, width, height } = document.querySelector(selector).getBoundingClientRect();
    return [0.1, 0.9].every(share =>
        document.elementFromPoint(left + width / 2, top + height * share)?.closest(selector));
}"""
OVERFLOWING = """() => [...document.querySelectorAll("body *:not(svg *, select, option, input)")]
    .filter(each => each.getBoundingClientRect().right > document.documentElement.clientWidth + 1
        || each.clientWidth && each.scrollWidth > each.clientWidth + 1
        || each.id !== "panel" && getComputedStyle(each).overflowY !== "visible"
            && each.scrollHeight > each.clientHeight + 1)
    .map(each => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(has_touch=True)


@pytest.fixture
def visit(tab, results):
    """Opens a page, and fails the test on an error, a dialog or a request to the network."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(str(error)),
        "dialog": lambda dialog: trouble.append(dialog.message),
        "request": lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url),
    }

    def visit(size=DESKTOP, file=results / "report.html"):
        tab.set_viewport_size({"width": size[0], "height": size[1]})
        tab.goto("about:blank")
        tab.goto(file.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def numbers(page):
    return page.locator(ROWS).evaluate_all("rows => rows.map(row => row.dataset.defect)")


def test_users_words_stay_text_and_nothing_can_be_decided(visit):
    page = visit()
    page.fill("#search", "<i>tap")
    page.locator(ROWS).click()
    expect(page.locator("#detail")).to_contain_text("<i>Tap</i>")
    assert page.title() == TITLE and page.locator("b, i, u, img").count() == 0
    assert page.get_by_role("button", name="Reject").count() == page.evaluate("localStorage.length") == 0


def test_a_photo_is_named_before_its_folders(visit):
    assert visit().locator("#views option").all_inner_texts()[2].startswith("Photo 3: <img src=x")


def test_the_viewer_follows_the_filter_and_the_rows_sort(visit, results):
    page, register = visit(), table(results / "register.csv")
    assert sorted(numbers(page)) == sorted(row["defect"] for row in register)
    page.select_option("#filter-class", "crack")
    page.get_by_role("button", name="Length").click()
    cracks = sorted(
        (row for row in register if row["class"] == "crack"), key=lambda r: -float(r["length_mm"])
    )
    assert numbers(page) == [row["defect"] for row in cracks]

    page.fill("#search", "=1+1")
    wanted = [row["defect"] for row in cracks if row["photos"] == NAMES[1]]
    expect(page.locator("#views option")).to_have_text(["Photo 2: =1+1.jpg · pier 1"])
    expect(page.locator(".viewer-shape")).to_have_count(len(wanted))
    page.locator(ROWS).first.click()
    expect(page.locator(".viewer-labels .selected")).to_have_text(wanted[0])
    expect(page.locator("#detail .profile polyline").first).to_be_attached()


def test_it_works_by_keyboard_alone(visit):
    page = visit()
    page.evaluate("addEventListener('keydown', event => window.swallowed = event.defaultPrevented)")
    page.locator(ROWS).first.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#detail strong")).to_have_text(numbers(page)[1])
    for key in ("Control+f", "PageDown", "a", "Tab"):
        page.keyboard.press(key)
        assert not page.evaluate("swallowed"), key
    assert page.evaluate("document.activeElement.id") == "views"
    while page.evaluate("document.activeElement.id") != "view":
        page.keyboard.press("Tab")
    page.keyboard.press("+")
    before = page.evaluate("panel.viewer.boxInView()")
    page.keyboard.press("ArrowRight")
    assert page.evaluate("panel.viewer.boxInView()")[0] > before[0]


@pytest.mark.parametrize("size", [DESKTOP, TABLET, PHONE], ids=["desktop", "tablet", "phone"])
def test_nothing_is_clipped_and_a_chosen_row_has_its_photo_in_sight(visit, size):
    page = visit(size)
    page.evaluate("document.querySelector('details').open = true")
    for chosen in (page.locator("#summary a").last, page.locator(ROWS).last):
        chosen.click()
        expect(page.locator(".viewer-shape.selected")).to_have_count(1)
        assert page.evaluate(IS_IN_SIGHT, "#view") and page.evaluate(IS_IN_SIGHT, "tr[aria-current]")
    assert page.evaluate(OVERFLOWING) == []


def test_a_pinch_zooms_about_the_fingers(visit):
    page = visit(PHONE)
    page.locator(ROWS).first.click()
    expect(page.locator(".viewer-shape.selected")).to_have_count(1)
    page.click("#fit")
    box, middle = page.locator("#view").bounding_box(), "panel.viewer.toPhoto(panel.viewer.screenCentre)"
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    before, zoom = page.evaluate(middle), page.evaluate("panel.viewer.zoom")
    touch(page, *([(x - apart, y), (x + apart, y)] for apart in (30, 45, 60)))
    assert page.evaluate("panel.viewer.zoom") == pytest.approx(2 * zoom, rel=0.05)
    assert page.evaluate(middle) == pytest.approx(before, abs=3)


def test_a_print_names_its_filter_and_the_photos_that_it_lacks(visit, results, tmp_path):
    def printed():
        page.pdf(path=tmp_path / "print.pdf")
        return " ".join(" ".join(pdf_pages(tmp_path / "print.pdf")).split())

    # With fewer kept ready than there are, three photos stand for a large survey.
    shutil.copytree(results / "photos", tmp_path / "photos")
    text = (results / "report.html").read_text(encoding="utf-8").replace("KEPT_READY = 100", "KEPT_READY = 2")
    (tmp_path / "report.html").write_text(text, encoding="utf-8")
    page = visit(file=tmp_path / "report.html")
    page.select_option("#filter-class", "spalling")
    page.evaluate("printing.prepare()")
    words = printed()
    assert "Filtered by class spalling: 3 of" in words and "only 2 of the 3 photos" in words
    page.evaluate("window.print = () => window.printed = true; null")
    page.click("#print")
    expect(page.locator("#print")).to_be_enabled()
    assert "only 2 of" not in printed()
    assert page.locator("#figures text").all_text_contents() == ["S1", "S2", "S3"]


def test_missing_photos_are_mentioned_and_one_file_needs_none(visit, results, tmp_path):
    page = visit(file=shutil.copyfile(results / "report.html", tmp_path / "alone.html"))
    expect(page.locator("#missing")).to_contain_text("missing")

    shutil.copytree(results, tmp_path / "copy")
    page = visit(file=damage_inst.report(tmp_path / "copy", out=tmp_path / "whole.html").path)
    expect(page.locator(".viewer-shape").first).to_be_attached()
    assert page.locator("#view image").get_attribute("href").startswith("data:image/jpeg;base64,/9j/")
    expect(page.locator("#missing")).to_be_hidden()
