"""The shipped model, on generated scenes."""

import zlib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import frame

import damage_inst
from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.detection.shipped import SHIPPED_MODEL, SHIPPED_WEIGHTS
from damage_inst.io.photos import resized
from damage_inst.synthetic import make_scene
from damage_inst.synthetic.brushes import to_bytes
from damage_inst.synthetic.distractors import concrete, draw_cable, draw_joint, draw_lettering, draw_marking
from damage_inst.synthetic.lone_cracks import lone_crack
from damage_inst.training.agreement import compare

SIZE = 1280, 960
CLASSES = CRACK, SPALLING, REBAR


def masks_of(defects, zoom=1):
    full = [round(side * zoom) for side in SIZE]
    planes = (frame([d for d in defects if d.cls == cls], *full) for cls in CLASSES)
    return [resized(plane.astype(np.float32), 1 / zoom) > 0.5 for plane in planes]


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.fixture(scope="module")
def detector():
    return damage_inst.load_model()


@pytest.fixture(scope="module")
def scene():
    return make_scene(3, *SIZE, CLASSES, distractors=0)


@pytest.fixture(scope="module")
def found(detector, scene):
    return masks_of(detector(scene.pixels))


def test_it_fits_a_small_wheel_and_says_what_it_looks_for(detector):
    assert sum(len(zlib.compress(file.read_bytes())) for file in (SHIPPED_MODEL, SHIPPED_WEIGHTS)) < 34e6
    assert detector.spec.classes == CLASSES


def test_it_finds_each_class_where_it_was_drawn(scene, found):
    (crack, *patches), (true_crack, *true_patches) = found, masks_of(scene.defects)
    assert crack[true_crack].mean() > 0.8
    assert min(map(iou, patches, true_patches)) > 0.7


def test_tiles_agree_with_one_pass(scene, found):
    whole = damage_inst.load_model()
    whole.spec = replace(whole.spec, size=2048)
    assert min(map(iou, found, masks_of(whole(scene.pixels)))) > 0.9


@pytest.mark.parametrize("zoom", [0.5, 2])
def test_large_defects_are_the_same_at_another_size(detector, scene, found, zoom):
    _, *large = masks_of(detector(resized(scene.pixels, zoom)), zoom)
    assert min(map(iou, found[1:], large)) > 0.8


def test_it_finds_the_same_under_a_sodium_lamp(detector, scene, found):
    assert min(map(iou, found, masks_of(detector(cv2.transform(scene.pixels, np.diag([1, 0.7, 0.3])))))) > 0.7


@pytest.mark.parametrize(("width", "straight"), [(1.5, False), (6, True), (25, False), (120, True)])
def test_a_crack_of_any_width_is_one_crack(detector, width, straight):
    pixels, stroke = lone_crack(7, width, straight)
    [crack] = detector(pixels)
    columns, rows = np.rint(stroke.points).astype(int).T
    assert crack.cls == CRACK and frame([crack.widened(2)], *pixels.shape[1::-1])[rows, columns].mean() > 0.9


def test_joints_cables_and_writing_are_no_damage(detector):
    rng = np.random.default_rng(0)
    wall = concrete(rng, 600, 800)
    for draw in (draw_joint, draw_cable, draw_marking, draw_lettering):
        draw(wall, rng)
    assert detector(to_bytes(wall)) == []


def test_its_weights_for_fine_tuning_find_the_same(detector, scene, found):
    overall, checks = compare(
        damage_inst.load_model(SHIPPED_WEIGHTS).predictor, detector.predictor, [scene.pixels]
    )
    assert all(mask.any() for mask in found) and overall > 0.95
    assert min(checks.values()) > 0.8, checks
