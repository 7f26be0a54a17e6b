"""`compare` calls growth only what the photos show."""

import shutil

import pytest
from helpers import command, rows
from survey.walls import Wall, crack, inspect_labelled, register, table

import damage_inst

# Each crack by its place: (start, end).
SAME, WIDER, LONGER = ((80, 90), (330, 100)), ((80, 150), (330, 160)), ((80, 210), (330, 220))
FRESH, FILLED, MISSED = ((80, 270), (250, 280)), ((430, 90), (640, 100)), ((430, 150), (640, 140))
UNSEEN = (800, 120), (900, 280)


def numbers_by_place(out):
    """The number of the crack that starts nearest to each height in the first photo."""
    found = [row for row in rows(out) if row["photo"] == "00.jpg" and row["class"] == "crack"]
    return [row["defect"] for row in sorted(found, key=lambda row: float(row["centroid_y"]))]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("years")
    lasting = [crack(*SAME), crack(*MISSED)]
    then = [*lasting, crack(*WIDER), crack(*LONGER, share=0.8), crack(*FILLED), crack(*UNSEEN)]
    now = [*lasting, crack(*WIDER, width=5), crack(*LONGER), crack(*FRESH)]
    old, new = Wall(1000, 400, then, [(380, 170)]), Wall(1000, 400, now, [(380, 170), (520, 170)])
    del old.defects[1]
    centres = [(220, 200), (500, 200), (780, 200)]
    inspect_labelled(old.photograph(folder / "then", centres, tilt=6), folder / "old", mm_per_px=0.5)
    labels = new.photograph(folder / "now", [(225, 195), (490, 200)], seed=5, tilt=6)
    inspect_labelled(labels, folder / "new", mm_per_px=0.5, title="<b>Pier</b>")
    return folder


@pytest.fixture(scope="module")
def compared(site):
    return damage_inst.compare(site / "old", site / "new", out=site / "changes")


def test_each_kind_of_change(site, compared):
    changes = {row["defect"]: row for row in table(site / "changes" / "changes.csv")}
    same, wider, longer, fresh = numbers_by_place(site / "new")
    assert [same, wider, longer] == numbers_by_place(site / "old")
    assert [changes[each]["change"] for each in (same, wider, longer, fresh)] == [
        "unchanged",
        "grown",
        "grown",
        "new",
    ]
    assert "wider" in changes[wider]["reason"] and "longer" not in changes[wider]["reason"]
    assert float(changes[longer]["length_mm_after"]) > 1.2 * float(changes[longer]["length_mm_before"])
    others = sorted(
        (row["class"], bool(row["area_px_before"]), bool(row["area_px_after"]), row["change"])
        for number, row in changes.items()
        if number not in (same, wider, longer, fresh)
    )
    assert others == [
        ("crack", False, True, "unchanged"),  # it was there, and was not outlined
        ("crack", True, False, "gone"),
        ("crack", True, False, "not seen"),
        ("spalling", False, True, "new"),
        ("spalling", True, True, "unchanged"),
    ]
    assert compared.counts == {"grown": 2, "new": 2, "gone": 1, "not seen": 1, "unchanged": 3}


def test_no_number_passes_to_other_damage(site, compared):
    earlier = {row["defect"] for row in register(site / "old")}
    assert all((each.defect in earlier) == bool(each.before) for each in compared.changes)
    again = command("compare", site / "old", site / "new", "--out", site / "changes")
    assert again.returncode == 0 and "grown: 2" in again.stdout
    assert [row["defect"] for row in table(site / "changes" / "changes.csv")] == [
        c.defect for c in compared.changes
    ]


def test_the_pages_show_it(site, compared):
    page = compared.page.read_text(encoding="utf-8")
    grown = compared.changes[0]
    assert "&lt;b&gt;Pier" in page and "<b>Pier" not in page
    for when in ("before", "after"):
        assert f'"pictures/{grown.defect}-{when}.jpg"' in page
        assert (site / "changes" / "pictures" / f"{grown.defect}-{when}.jpg").is_file()
    assert grown.reason in (site / "new" / "report.html").read_text(encoding="utf-8")


def test_other_structures_are_refused(site, tmp_path):
    other = Wall(500, 400, [crack(*SAME)], seed=9).photograph(tmp_path / "photos", [(220, 200)])
    inspect_labelled(other, tmp_path / "other")
    with pytest.raises(damage_inst.InputError, match="none of its photos was found"):
        damage_inst.compare(site / "old", tmp_path / "other", out=tmp_path / "changes")
    assert not (tmp_path / "changes").exists()


def test_without_the_earlier_photos_nothing_is_claimed(site, compared, tmp_path):
    shutil.move(site / "then", tmp_path / "away")
    try:
        result = damage_inst.compare(
            site / "old", shutil.copytree(site / "new", tmp_path / "new"), out=tmp_path / "out"
        )
    finally:
        shutil.move(tmp_path / "away", site / "then")
    assert result.failures and {each.change for each in result.changes} == {"not seen"}
