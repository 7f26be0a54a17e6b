"""The viewer that the report and the review app share, run from a disk."""

from importlib.resources import files

import pytest
from browsers import chromium, drag, touch

FOLDER = files("damage_inst.reports") / "assets/viewer"
SETUP = """
const picks = [];
const viewer = new Viewer($("photo"), { onPick: (shape) => picks.push(shape?.id ?? null) });
viewer.show({ size: [800, 600], pictures: [] });
viewer.setShapes([
  { id: "bar", outline: "M150 150 250 150 250 160 150 160Z", box: [150, 150, 250, 160], label: "<b>R1" },
  { id: "spall", outline: "M100 100 300 100 300 300 100 300Z", box: [100, 100, 300, 300], label: "S1" },
  { id: "hairline", outline: "M500 100 501 100 701 500 700 500Z", box: [500, 100, 701, 500] },
]);
"""


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 800, "height": 600}, has_touch=True)


@pytest.fixture
def page(tab, tmp_path):
    scripts = "".join((FOLDER / name).read_text("utf-8") for name in ("dom.js", "gestures.js", "viewer.js"))
    (tmp_path / "page.html").write_text(
        f"<style>{(FOLDER / 'viewer.css').read_text('utf-8')} body {{ margin: 0 }} #photo {{ height: 600px }}"
        f"</style><div id=photo></div><button>next</button><script>{scripts}{SETUP}</script>",
        "utf-8",
    )
    tab.goto((tmp_path / "page.html").as_uri())
    return tab


def test_a_tap_picks_the_smallest_shape_then_the_next_and_a_drag_picks_none(page):
    drag(page, (200, 200), (260, 200), (200, 200))
    assert page.evaluate("picks") == []
    page.mouse.click(200, 155)
    page.evaluate("viewer.select('bar')")
    page.mouse.click(200, 155)
    page.mouse.click(606, 300)
    page.mouse.click(50, 500)
    assert page.evaluate("picks") == ["bar", "spall", "hairline", None]
    assert page.locator(".viewer-labels text").all_text_contents() == ["<b>R1", "S1"]


def test_a_pinch_keeps_what_is_under_each_finger(page):
    touch(page, [(300, 300), (400, 300)], [(280, 310), (430, 310)], [(260, 320), (460, 320)])
    assert page.evaluate("viewer.toPhoto([260, 320])") == pytest.approx([300, 300], abs=1)
    assert page.evaluate("viewer.toPhoto([460, 320])") == pytest.approx([400, 300], abs=1)
    assert page.evaluate("picks") == []


def test_keys_pan_and_zoom_and_tab_still_leaves(page):
    for key in ("Tab", "+", "ArrowRight"):
        page.keyboard.press(key)
    assert page.evaluate("viewer.toPhoto([400, 300])") == pytest.approx([440, 300])
    page.keyboard.press("0")
    assert page.evaluate("viewer.boxInView()") == [0, 0, 800, 600]
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.tagName") == "BUTTON"
