import numpy as np
import pytest
from helpers import block, frame, masks
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask
from skimage import morphology

from damage_inst.core import rle
from damage_inst.core.classes import CRACK, REBAR, SPALLING, VOID, class_named
from damage_inst.core.defect import components, from_mask, nearby_pairs
from damage_inst.core.pieces import cut, join
from damage_inst.core.spalls import include_bars
from damage_inst.core.thinning import thin
from damage_inst.synthetic import make_scene


@pytest.mark.parametrize(
    ("name", "cls"),
    [
        ("Cracks", CRACK),
        ("spall", SPALLING),
        ("exposed_rebar", REBAR),
        ("Rebar exposure", REBAR),
        (" VOIDS ", VOID),
    ],
)
def test_aliases(name, cls):
    assert class_named(name) is cls


def test_a_new_class_is_the_same_every_time():
    first, second = class_named("Rust stain"), class_named("rust-stain")
    assert (first.name, first.colour) == (second.name, second.colour) == ("rust_stain", first.colour)


@given(masks, st.tuples(*[st.integers(0, 3)] * 4))
def test_rle_is_pycocotools_both_ways(mask, margins):
    whole = np.pad(mask, (margins[:2], margins[2:]))
    height, width = whole.shape
    theirs = coco_mask.encode(np.asfortranarray(whole, np.uint8))
    assert rle.encode(from_mask(CRACK, whole), width, height)["counts"] == theirs["counts"].decode()
    assert np.array_equal(frame([rle.decode(theirs, CRACK)], width, height), whole)


def test_rle_of_a_huge_photo_needs_no_frame():
    back = rle.decode(rle.encode(block(19_000, 14_000, 30, 20), 20_000, 20_000), CRACK)
    assert back.box == (19_000, 14_000, 19_030, 14_020)


@given(masks, st.integers(1, 4))
def test_thinning_is_scikit_images(mask, zoom):
    mask = mask.repeat(zoom, 0).repeat(zoom, 1)
    assert np.array_equal(thin(mask), morphology.thin(mask))


@given(st.integers(0, 500), st.integers(12, 90), st.sampled_from([0.1, 0.25, 0.5]))
def test_pieces_are_small_lose_nothing_and_join_again(seed, size, overlap):
    cracks = make_scene(seed, 160, 128, [CRACK], distractors=0).defects
    pieces = cut(cracks, size, overlap)
    assert all(max(piece.mask.shape) <= size for piece in pieces)
    assert np.array_equal(frame(pieces, 160, 128), frame(cracks, 160, 128))
    assert sorted(d.area for d in join(pieces)) == sorted(d.area for d in cracks)


def test_pieces_overlap_and_other_classes_stay_whole():
    pieces = cut([block(0, 0, 250, 3), block(0, 9, 250, 90, SPALLING)], 100, 0.25)
    assert [(piece.box.x0, piece.box.x1) for piece in pieces] == [(0, 100), (75, 175), (150, 250), (0, 250)]


def test_parallel_diagonals_stay_two():
    assert len(join(components(CRACK, np.eye(60) + np.eye(60, k=12)), gap=4)) == 2


def test_a_small_gap_is_bridged_in_slender_classes_only():
    [crack] = join([block(0, 0, 20, 2), block(24, 0, 20, 2)], gap=4)
    assert len(components(CRACK, crack.mask)) == 1
    assert len(join([block(0, 0, 20, 2), block(25, 0, 20, 2)], gap=4)) == 2
    assert len(join([block(0, 0, 9, 9, VOID), block(11, 0, 9, 9, VOID)], gap=4)) == 2


@given(st.lists(st.tuples(*[st.integers(1, 30)] * 4), max_size=12), st.integers(0, 3))
def test_nearby_pairs_misses_none(boxes, reach):
    defects = [block(*box) for box in boxes]
    expected = {
        (i, j)
        for j, b in enumerate(defects)
        for i, a in enumerate(defects[:j])
        if all(a.box.grown(reach).within(b.box).shape)
    }
    assert {tuple(sorted(pair)) for pair in nearby_pairs(defects, reach)} == expected


def spalls_of(defects):
    return [defect for defect in include_bars(defects) if defect.cls == SPALLING]


def test_a_painted_bar_no_longer_cuts_its_spall():
    [spall] = spalls_of(
        [block(10, 0, 60, 20, SPALLING), block(10, 26, 60, 20, SPALLING), block(0, 20, 90, 6, REBAR)]
    )
    assert spall.box == (10, 0, 70, 46)  # the ends of the bar that stick out are not spalling
    assert spall.area == pytest.approx(60 * 46, abs=12)


def test_an_enclosed_bar_is_filled_in_and_a_true_hole_is_not():
    mask = np.ones((60, 60), bool)
    mask[10:16, 5:55] = mask[35:45, 20:30] = False
    [spall] = spalls_of([from_mask(SPALLING, mask), block(5, 10, 50, 6, REBAR)])
    assert spall.area == 60 * 60 - 100


def test_a_bar_beside_a_spall_stays_out():
    assert [
        spall.area for spall in spalls_of([block(0, 0, 40, 20, SPALLING), block(0, 20, 40, 6, REBAR)])
    ] == [800]


def test_scenes_are_seeded_and_hold_every_class():
    scene = make_scene(3)
    assert np.array_equal(scene.pixels, make_scene(3).pixels)
    assert len({defect.cls for defect in scene.defects}) == 5
    stroke = scene.cracks[0]
    inside = type(stroke)(stroke.points - stroke.points.min(axis=0) + 20, stroke.widths)
    assert inside.coverage((1000, 1000)).sum() == pytest.approx(
        stroke.length * stroke.widths.mean(), rel=0.05
    )


@pytest.mark.parametrize(("apart", "count"), [(0, 1), (3, 1), (8, 2), (200, 2)])
def test_long_diagonal_cracks_join_only_where_they_come_close(apart, count):
    line = from_mask(CRACK, np.eye(700, dtype=bool), 0, 0)
    assert len(join([line, line.moved(0, apart)], gap=4)) == count
