"""`eval` on files and models."""

import csv
import json

import numpy as np
import pytest
from helpers import block, command, frame, grain, save, write_coco

import damage_inst
from damage_inst import InputError
from damage_inst.core.classes import CRACK, SPALLING
from damage_inst.detection.detector import Detector
from damage_inst.detection.spec import ModelSpec
from damage_inst.evaluation.sweep import best_thresholds
from damage_inst.io.files import file_digest

LINE = block(8, 16, 40, 4)


@pytest.fixture
def photos(tmp_path):
    """Eight photos, each with a dark line."""
    dark = frame([LINE], 64, 48)[..., None]
    return [save(tmp_path / f"p/{n}.png", grain(seed=n) * ~dark) for n in range(8)]


@pytest.fixture
def truth(tmp_path, photos):
    return write_coco(tmp_path / "truth.json", {photo: [LINE] for photo in photos})


class DarkIsCrack:
    """A network that gives black pixels a probability of about 0.4, and others next to none."""

    concurrency = 1

    def __init__(self, **spec):
        self.spec = ModelSpec("dense", (CRACK,), 64, **spec)

    def __call__(self, pixels):
        return [np.where(pixels[None, ..., 0] == 0, -0.4, -4).astype(np.float32)]


def test_a_models_curve_finds_what_its_threshold_misses(tmp_path, truth):
    detector = Detector(DarkIsCrack())
    metrics = damage_inst.evaluate(truth, model=detector, out=tmp_path / "out", save_masks=True)
    crack = metrics["classes"]["crack"]
    assert (crack["f1"], crack["ods"], crack["ois"]) == (0, 1, 1)
    assert best_thresholds(detector.probabilities, [damage_inst.load_dataset(truth)]) == {
        CRACK: crack["ods_threshold"]
    }
    assert (tmp_path / "out/precision_recall.pdf").is_file()
    assert damage_inst.evaluate(truth, pred=tmp_path / "out/probabilities")["classes"]["crack"]["ods"] == 1


def test_scoring_the_training_photos_is_remarked(photos, truth, caplog, monkeypatch):
    monkeypatch.setattr("damage_inst.evaluation.evaluate.log.handlers", [caplog.handler])
    detector = Detector(DarkIsCrack(trained_on=tuple(file_digest(photo)[:12] for photo in photos[:3])))
    assert damage_inst.evaluate(truth, model=detector)["protocol"]["photos_trained_on"] == 3
    assert "trained on 3 of these 8 photos" in caplog.text


def test_a_paired_comparison_by_hand(tmp_path, photos, truth):
    # On every photo, b finds a tenth more of the line than a; their own intervals overlap widely.
    files = [
        write_coco(
            tmp_path / f"{name}.json",
            {p: [block(8, 16, 4 + 28 * (n % 2) + more, 4)] for n, p in enumerate(photos)},
        )
        for name, more in (("a", 0), ("b", 4))
    ]
    result = damage_inst.evaluate(truth, pred=files, model=[], out=tmp_path / "out")
    own = [result["models"][name]["intervals"]["classes"]["crack"]["iou"] for name in "ab"]
    assert own == [pytest.approx([0.1 + 0.7 / 8 + more, 0.1 + 0.7 * 7 / 8 + more]) for more in (0, 0.1)]
    difference = result["differences"]["b"]["classes"]["crack"]["iou"]
    assert [difference["value"], *difference["interval"]] == pytest.approx([0.1] * 3)
    assert json.loads((tmp_path / "out/comparison.json").read_text()) == result
    with (tmp_path / "out/b/photos.csv").open(encoding="utf-8") as file:
        assert [row["iou"] for row in csv.DictReader(file)] == ["0.2000", "0.9000"] * 4
    assert (
        "+0.100 (+0.100 to +0.100) †"
        in command("eval", "--truth", truth, "--pred", files[0], "--pred", files[1]).stdout
    )


def test_a_comparison_gives_a_models_speed(truth):
    costs = damage_inst.evaluate(truth, model=Detector(DarkIsCrack()), pred=truth)["costs"]
    assert costs["model"]["seconds_per_photo"] > 0 and costs["truth"]["seconds_per_photo"] is None


def test_saved_predictions_score_the_same(tmp_path, photos):
    spall = block(5, 30, 12, 12, SPALLING)
    truth = write_coco(tmp_path / "truth.json", {photo: [LINE, spall] for photo in photos})
    found = write_coco(
        tmp_path / "found.json", {photo: [LINE.moved(n, 0), spall] for n, photo in enumerate(photos)}
    )
    first = damage_inst.evaluate(truth, pred=found, out=tmp_path / "out", save_masks=True)
    for saved in ("masks", "predictions.json"):
        assert damage_inst.evaluate(truth, pred=tmp_path / "out" / saved)["classes"] == first["classes"]
    with pytest.raises(InputError, match="does not hold the predictions"):
        damage_inst.evaluate(truth, pred=tmp_path / "out/masks", out=tmp_path / "out", save_masks=True)


@pytest.mark.parametrize("form", ["results", "binary", "ones", "indexed", "yolo"])
def test_predictions_in_other_forms(tmp_path, photos, truth, form):
    pred, classes = tmp_path / "pred", ()
    if form == "results":
        listed = [{**each, "score": 0.9} for each in json.loads(truth.read_text())["annotations"]]
        (pred := tmp_path / "coco_instances_results.json").write_text(json.dumps(listed))
    elif form == "yolo":
        pred.mkdir()
        corners = np.array([[8, 16], [48, 16], [48, 20], [8, 20]]) / (64, 48)
        for photo in photos:
            (pred / f"{photo.stem}.txt").write_text(" ".join(map(str, [0, *corners.ravel(), 0.9])))
    else:
        value, classes = {"binary": (255, ()), "ones": (1, ()), "indexed": (3, "3=crack")}[form]
        for photo in photos:
            save(pred / f"{photo.stem}_pred.png", frame([LINE], 64, 48) * np.uint8(value))
    crack = damage_inst.evaluate(truth, pred=pred, classes=classes)["classes"]["crack"]
    assert (crack["iou"], crack["ods"]) == (1, 1 if form in {"results", "yolo"} else None)


def test_another_tools_unused_and_background_categories_are_not_scored(tmp_path, photos):
    square = [[10, 10, 30, 10, 30, 30, 10, 30]]
    document = {
        "images": [{"id": 0, "file_name": "p/0.png", "width": 64, "height": 48}],
        "categories": [
            {"id": n, "name": name} for n, name in enumerate(["cracks", "spalling", "background"])
        ],
        "annotations": [{"image_id": 0, "category_id": n, "segmentation": square} for n in (1, 2)],
    }
    (tmp_path / "truth.json").write_text(json.dumps(document))
    found = write_coco(tmp_path / "found.json", {photos[0]: [block(10, 10, 20, 20, SPALLING), LINE]})
    metrics = damage_inst.evaluate(tmp_path / "truth.json", pred=found)
    assert (list(metrics["classes"]), metrics["overall"]["damage_iou"]) == (["spalling"], 1)
