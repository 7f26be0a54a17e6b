"""The app in a browser, as a person uses it. What was done is then read from the survey."""

import queue
import re
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from browsers import chromium, drag, touch
from helpers import COMMAND, rows
from playwright.sync_api import expect

import damage_inst
from damage_inst.survey.edits import in_force
from damage_inst.survey.folder import open_survey


class Tab:
    def __init__(self, context, address):
        self.page, self.trouble = context.new_page(), []
        self.page.set_default_timeout(30_000)
        self.page.on("pageerror", lambda error: self.trouble.append(error.stack))
        self.page.on("dialog", lambda dialog: self.trouble.append(dialog.message))
        self.page.on("response", lambda each: each.status >= 500 and self.trouble.append(each.url))
        self.page.on("request", lambda each: each.url.startswith(address) or self.trouble.append(each.url))
        self.page.goto(address)
        self.settle()

    def settle(self):
        """Wait until all that was asked for is done, or a dialog asks for more."""
        self.page.evaluate("""async () => {
            const { inTurn } = await import("./session.js");
            const asked = new Promise(function look(resolve) {
                document.querySelector("dialog[open]") ? resolve() : setTimeout(look, 20, resolve);
            });
            await Promise.race([inTurn(() => {}), asked]);
        }""")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def on_screen(self, *points):
        return self.page.evaluate(
            """async (points) => {
                const { viewer } = await import("./stage.js");
                const { left, top } = viewer.element.getBoundingClientRect();
                return points.map((point) => viewer.toScreen(point)).map(([x, y]) => [x + left, y + top]);
            }""",
            [list(point) for point in points],
        )

    def click(self, *points):
        for place in self.on_screen(*points):
            self.page.mouse.click(*place)
        self.settle()

    def answer(self, *values):
        """Fill in the dialog by keyboard, and wait for it to close."""
        for place, value in enumerate(values):
            if place:
                self.page.keyboard.press("Tab")
            self.page.keyboard.insert_text(value)
        self.page.keyboard.press("Enter")
        expect(self.page.locator("dialog")).to_have_count(0)
        self.settle()

    def shows(self, part, words):
        expect(self.page.locator(part)).to_contain_text(words)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with chromium() as opened:
        yield opened


@pytest.fixture
def open_tab(browser):
    context, tabs = browser.new_context(viewport={"width": 1300, "height": 800}, has_touch=True), []

    def opened(address):
        tabs.append(Tab(context, address))
        return tabs[-1]

    yield opened
    context.close()
    assert [each for tab in tabs for each in tab.trouble] == []


@pytest.fixture
def tab(server, open_tab):
    return open_tab(server.address)


@pytest.fixture
def survey(server):
    return server.desk.survey


def findings(survey, photo=0):
    return survey.state(survey.photos()[photo].id).reported


def test_keys_go_through_the_findings_and_the_photos(tab, survey, results):
    tab.shows("#progress", "6 to decide · 0 of 3 photos reviewed")
    tab.page.keyboard.press("c")
    tab.press("x")  # typed before the first is stored
    assert [each.status for each in findings(survey)] == ["confirmed"]
    tab.shows("#finding", "Has anything been missed?")
    tab.press("r", "r")
    tab.shows("#progress", "2 to decide · 2 of 3 photos reviewed")
    assert [each.status for each in findings(survey, 1)] == ["confirmed"] * 2
    tab.shows("#photo-name", "<img src=x")
    tab.press("d", "n", "n")
    tab.shows("#finding .pill", "doubtful")
    tab.press("c")
    assert len(findings(survey, 2)) == 3

    tab.press("Control+z", "Control+z")
    assert len(findings(survey, 2)) == 2
    tab.shows("#photo-name", "2.png")
    tab.press("Control+y")
    tab.page.click("[data-command=export]")
    tab.shows("#status", "up to date")
    assert [row["status"] for row in rows(results)] == ["confirmed"] * 3 + ["unreviewed"] * 2


def test_the_worst_or_the_least_sure_can_come_first(tab):
    tab.page.select_option("#order", "worst")
    tab.shows("#photo-name", "3/3")  # its second crack is the widest
    tab.press("d")
    tab.page.select_option("#order", "doubt")
    tab.shows("#finding .pill", "doubtful")


def test_a_crack_is_traced_extended_trimmed_split_and_joined(tab, survey):
    def own():
        return sorted((f for f in findings(survey) if f.outline.box.y0 > 150), key=lambda f: f.outline.box)

    tab.press("0", "t")
    tab.click((41, 199), (130, 221))
    expect(tab.page.locator(".viewer-overlay .draft")).to_have_count(1)
    assert own() == []
    tab.press("Enter")
    [traced] = own()
    assert traced.outline.box.y1 == pytest.approx(242, abs=2)  # around the bend
    tab.shows("#finding", "drawn")

    tab.press("a")
    tab.click((128, 222), (160, 200))
    tab.press("Enter", "k")
    assert own()[0].outline.box.x1 == pytest.approx(161, abs=3)
    tab.click((55, 195), (55, 225))
    [trimmed] = own()
    assert trimmed.outline.box.x0 == pytest.approx(55, abs=2)

    tab.press("s")
    tab.click((85, 215), (85, 245))
    assert sum(each.outline.area for each in own()) == trimmed.outline.area
    assert [each.id == traced.id for each in own()] == [False, True]
    tab.press("j")
    tab.click((70, 220))
    assert [each.outline for each in own()] == [trimmed.outline]
    tab.press("Control+z", "Control+z")
    assert [each.outline for each in own()] == [trimmed.outline]


def test_a_patch_of_a_new_class_is_outlined_and_mended(tab, survey):
    def area():
        return findings(survey)[-1].outline.area

    tab.press("0", "o")
    tab.page.click("#tool-options [data-command=addClass]")
    tab.settle()
    tab.answer("<b>rust")
    tab.click((300, 200))
    tab.press("Enter")
    assert findings(survey)[-1].cls.name == "<b>rust"
    assert area() == pytest.approx(np.pi * 50**2, rel=0.2)
    tab.shows("#totals", "<b>rust")

    outlined = area()
    tab.press("b")
    drag(tab.page, *tab.on_screen((300, 200), (300, 100)))
    tab.settle()
    assert findings(survey)[-1].outline.box.y0 < 100
    tab.press("g", "a")
    tab.click((240, 80), (360, 80), (360, 200), (240, 200), (240, 80))
    assert area() == pytest.approx(outlined / 2, rel=0.1)
    tab.press("v", "1")
    assert [each.cls.name for each in findings(survey)] == ["crack"] * 3


def test_what_a_person_says_of_a_finding_shows_at_once(tab, survey):
    tab.press("i")
    tab.answer("<script>alert(3)</script>")
    tab.shows("#finding", "<script>alert(3)</script>")
    tab.press("w")
    tab.answer("1,5")
    tab.shows("#finding", "1.50 mm (gauge)")
    tab.shows("#finding", "CS3")
    tab.press("e")
    tab.page.keyboard.insert_text("CS4")
    tab.page.keyboard.press("Enter")
    tab.shows(".complaint", "Give the reason")
    tab.page.focus("dialog textarea")
    tab.answer("at a bearing")
    tab.shows("#finding", "CS4, by an engineer")
    first = findings(survey)[0]
    assert (first.gauge_mm, first.grade) == (1.5, ("CS4", "at a bearing"))


def test_scales_masks_and_elements(tab, survey):
    def length():
        return findings(survey)[0].measurement.fields["length_mm"]

    tab.press("0", "l")
    tab.click((50, 160), (350, 160))
    tab.answer("600")
    assert length() == pytest.approx(400, rel=0.03)
    tab.press("q")
    tab.click((20, 20), (220, 20), (220, 120), (20, 120))
    tab.answer("1000", "500")
    assert length() == pytest.approx(1000, rel=0.03)

    tab.press("m")
    tab.click((10, 25), (190, 25), (190, 100), (10, 100))
    tab.press("Enter")
    assert (len(findings(survey)), length()) == (1, pytest.approx(250, rel=0.1))
    tab.page.get_by_text("Lift").click()
    tab.settle()
    assert len(findings(survey)) == 2

    tab.press("f")
    tab.page.locator(".photo-row input").nth(1).check()
    tab.page.get_by_label("Element", exact=True).focus()
    tab.answer("Pier 7")
    assert [survey.state(photo.id).element for photo in survey.photos()] == ["Pier 7", "Pier 7", "c"]


def test_two_photos_are_tied_so_that_a_decision_holds_in_both_and_parted(tab, survey):
    tab.press("f")
    tab.page.get_by_text("Tick all that are listed").click()
    tab.page.get_by_label("Element", exact=True).focus()
    tab.answer("Wall")
    tab.page.click("[data-command=tie]")
    tab.settle()
    for pane in tab.page.locator("dialog .viewer").all():
        for x, y in ((120, 150), (480, 330)):
            pane.click(position={"x": x, "y": y})
    tab.page.get_by_role("button", name="Tie", exact=True).click()
    tab.shows("#photo", "b/2.png · Part")
    expect(tab.page.locator("dialog")).to_have_count(0)
    tab.press("x")
    assert [len(findings(survey, photo)) for photo in (0, 1)] == [1, 1]
    tab.page.click("#part-2")
    tab.settle()
    assert survey.history()[-1].edit.kind == "part"
    expect(tab.page.locator("#part-2")).to_have_count(0)


def test_the_keyboard_alone_draws_and_a_tablet_pinches_and_paints(tab, survey):
    tab.press("Escape", "0", "g", " ", "ArrowRight", " ", "ArrowDown", " ", "Enter")
    assert len(findings(survey)) == 3

    tab.press("Escape", "Escape", "0", "b")
    left, right = tab.on_screen((150, 150), (250, 150))
    touch(tab.page, [left, right], [(left[0] - 50, left[1]), (right[0] + 50, right[1])])
    assert tab.on_screen((150, 150))[0] == pytest.approx((left[0] - 50, left[1]), abs=2)
    session = tab.page.context.new_cdp_session(tab.page)
    for kind, x in (("mousePressed", 500), ("mouseMoved", 560), ("mouseReleased", 560)):
        pen = {"type": kind, "x": x, "y": 600, "button": "left", "buttons": 1, "pointerType": "pen"}
        session.send("Input.dispatchMouseEvent", pen)
    touch(tab.page, [(600, 300)], [(640, 300)])  # once a pen is in use, a hand draws nothing
    tab.settle()
    assert [logged.edit.kind for logged in survey.history()] == ["draw", "draw"]


def test_two_tabs_never_undo_each_other(server, survey, open_tab):
    first, second = open_tab(server.address), open_tab(server.address)
    second.page.route("**/api/changes", lambda route: None)  # it has not yet heard of the other's edit
    first.press("c")
    second.press("x")
    second.shows("#status", "changed in another tab")
    second.shows("#finding .pill", "confirmed")
    second.press("n", "x")
    first.shows("#progress", "4 to decide")
    first.press("Control+z")
    assert [logged.edit.kind for logged in in_force(survey.history())] == ["reject"]
    first.press("Control+z")
    first.shows("dialog", "no edit of its own")
    assert [logged.edit.kind for logged in in_force(survey.history())] == ["reject"]


def test_learning_in_the_app_leaves_decisions_alone(tab, survey):
    tab.press("0", "o")
    tab.page.click("#tool-options [data-command=addClass]")
    tab.settle()
    tab.answer("rust")
    for _ in range(2):
        tab.press("0")
        tab.click((300, 200))
        tab.press("Enter", "r")
    decided = [(each.id, each.outline) for each in findings(survey)]
    tab.page.click("[data-command=learn]")
    tab.page.get_by_text("Start learning").click()
    tab.shows("dialog", "Too few photos show rust")
    tab.page.get_by_text("Use it for this survey").click()
    tab.shows("#status", "Your decisions stand")
    assert [(each.id, each.outline) for each in findings(survey)] == decided
    assert "rust" in [each.cls.name for each in findings(survey, 2)]


def test_the_browser_gets_the_secret_from_a_file_and_finishing_writes_the_exports(
    results, browser, monkeypatch
):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    serving = threading.Thread(target=damage_inst.serve_review, args=[results], daemon=True)
    serving.start()
    with browser.new_page() as page:
        start = opened.get(timeout=60)
        assert start.startswith("file:")
        page.goto(start, wait_until="commit")
        page.click("[data-command=reject]")
        page.click("[data-command=finish]")
        expect(page.locator("#stopped")).to_contain_text("The review has ended")
    serving.join(60)
    assert len(rows(results)) == 5


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
def test_a_killed_server_loses_nothing_and_the_next_one_goes_on(results, open_tab):
    def start():
        process = subprocess.Popen([*COMMAND, "review", results, "--no-browser"], stderr=subprocess.PIPE)
        servers.append(process)
        return process, re.search(r"http\S+", process.stderr.readline().decode())[0]

    servers = []
    try:
        process, address = start()
        tab = open_tab(address)
        with tab.page.expect_response(
            lambda r: r.url.endswith("bookmark") and '"photo":2' in r.request.post_data
        ):
            tab.press("x", "x", "n")
        process.kill()
        process.wait()
        tab.press("c")
        tab.shows("#stopped", "The app has stopped")
        expect(tab.page.locator("#finding .pill")).to_have_text("unreviewed")

        process, address = start()
        tab = open_tab(address)
        tab.shows("#photo-name", "2.png")
        tab.shows("#progress", "4 to decide")
        tab.page.click("[data-command=history]")
        tab.page.locator("dialog").get_by_role("button", name="Undo").last.click()
        tab.shows("#progress", "5 to decide")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    finally:
        for each in servers:
            each.kill()
            each.communicate()
    assert len(rows(results)) == 5
    with open_survey(results) as survey:
        assert [each.outline.area for each in findings(survey)] == [800]
