"""No source photo is on two sides of a split."""

from pathlib import Path

import pytest
from helpers import block, grain, save, write_coco
from hypothesis import given
from hypothesis import strategies as st

import damage_inst
from damage_inst import load_dataset
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.sources import shared_photos, source_groups
from damage_inst.datasets.split import deal_folds


def entries(*names):
    return [Entry(Path(name), 64, 48) for name in names]


@pytest.mark.parametrize(
    "copy",
    [
        "augmented/w1_rot10.jpg",
        "augmented/w1.jpg",
        "../more/w1_flip_lr.png",
        "w1 - Copy (2).jpg",
        "aug_w1.jpg",
        "w1_rot-10_brightness0.8.jpg",
        "w1_jpg.rf.0a1b.jpg",
    ],
)
def test_a_copy_is_known_by_its_name(copy):
    assert source_groups(entries("set/w1.jpg", "set/w10.jpg", f"set/{copy}"), by_content=False) == [
        [0, 2],
        [1],
    ]


def test_namesakes_in_two_folders_are_two_photos_each_with_its_copies():
    photos = entries("a/1.jpg", "b/1.jpg", "a/1_flip.jpg", "b/augmented/1_rot10.jpg")
    assert source_groups(photos, by_content=False) == [[0, 2], [1, 3]]


def test_copies_in_a_subfolder_stay_with_their_original(tmp_path):
    for n in range(6):
        save(tmp_path / f"p/w{n}.jpg", grain(seed=n))
        save(tmp_path / f"p/augmented/w{n}_rot10.jpg", grain(seed=n + 10))
    damage_inst.convert(None, images=tmp_path / "p", out=tmp_path / "o.json", split="50,50")
    train, val = (load_dataset(tmp_path / f"o_{part}.json") for part in ("train", "val"))
    assert not {e.path.name[:2] for e in train.entries} & {e.path.name[:2] for e in val.entries}
    assert shared_photos(train, val) == []


@pytest.mark.parametrize(
    ("name", "pattern", "words"), [("augmented/w1_rot10", None, "a copy"), ("w1-3", "^[^-]+", "cut from")]
)
def test_check_fails_on_a_leak(tmp_path, name, pattern, words):
    files = [
        write_coco(
            tmp_path / f"{n}.json", {save(tmp_path / f"{stem}.jpg", grain(seed=n)): [block(0, 0, 5, 5)]}
        )
        for n, stem in enumerate(("w1", name))
    ]
    [problem] = damage_inst.check(*files, source_pattern=pattern).problems
    assert words in problem


def test_shared_photos_are_found_by_content_too(tmp_path):
    a, b, c = (
        save(tmp_path / f"{name}.png", grain(seed=seed)) for name, seed in zip("abc", (0, 0, 1), strict=True)
    )
    assert shared_photos(Dataset([], entries(a)), Dataset([], entries(a, b, c))) == [(a, a), (a, b)]


def test_a_dataset_remembers_its_source_pattern(tmp_path):
    for n in range(4):
        save(tmp_path / f"p/{n // 2}-{n}.jpg", grain(seed=n))
    damage_inst.convert(None, images=tmp_path / "p", out=tmp_path / "o.json", source_pattern="^[^-]+")
    damage_inst.convert(tmp_path / "o.json", out=tmp_path / "again.json")
    assert source_groups(load_dataset(tmp_path / "again.json").entries) == [[0, 1], [2, 3]]


@given(st.lists(st.integers(1, 3), min_size=4, max_size=9), st.integers(2, 4), st.integers(0, 9))
def test_folds_hold_each_source_once(tiles, count, seed):
    photos = entries(*(f"{source}-{n}.jpg" for source, each in enumerate(tiles) for n in range(each)))
    folds = deal_folds(Dataset([], photos), count, seed, r"^\d+")
    assert sorted(e.path for fold in folds for e in fold.entries) == [e.path for e in photos]
    assert sum(len({e.path.name[0] for e in fold.entries}) for fold in folds) == len(tiles)
    assert len(folds) == count and all(fold.entries for fold in folds)
