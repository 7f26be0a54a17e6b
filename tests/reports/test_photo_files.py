import numpy as np
import pytest
from helpers import block, grain, rows, save, write_coco

import damage_inst
from damage_inst.core.classes import SPALLING
from damage_inst.core.defect import Box
from damage_inst.reports.photo_files import PhotoFiles
from damage_inst.survey.photos import PhotoFile

SIZE = (3300, 400)


@pytest.fixture
def photo(tmp_path):
    return save(tmp_path / "a.png", grain(*SIZE), compress_level=1)


def inspected(photo, *defects):
    labels = write_coco(photo.with_name("l.json"), {photo: defects})
    damage_inst.inspect(annotations=labels, out=photo.with_name("out"))
    return PhotoFiles(photo.with_name("out"), "00001")


def test_defects_are_sharp_without_the_original_and_cost_no_second_decoding(photo, monkeypatch):
    decoded, decode = [], PhotoFile.read
    monkeypatch.setattr(PhotoFile, "read", lambda file: decoded.append(file) or decode(file))
    files = inspected(photo, block(3200, 300, 60, 60, SPALLING))
    assert len(decoded) == 1 and set(files.read_tiles()) == {"12,0", "12,1"}

    at_defect, elsewhere = Box(3100, 200, 3300, 400), Box(100, 200, 300, 400)
    errors = [
        np.abs(crop.astype(int) - grain(*SIZE)[box.slices()]).mean()
        for box in (at_defect, elsewhere)
        for crop in files.crops(SIZE, [(box, 200)])
    ]
    assert errors[0] < 7 and errors[1] > 12


def test_tiles_follow_the_findings(photo):
    first = block(3200, 300, 60, 60, SPALLING)
    files = inspected(photo, first)
    inspected(photo, first, block(20, 20, 40, 40, SPALLING))
    assert set(files.read_tiles()) == {"0,0", "12,0", "12,1"}
    large, small = (row["id"] for row in rows(files.folder))
    damage_inst.inspect(out=files.folder, reject=large)
    assert set(files.read_tiles()) == {"0,0"}
    damage_inst.inspect(out=files.folder, reject=small)
    assert not files.sharp.exists()


def test_an_overlay_carries_the_numbers(photo):
    files = inspected(photo, block(1000, 200, 60, 60, SPALLING))
    overlay = damage_inst.read_photo(files.folder / "overlays" / "a.jpg")
    beside = overlay[40:97, 514:600].min(axis=2)
    assert (beside > 230).sum() > 300 and (beside < 60).sum() > 50
