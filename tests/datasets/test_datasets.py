"""Pairing, splitting and checking."""

import numpy as np
import pytest
from helpers import block, command, grain, save, write_coco

import damage_inst
from damage_inst import InputError, load_dataset
from damage_inst.synthetic import make_scene

BLANK = np.zeros((48, 64, 3), np.uint8)


def photo_names(path):
    return {entry.path.name for entry in load_dataset(path).entries}


def test_pairing_across_case_extension_and_suffix(tmp_path):
    for name in ("A.JPG", "b.jpeg", "c.png", "pe\u0301ron.jpg", "alone.jpg"):
        save(tmp_path / "images" / name, grain(), format="JPEG")
    for name in ("a.png", "B_mask.PNG", "c.png.png", "péron-gt.tif", "orphan.png", "._a.png"):
        save(tmp_path / "masks" / name, BLANK)
    done = command(
        "convert", tmp_path / "masks", "--images", tmp_path / "images", "--out", tmp_path / "o.json"
    )
    assert done.returncode == 1
    assert "orphan" in done.stderr and "alone.jpg" in done.stderr
    assert len(photo_names(tmp_path / "o.json")) == 4


def test_masks_may_lie_beside_their_photos_in_folders_of_like_names(tmp_path):
    for span in ("span1", "span2"):
        save(tmp_path / "all" / span / "1.jpg", grain())
        save(tmp_path / "all" / span / "1_mask.png", BLANK)
    result = damage_inst.convert(tmp_path / "all", images=tmp_path / "all", out=tmp_path / "o.json")
    assert (list(result.outputs.values()), result.failures) == ([2], [])


def test_a_damage_free_set_and_what_it_labels(tmp_path):
    save(tmp_path / "images" / "a.jpg", grain())
    damage_inst.convert(None, images=tmp_path / "images", out=tmp_path / "o.json", labelled=["Cracks"])
    dataset = load_dataset(tmp_path / "o.json")
    assert ([cls.name for cls in dataset.classes], dataset.entries[0].annotations) == (["crack"], [])


def test_a_users_file_is_never_replaced(tmp_path):
    save(tmp_path / "images" / "a.jpg", grain())
    (tmp_path / "mine.json").write_text("{}")
    with pytest.raises(InputError, match="did not write it"):
        damage_inst.convert(None, images=tmp_path / "images", out=tmp_path / "mine.json")
    assert (tmp_path / "mine.json").read_text() == "{}"


def test_a_split_is_seeded_and_keeps_copies_together(tmp_path):
    for n in range(10):
        pixels = make_scene(n, 96, 96).pixels
        save(tmp_path / "images" / f"p{n}_jpg.rf.0a.jpg", pixels)
        save(tmp_path / "images" / f"p{n}_jpg.rf.1b.jpg", grain(seed=n))
        save(tmp_path / "images" / f"q{n}.jpg", np.rot90(pixels))

    def held_out(seed):
        damage_inst.convert(
            None, images=tmp_path / "images", out=tmp_path / "o.json", split=(80, 20), seed=seed
        )
        return photo_names(tmp_path / "o_val.json")

    names = held_out(0)
    assert (len(names), len({name[1] for name in names})) == (6, 2)
    assert held_out(0) == names != held_out(1)


def test_check_counts_and_finds_faults(tmp_path):
    pixels = make_scene(0, 128, 96).pixels
    photos = {
        name: save(tmp_path / f"{name}.jpg", grain(seed=i))
        for i, name in enumerate(("speck", "broken", "resized"))
    }
    train = write_coco(
        tmp_path / "train.json",
        {
            save(tmp_path / "a.jpg", pixels): [block(0, 0, 9, 9)],
            **{path: [block(0, 0, 1, 1)] for path in photos.values()},
        },
    )
    test = write_coco(
        tmp_path / "test.json", {save(tmp_path / "b.jpg", pixels[:, ::-1], quality=50): [block(0, 0, 5, 5)]}
    )
    photos["broken"].write_bytes(b"no photo")
    save(photos["resized"], grain(32, 24))
    findings = damage_inst.check(train, test)
    assert findings.datasets[0].classes["crack"].areas == [81, 1, 1, 1]
    assert findings.datasets[0].contact_sheet.is_file()
    assert len(findings.problems) == 3
    for words, problem in zip(("broken.jpg", "32×24", "nearly the same"), findings.problems, strict=True):
        assert words in problem
    assert "smaller than" in findings.warnings[0]
    with pytest.raises(InputError, match=r"broken\.jpg"):
        damage_inst.train("fast", train=[train], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_new_split_may_not_overlap_an_old_test_set(scenes, tmp_path):
    damage_inst.convert(scenes, out=tmp_path / "set.json", split="50,25,25")
    with pytest.raises(InputError, match=r"set_test\.json: holds photos of this split"):
        damage_inst.convert(scenes, out=tmp_path / "set.json", split="50,50")


def test_a_results_folder_converts_to_its_reviewed_photos(tmp_path):
    labels = write_coco(tmp_path / "in.json", {save(tmp_path / "p/a.png", grain()): [block(5, 5, 30, 3)]})
    damage_inst.inspect(tmp_path / "p", annotations=labels, out=tmp_path / "results")
    damage_inst.convert(tmp_path / "results", out=tmp_path / "o.json")
    [entry] = load_dataset(tmp_path / "o.json").entries
    assert (entry.path.name, [defect.area for defect in entry.drawn()]) == ("a.png", [90])


def test_a_misspelt_class_to_drop_is_refused(scenes, tmp_path):
    with pytest.raises(InputError, match="Did you mean crack"):
        damage_inst.convert(scenes, out=tmp_path / "set.json", drop="crak")
