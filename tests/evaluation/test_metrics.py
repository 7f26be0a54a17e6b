import json

import numpy as np
import pytest
from helpers import block, grain, save, write_coco
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import damage_inst
from damage_inst.core.classes import CRACK, REBAR, SPALLING, VOID
from damage_inst.evaluation.counts import Protocol, count_photo
from damage_inst.evaluation.summary import average_rows, summarise
from damage_inst.evaluation.tables import Table, kim_cho_table

# Kim & Cho's Table 1: localization precision and recall, then segmentation precision and recall.
PAPER = np.array(
    """
    93.75 100 89.97 92.37    100 100 91.34 87.88      97.82 79.16 86.28 81.81  100 100 87.97 90.94
    100 100 89.02 75.15      100 100 95.20 93.65      100 100 93.91 88.73      50 100 78.28 94.8
    50 100 89.33 98.83       100 100 99.02 99.89      100 100 96.16 99.44      95.23 77.78 87.51 89.36
    100 100 94.66 91.11      100 100 96.38 82.82      66.67 100 65.56 83.77    100 83.33 87.59 86.01
    100 66.67 88.44 68.92    87.5 80 88.65 84.80      85.71 100 67.67 88.93    100 100 90.86 91.72
    75 85.71 74.84 79.48     79.31 59.25 83.14 78.85  100 83.33 92.80 77.70    83.33 75 85.58 84.51
    96 80 89.47 89.74
    """.split(),  # noqa: SIM905
    float,
).reshape(25, 4)


def averages(table):
    rows = [
        {"localization": {"precision": a, "recall": b}, "segmentation": {"precision": c, "recall": d}}
        for a, b, c, d in table
    ]
    return [value for purpose in average_rows(rows).values() for value in purpose.values()]


def test_the_papers_rows_give_its_averages():
    assert averages(PAPER) == pytest.approx([90.41, 90.81, 87.59, 87.25], abs=0.006)
    assert averages(PAPER[15:]) == pytest.approx([90.69, 81.33, 84.90, 83.07], abs=0.006)


def scored(*photos, classes=(CRACK, SPALLING, REBAR), **protocol):
    counts = [
        count_photo(str(i), (400, 100), *sides, classes, Protocol(**protocol))
        for i, sides in enumerate(photos)
    ]
    return summarise(counts, Protocol(**protocol))


def test_overlap_is_coverage_and_not_one_to_one():
    truth = [block(0, 0, 20, 10, SPALLING)]
    # Two masks inside the truth, one with exactly 70% inside, and one with 60%.
    found = [
        block(0, 0, 5, 10, SPALLING),
        block(5, 0, 5, 10, SPALLING),
        block(13, 0, 10, 10, SPALLING),
        block(0, 4, 2, 10, SPALLING),
    ]
    metrics = scored((truth, found))
    assert metrics["overall"]["localization"] == {"precision": 3 / 4, "recall": 1}
    assert metrics["overall"]["segmentation"] == {"precision": 170 / 208, "recall": 170 / 200}
    assert metrics["classes"]["spalling"]["one_to_one"] == {"precision": 0, "recall": 0}


def test_slender_defects_count_in_pieces_unless_asked():
    photo = [block(0, 0, 320, 3)], [block(0, 0, 215, 3)]
    assert scored(photo)["overall"]["localization"]["recall"] == 2 / 3
    assert scored(photo, piece_size=0)["overall"]["localization"]["recall"] == 0


def test_undefined_ratios_are_dashes_and_left_out():
    metrics = scored(
        ([block(0, 0, 9, 9)], []), ([block(0, 0, 9, 9, REBAR)], [block(0, 0, 9, 9, REBAR)]), ([], [])
    )
    assert metrics["overall"]["segmentation"] == {"precision": 1, "recall": 0.5}
    assert list(metrics["groups"]) == ["crack", "spalling/rebar", "no damage"]
    assert metrics["classes"]["spalling"]["iou"] is None
    assert kim_cho_table(metrics).rows[0] == ["0", "–", "0.00", "–", "0.00"]


def test_hadinatas_figures_are_pooled_and_include_the_background():
    metrics = scored(
        ([block(0, 0, 10, 10)], [block(5, 0, 10, 10)]),
        ([block(0, 0, 10, 10)], [block(0, 0, 10, 10)]),
        classes=[CRACK],
    )
    assert (metrics["classes"]["crack"]["iou"], metrics["classes"]["crack"]["f1"]) == (150 / 250, 300 / 400)
    assert metrics["overall"]["mean_iou"] == pytest.approx((0.6 + 79_750 / 79_850) / 2)
    assert metrics["overall"]["accuracy"] == 1 - 100 / 80_000


def test_centreline_iou_by_hand():
    truth = [block(0, 10, 100, 1)]
    assert scored((truth, [block(0, 14, 100, 1)]))["classes"]["crack"]["cl_iou"] == 1
    assert scored((truth, [block(0, 15, 100, 1)]))["classes"]["crack"]["cl_iou"] == 0
    # 54 true pixels are within 4 of the prediction, and the 20 far ones are false.
    assert (
        scored((truth, [block(0, 10, 50, 1), block(0, 60, 20, 1)]))["classes"]["crack"]["cl_iou"] == 54 / 120
    )


def test_painted_and_drawn_spalls_score_alike():
    bar = block(20, 20, 40, 6, REBAR)
    flat = [block(20, 0, 40, 20, SPALLING), block(20, 26, 40, 20, SPALLING), bar]
    assert scored((flat, [block(20, 0, 40, 46, SPALLING), bar]))["classes"]["spalling"]["iou"] > 0.99


def test_ap_is_pycocotools_and_unlabelled_classes_are_not_scored(tmp_path):
    rng = np.random.default_rng(0)
    truth, found = {}, {}
    for n in range(4):
        photo = save(tmp_path / f"{n}.png", grain(200, 60))
        truth[photo] = [block(40 * i, 10, 20, 20, (CRACK, VOID)[i % 2]) for i in range(5)]
        found[photo] = [
            block(
                d.x + int(rng.integers(7)), d.y + int(rng.integers(4)), 20, 20, d.cls, rng.uniform(0.1, 0.9)
            )
            for d in truth[photo][1:]
        ]
    files = write_coco(tmp_path / "truth.json", truth), write_coco(tmp_path / "found.json", found)
    reference = COCOeval(*map(COCO, files), "segm")
    reference.evaluate(), reference.accumulate(), reference.summarize()

    write_coco(files[1], {photo: [*each, block(0, 40, 9, 9, SPALLING)] for photo, each in found.items()})
    metrics = damage_inst.evaluate(files[0], pred=files[1], out=tmp_path / "out")
    assert [metrics["overall"][key] for key in ("ap", "ap50", "ap75")] == pytest.approx(reference.stats[:3])
    assert list(metrics["classes"]) == ["crack", "void"]
    assert json.loads((tmp_path / "out" / "metrics.json").read_text()) == metrics
    assert len(list((tmp_path / "out").glob("table1_*"))) == 6
    assert len(list((tmp_path / "out" / "pictures").iterdir())) == 4


def test_names_stay_text_in_tables():
    table = Table("T", ["Photo", "x"], [["=a|<b>_\\input", "-1.5"]])
    assert r"=a\|\<b\>_\\input" in table.markdown()
    assert "'=a" in table.csv() and ",-1.5" in table.csv()
    assert r"\_\textbackslash{}input" in table.latex()
