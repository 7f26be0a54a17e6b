"""Elements that were worked out by hand. A pixel is a hundredth of a foot."""

import numpy as np
import pytest
from helpers import block, grain, save, write_coco
from reports.samples import pdf_pages, table

import damage_inst
from damage_inst.core.classes import CRACK, REBAR, SPALLING, VOID
from damage_inst.survey.folder import open_survey

DEFECTS = [
    block(100, 100, 300, 200, SPALLING),  # CS3: 3 ft by 2 ft, from 1 to 4 ft along
    block(150, 150, 200, 5, REBAR),  # CS2, and wholly inside that spall
    block(300, 198, 400, 4, CRACK),  # CS3: 4 ft long, from 3 to 7 ft along, and its first foot in the spall
    block(830, 400, 30, 30, SPALLING),  # CS2: 0.09 ft², at 8.45 ft along
    block(20, 400, 20, 20, VOID),  # which the rule does not grade
]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elements")
    pixels = np.full((500, 1000, 3), 170, np.uint8) + grain(1000, 500) // 16
    pixels[198:202, 300:700] = 20
    photos = {save(folder / "site" / name / "a.png", pixels): DEFECTS for name in ("Deck", "Träger", "Far")}
    photos[save(folder / "site" / "Sound" / "a.png", grain())] = []
    (folder / "scales.csv").write_text("photo,mm_per_px\nDeck,3.048\nTräger,3.048\n", encoding="utf-8")
    labels = write_coco(folder / "labels.json", photos)
    damage_inst.inspect(
        annotations=labels, out=folder / "out", photo_csv=folder / "scales.csv", rule="aashto-reinforced"
    )
    return folder / "out"


def divided(out, elements):
    """For each element and class: CS1, CS2, CS3, and how many defects were left out."""
    (out.parent / "details.yaml").write_text(f"elements: {elements}", encoding="utf-8")
    damage_inst.report(out, details=out.parent / "details.yaml", units="us")
    return {
        (row["element"], row["class"]): [float(row[key] or 0) for key in ("CS1", "CS2", "CS3", "left_out")]
        for row in table(out / "condition_states.csv")
    }


def test_areas_and_lengths_count_each_place_once_at_its_worst(out):
    assert divided(out, "{deck: 100 ft2, TRA\u0308GER: 20 ft, Far: 9 ft, Sound: 1 each}") == {
        # The spall's 6 ft², 3 ft² for the crack outside it, and the small spall rounded up.
        ("Deck", ""): [90, 1, 9, 0],
        ("Deck", "crack"): [0, 0, 3, 0],
        ("Deck", "spalling"): [0, 1, 6, 0],
        # From 1 to 7 ft along, and a whole foot for the small spall.
        ("Träger", ""): [13, 1, 6, 0],
        ("Träger", "crack"): [0, 0, 3, 0],
        ("Träger", "spalling"): [0, 1, 3, 0],
        ("Far", ""): [9, 0, 0, 4],
        ("Sound", ""): [1, 0, 0, 0],
    }
    text = "\n".join(pdf_pages(out / "report.pdf"))
    assert "Deck 100 ft² 90 1 9 0 0" in text and "it ignores 4 defects" in text


def test_the_direction_counts_and_no_element_exceeds_its_total(out):
    states = divided(out, "{Deck: 7 ft2, Träger: {total: 20 ft, along: vertical}, Far: 1 each}")
    assert states["Deck", ""] == [0, 0, 7, 0]
    assert states["Träger", ""] == [17, 1, 2, 0]  # the crack lies within the spall's two feet of height


def test_one_thing_takes_its_worst_state_and_metres_work_too(out):
    states = divided(out, "{Deck: 1 each, Träger: 10 m}")
    assert states["Deck", ""] == [0, 0, 1, 0]
    assert states["Träger", ""] == pytest.approx([7.85, 0.31, 1.84, 0], abs=0.011)


def test_an_unknown_element_is_refused_and_nothing_is_kept(out):
    with pytest.raises(damage_inst.InputError, match=r'"Dekc" must name one element.*"Deck"'):
        divided(out, "{Dekc: 1 each}")
    with open_survey(out, write=False) as survey:
        assert "Dekc" not in survey.settings.details.elements
