"""The shipped model, on generated scenes."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import frame

import damage_inst
from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.detection.shipped import SHIPPED_MODEL, SHIPPED_WEIGHTS
from damage_inst.io.photos import resized
from damage_inst.synthetic import make_scene

SIZE = 1280, 960


def masks_of(defects, zoom=1):
    full = [round(side * zoom) for side in SIZE]
    planes = (frame([d for d in defects if d.cls == cls], *full) for cls in (CRACK, SPALLING, REBAR))
    return [resized(plane.astype(np.float32), 1 / zoom) > 0.5 for plane in planes]


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.fixture(scope="module")
def pixels():
    return make_scene(3, *SIZE, [CRACK, SPALLING, REBAR], distractors=0).pixels


@pytest.fixture(scope="module")
def found(pixels):
    return masks_of(damage_inst.load_model()(pixels))


def test_it_is_small_and_says_what_it_looks_for():
    assert SHIPPED_MODEL.stat().st_size + SHIPPED_WEIGHTS.stat().st_size < 15e6
    assert damage_inst.load_model().spec.classes == (CRACK, SPALLING, REBAR)


def test_tiles_agree_with_one_pass(pixels, found):
    detector = damage_inst.load_model()
    detector.spec = replace(detector.spec, size=2048)
    assert min(map(iou, found, masks_of(detector(pixels)))) > 0.9


@pytest.mark.parametrize("zoom", [0.5, 2])
def test_large_defects_are_the_same_at_another_size(pixels, found, zoom):
    _, *large = masks_of(damage_inst.load_model()(resized(pixels, zoom)), zoom)
    assert min(map(iou, found[1:], large)) > 0.8


def test_its_weights_for_fine_tuning_are_the_same_model(pixels):
    logits = [damage_inst.load_model(file).predictor(pixels)[0] for file in (SHIPPED_MODEL, SHIPPED_WEIGHTS)]
    assert np.corrcoef(np.reshape(logits, (2, -1)))[0, 1] > 0.97
