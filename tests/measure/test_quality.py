import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from damage_inst.measure.quality import PhotoQuality, judge_photo
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.gauges import photographed

WALL = concrete(np.random.default_rng(0), 400, 400)


def test_blur_is_a_fault_and_coarsens_the_finest_crack():
    sharp, soft, softer = (judge_photo(photographed(WALL, sigma)) for sigma in (0.4, 1.7, 3))
    assert (sharp.faults, soft.faults, softer.faults) == ((), ("blurred",), ("blurred",))
    assert sharp.finest_crack_px < 1.2 < soft.finest_crack_px < softer.finest_crack_px


def test_a_shaken_photo_is_blurred_though_sharp_in_one_direction():
    assert judge_photo(photographed(cv2.blur(WALL, (11, 1)), 0.3)).faults == ("blurred",)


@pytest.mark.parametrize(("gain", "fault"), [(0.1, "too dark"), (2.2, "overexposed")])
def test_bad_exposure_is_a_fault(gain, fault):
    assert fault in judge_photo(photographed(WALL * gain, 0.4)).faults


def test_a_blank_photo_could_have_shown_nothing():
    quality = judge_photo(np.full((300, 400, 3), 128, np.uint8))
    assert (quality.finest_crack_px, quality.faults) == (None, ("shows no detail",))


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=130)))
def test_any_photo_is_judged_and_stored(grey):
    quality = judge_photo(np.dstack([grey] * 3))
    assert quality.faults or quality.finest_crack_px > 0
    assert PhotoQuality.model_validate_json(quality.model_dump_json()) == quality
