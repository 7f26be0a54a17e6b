"""A label pairs with its own photo, and with no other."""

import json

import numpy as np
import pytest
from helpers import grain, save

from damage_inst import InputError
from damage_inst.datasets.load import load_labels

BLANK = np.zeros((48, 64), np.uint8)


def loaded(root, photos, masks):
    for name in photos:
        save(root / "images" / name, grain())
    for name in masks:
        save(root / "masks" / name, BLANK)
    return load_labels(root / "masks", root / "images")


def paired(result, root):
    return [entry.path.relative_to(root / "images").as_posix() for entry in result.dataset.entries]


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("0a1b2c3d-wall.jpg", "wall.png"),
        ("wall.jpg", "0a1b2c3d-wall.png"),
        ("wall (2).jpg", "0a1b2c3d-wall_2_mask.png"),
        ("wall_jpg.rf.0a1b.jpg", "wall_mask.png"),
        ("wall.jpg", "wall_jpg.rf.0a1b_mask.png"),
        ("img_007.jpg", "mask_007.png"),
        ("image7.jpg", "label7.png"),
        ("007_rgb.jpg", "007_GT.png"),
        ("lab_3.jpg", "lab_3_mask.png"),
        ("a_leftImg8bit.png", "a_gtFine_labelIds.png"),
    ],
)
def test_marks_on_either_name(tmp_path, photo, mask):
    result = loaded(tmp_path, [photo, "other.jpg"], [mask, "other.png"])
    assert (len(result.dataset.entries), result.failures) == (2, [])


@pytest.mark.parametrize(
    ("photos", "masks"),
    [
        (["span1/1.jpg"], ["span2/1.png"]),
        (["train/1.jpg"], ["val/1.png"]),
        (["deck/1.jpg", "pier/2.jpg"], ["pier/1.png"]),
        (["a_jpg.rf.11.jpg"], ["a_jpg.rf.22.png"]),
        (["20240101-a.jpg"], ["20240102-a.png"]),
    ],
)
def test_a_namesake_is_not_the_photo(tmp_path, photos, masks):
    result = loaded(tmp_path, [*photos, "other.jpg"], [*masks, "other.png"])
    assert paired(result, tmp_path) == ["other.jpg"]
    assert tmp_path / "masks" / masks[0] in {failure.path for failure in result.failures}


def test_a_label_whose_photo_is_missing_does_not_take_anothers(tmp_path):
    result = loaded(tmp_path, ["deck/1.jpg"], ["deck/1.png", "pier/1.png"])
    assert paired(result, tmp_path) == ["deck/1.jpg"]
    assert [failure.path.parent.name for failure in result.failures] == ["pier"]


def test_two_photos_that_fit_alike_are_refused(tmp_path):
    with pytest.raises(InputError, match="could belong to"):
        loaded(tmp_path, ["deck/1.jpg", "pier/1.jpg"], ["1.png"])


def test_a_stated_folder_is_heeded(tmp_path):
    for name in ("deck/1.jpg", "deck/3.jpg", "pier/2.jpg"):
        save(tmp_path / "images" / name, grain())
    names = ["D:\\site\\pier\\1.jpg", "D:\\site\\pier\\2.jpg", "3.jpg"]
    images = [{"id": n, "file_name": name, "width": 64, "height": 48} for n, name in enumerate(names)]
    (tmp_path / "c.json").write_text(json.dumps({"images": images, "categories": [], "annotations": []}))
    assert paired(load_labels(tmp_path / "c.json", tmp_path / "images"), tmp_path) == [
        "deck/3.jpg",
        "pier/2.jpg",
    ]
