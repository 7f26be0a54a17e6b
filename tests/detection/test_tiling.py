"""Tiling and merging, with a predictor that simply calls dark pixels damage."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import block, frame
from hypothesis import given
from hypothesis import strategies as st

from damage_inst.core.classes import CRACK, SPALLING, VOID
from damage_inst.core.defect import components
from damage_inst.detection.detector import Detector
from damage_inst.detection.outlines import refine
from damage_inst.detection.spec import ClassRule, ModelSpec
from damage_inst.detection.tiling import plan_tiles, plan_views

SPEC = ModelSpec(
    "dense", (CRACK, SPALLING), 256, tiled=True, overview=128, rules={"spalling": ClassRule(coarse=True)}
)


class Darkness:
    """Little red is a crack, and little green is spalling."""

    concurrency = 2

    def __init__(self, spec=SPEC):
        self.spec = spec

    def __call__(self, pixels):
        assert pixels.shape[0] % 32 == pixels.shape[1] % 32 == 0
        if self.spec.family == "dense":
            return [(127.5 - pixels[..., :2].transpose(2, 0, 1).astype(np.float32)) / 30]
        assert pixels.shape[:2] == (self.spec.size,) * 2
        found = components(VOID, (pixels[..., 0] < 128) & (pixels[..., 2] > 128))
        masks = [cv2.resize(d.mask.astype(np.float32), (56, 56)) for d in found]
        return [
            np.array([d.box for d in found], float),
            np.full(len(found), 0.9),
            np.zeros(len(found), int),
            masks,
        ]


def wall(width=900, height=600):
    return np.full((height, width, 3), 255, np.uint8)


@given(st.integers(1, 3000), st.integers(1, 900), st.sampled_from([128, 256, 768]))
def test_tile_cores_cover_each_pixel_once(width, height, size):
    covered = np.zeros((height, width), np.uint8)
    for window, core in plan_tiles(width, height, size, 32):
        covered[core.slices()] += 1
        assert max(window.shape) <= size and core.within(window) == core
    assert (covered == 1).all()


def test_views_go_from_the_whole_to_full_resolution():
    views = plan_views(replace(SPEC, overview=512), 8192, 5464)
    assert [view.scale for view in views] == pytest.approx([1 / 16, 1 / 4, 1])
    assert (views[0].classes, views[-1].classes) == ((CRACK, SPALLING), (CRACK,))
    assert [view.scale for view in plan_views(replace(SPEC, tiled=False, size=1024), 2048, 100)] == [0.5]


@pytest.mark.parametrize("flips", [False, True])
def test_a_hairline_across_tiles_is_one_defect_as_without_tiles(flips):
    pixels = cv2.line(wall(), (5, 20), (890, 570), (0, 255, 255))
    [tiled] = Detector(Darkness(replace(SPEC, flips=flips)))(pixels)
    [whole] = Detector(Darkness(replace(SPEC, size=1024)))(pixels)
    assert np.array_equal(frame([tiled], 900, 600), pixels[..., 0] == 0)
    assert (tiled.box, tiled.area, tiled.score) == (whole.box, whole.area, pytest.approx(whole.score))


def test_a_spall_is_the_same_at_any_size():
    pixels = cv2.circle(wall(), (400, 300), 250, (255, 0, 255), -1)
    for zoom in (0.5, 1, 2):
        [spall] = Detector(Darkness())(cv2.resize(pixels, None, fx=zoom, fy=zoom))
        assert np.array(spall.box) / zoom == pytest.approx([150, 50, 651, 551], abs=3)


def test_specks_and_doubtful_findings_are_dropped_and_gaps_bridged():
    pixels = wall()
    pixels[100, 100:300, 0] = pixels[100, 304:500, 0] = pixels[300:303, 300:303, 0] = 0
    pixels[400, 100:300, 0] = 120
    [crack] = Detector(
        Darkness(replace(SPEC, gap=4, rules={"crack": ClassRule(min_size=10, min_score=0.7)}))
    )(pixels)
    assert crack.box == (100, 100, 500, 101)


@pytest.mark.parametrize("tiled", [False, True])
def test_150_voids_give_150_from_an_instance_model(tiled):
    pixels = wall()
    for x in range(15):
        for y in range(10):
            cv2.circle(pixels, (30 + 58 * x, 30 + 58 * y), 12, (0, 255, 255), -1)
    found = Detector(Darkness(ModelSpec("instance", (VOID,), 256 if tiled else 512, tiled, overview=256)))(
        pixels
    )
    assert len(found) == 150
    assert np.median([defect.area for defect in found]) == pytest.approx(441, rel=0.2)


def test_refining_pulls_a_mask_onto_the_edge():
    pixels = wall(100, 100)
    pixels[30:70, 30:70] = 60
    truth = pixels[..., 0] == 60
    rough = block(28, 32, 40, 40, SPALLING)
    assert (frame([refine(rough, pixels)], 100, 100) != truth).sum() < (
        frame([rough], 100, 100) != truth
    ).sum() / 2
