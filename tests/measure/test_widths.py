import cv2
import numpy as np
import pytest
from helpers import block, grain, masks
from hypothesis import given
from hypothesis import strategies as st

from damage_inst import measure_defect
from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.core.defect import Box, from_mask, paint
from damage_inst.measure.width import FILLED, LIGHT, NO_LINE, widths_along
from damage_inst.synthetic.brushes import Stroke, blob, noise, to_bytes
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.gauges import gauge_crack, photographed, traced, winding_stroke

SURFACE = to_bytes(concrete(np.random.default_rng(0), 400, 400))


def gauged(widths, degrees=20, sigma=0.7, slack=3, scale=None):
    stroke = winding_stroke(np.random.default_rng(int(degrees)), (200, 200), 320, widths, degrees)
    pixels, defect = gauge_crack(SURFACE, [stroke], 0.7, sigma, slack)
    return measure_defect(defect, pixels, scale)


@given(st.floats(3.3, 12), st.floats(0, 180), st.floats(1, 5))
def test_width_comes_from_the_photo_and_not_the_mask(width, degrees, slack):
    measures = gauged((width, width), degrees, slack=slack)
    assert measures.px.width_mean == pytest.approx(width, abs=0.2)
    assert measures.px.length == pytest.approx(320 + width, rel=0.02)
    assert not measures.width_mean_is_bound


@pytest.mark.parametrize(("width", "sigma"), [(0.7, 0.6), (1.5, 0.9), (2, 0.6), (1.5, 2)])
def test_an_unresolved_crack_gets_an_upper_bound(width, sigma):
    measures = gauged((width, width), sigma=sigma)
    assert measures.width_mean_is_bound and measures.width_max_is_bound
    assert measures.px.width_max >= measures.px.width_mean >= width


def test_the_widest_point_of_a_tapered_crack():
    measures = gauged((3, 9, 3))
    assert measures.px.width_max == pytest.approx(9, abs=0.5)
    assert measures.widest_at == pytest.approx((200, 200), abs=25)


def test_branches_add_to_the_length():
    trunk = Stroke(np.array([[30.0, 200], [370, 200]]), np.full(2, 6.0))
    branch = Stroke(np.array([[150.0, 200], [240, 320]]), np.full(2, 4.0))
    pixels, defect = gauge_crack(SURFACE, [trunk, branch], 0.7, 0.7, 3)
    measures = measure_defect(defect, pixels)
    assert len(measures.centrelines) == 3
    assert (measures.px.length, measures.px.width_max) == (
        pytest.approx(498, rel=0.02),
        pytest.approx(6, abs=0.5),
    )


@pytest.mark.parametrize("degrees", [0, 22.5, 45, 90, 120])
def test_a_straight_line_has_its_true_length_and_direction(degrees):
    end = np.rint([200 + 180 * np.cos(np.radians(degrees)), 200 - 180 * np.sin(np.radians(degrees))]).astype(
        int
    )
    line = from_mask(CRACK, cv2.line(np.zeros((400, 400), np.uint8), (200, 200), end.tolist(), 1))
    measures = measure_defect(line, np.full((400, 400, 3), 128, np.uint8))
    assert measures.px.length == pytest.approx(181, rel=0.01)
    assert measures.direction == pytest.approx(degrees, abs=0.5)
    assert (measures.px.width_max, measures.width_note) == (None, NO_LINE)  # a line says nothing of width


def test_a_bar_is_as_wide_as_its_outline():
    bar = measure_defect(block(10, 10, 200, 12, REBAR), SURFACE, 0.5)
    assert (bar.mm.length, bar.mm.width_mean) == (pytest.approx(100, rel=0.02), pytest.approx(6, abs=0.1))
    assert not bar.width_mean_is_bound


def test_area_extent_and_centroid():
    spall = measure_defect(block(10, 20, 30, 40, SPALLING), SURFACE, 2)
    assert (spall.px.area, spall.mm.area, spall.mm.extent, spall.centroid) == (1200, 4800, 100, (25, 40))
    assert spall.px.length is None


@given(masks, st.integers(1, 3), st.sampled_from([CRACK, REBAR, SPALLING]))
def test_any_mask_can_be_measured(mask, zoom, cls):
    defect = from_mask(cls, mask.repeat(zoom, 0).repeat(zoom, 1))
    measures = measure_defect(defect, grain(42, 42), 1)
    assert measures.px.area == defect.area
    assert measures.centroid == pytest.approx(
        np.argwhere(defect.mask).mean(axis=0)[::-1] + defect.box[:2] + 0.5
    )
    if cls.slender:
        assert measures.px.length > 0
        assert measures.width_note or 0 < measures.px.width_mean <= measures.px.width_max + 1e-9


@pytest.mark.parametrize("widest", [16, 24, 40, 70])
def test_one_wide_stretch_of_a_long_fine_crack_is_its_maximum(widest):
    x = np.array([20.0, 900, 920, 1070, 1090, 1980])
    stroke = Stroke(np.column_stack([x, np.full(6, 200)]), np.array([4.0, 4, widest, widest, 4, 4]))
    pixels, defect = gauge_crack(np.full((400, 2000, 3), 160, np.uint8), [stroke], 0.7, 0.7, 2)
    assert measure_defect(defect, pixels).px.width_max == pytest.approx(widest, abs=0.5, rel=0.03)


def level(width, y=200):
    return Stroke(np.array([[40.0, y], [360, y]]), np.full(2, float(width)))


@pytest.mark.parametrize("width", [3.5, 8, 25, 60, 120, 200])
def test_a_line_a_tight_mask_and_a_loose_one_give_one_width(width):
    side = int(400 + 5 * width)
    surface = np.pad(SURFACE, ((0, side - 400), (0, side - 400), (0, 0)), "reflect")
    stroke = winding_stroke(
        np.random.default_rng(1), (side / 2, side / 2), 300 + 3 * width, (width, width), 35
    )
    pixels, tight = gauge_crack(surface, [stroke], 0.65, 0.7, 0)
    off_centre = traced([stroke], pixels.shape, (width / 6, width / 6))
    for defect in (off_centre, tight, tight.widened(int(4 + width / 8))):
        sizes = measure_defect(defect, pixels).px
        assert sizes.width_mean == pytest.approx(width, abs=0.2, rel=0.03)
        assert abs(sizes.width_mean - width) < sizes.width_mean_uncertainty < 0.6 + width / 20
        assert abs(sizes.width_max - width) < sizes.width_max_uncertainty < 1 + width / 20


@pytest.mark.parametrize("aside", [0, 12])
def test_a_dirt_filled_crack_is_not_given_the_width_of_its_shadow(aside):
    dirt, defect = gauge_crack(SURFACE, [level(35)], 0.25, 0.5, 0)
    pixels, _ = gauge_crack(dirt, [level(8, 200 + aside)], 0.7, 0.7, 0)
    measures = measure_defect(defect, pixels)
    assert (measures.px.width_max, measures.width_note) == (None, FILLED)
    assert measures.px.length == pytest.approx(355, rel=0.03)


@pytest.mark.parametrize("width", [2, 6, 30])
def test_a_light_crack_is_at_most_as_wide_as_its_filling(width):
    pixels, defect = gauge_crack(SURFACE // 2 + 30, [level(width)], -0.7, 0.7, 3)
    measures = measure_defect(defect, pixels)
    assert measures.width_max_is_bound and measures.width_note == LIGHT
    assert width <= measures.px.width_max <= width + 1.5


def test_a_dark_crack_in_a_white_deposit_is_measured_itself():
    lime, _ = gauge_crack(SURFACE // 2 + 30, [level(24)], -0.6, 2, 0)
    pixels, defect = gauge_crack(lime, [level(4)], 0.7, 0.7, 3)
    assert measure_defect(defect, pixels).px.width_mean == pytest.approx(4, abs=0.4)


def test_a_crack_along_a_dark_column_is_not_as_wide_as_the_column():
    column = np.full_like(SURFACE, 250)
    column[140:260] = SURFACE[140:260] // 2
    pixels, defect = gauge_crack(column, [level(4)], 0.5, 0.7, 2)
    assert measure_defect(defect, pixels).px.width_max == pytest.approx(4, abs=0.5)


def test_a_crack_that_fills_the_photo_has_no_width():
    pixels, _ = gauge_crack(SURFACE, [level(900)], 0.7, 0.7, 0)
    assert measure_defect(traced([level(1)], pixels.shape), pixels).px.width_max is None


@pytest.mark.parametrize("seed", range(4))
def test_the_maximum_is_steady_under_crops_turns_and_recompression(seed):
    rng = np.random.default_rng(seed)
    ragged = winding_stroke(rng, (200, 200), 450, rng.lognormal(1.7, 0.35, 30), 50 * seed)
    pixels, defect = gauge_crack(SURFACE, [ragged], 0.5, 0.8, 2)
    mask, widest = paint([defect], Box.of(pixels)), measure_defect(defect, pixels).px.width_max
    recompressed = photographed(pixels.astype(np.float32), 0.1, quality=70)
    for other, its_mask in (
        (pixels[3:, 5:], mask[3:, 5:]),
        (np.rot90(pixels), np.rot90(mask)),
        (recompressed, mask),
    ):
        assert measure_defect(from_mask(CRACK, its_mask), other).px.width_max == pytest.approx(
            widest, rel=0.05
        )


@pytest.mark.parametrize(("length", "width"), [(300, 10), (200, 40), (100, 40)])
@pytest.mark.parametrize("slack", [0, 5])
def test_a_blunt_crack_is_measured_to_its_ends(length, width, slack):
    image = SURFACE.astype(np.float32)
    image[150 : 150 + width, 50 : 50 + length] *= 0.3
    sizes = measure_defect(block(50, 150, length, width).widened(slack), photographed(image, 0.7)).px
    assert (sizes.length, sizes.width_max) == pytest.approx((length, width), rel=0.03)


@pytest.mark.parametrize("seed", range(8))
def test_a_stubby_ragged_bar_is_no_longer_than_its_extent(seed):
    patch = blob(np.random.default_rng(seed), (200, 200), (100, 100), (45, 28), 0.15) > 0
    sizes = measure_defect(from_mask(REBAR, patch), SURFACE).px
    assert 0.8 * sizes.extent < sizes.length <= sizes.extent + 0.01


def test_one_line_gives_the_same_stations_in_two_photos():
    line = [(60, 201), (340, 200)]
    before, after = (widths_along(gauge_crack(SURFACE, [level(w)], 0.7, 0.7, 0)[0], line) for w in (4, 5))
    assert np.nanmean(after.values - before.values) == pytest.approx(1, abs=0.15)
    assert np.nanmean(np.hypot(before.uncertainties, after.uncertainties)) < 0.6


def test_a_crack_longer_than_opencv_samples_at_once():
    pixels = np.full((40, 34_000, 3), 160, np.uint8)
    pixels[17:23] = 50
    widths = widths_along(pixels, [(5, 20), (33_995, 20)])
    assert np.nanmedian(widths.values) == pytest.approx(6, abs=0.2)


def test_the_twigs_of_a_thin_outline_on_a_wide_crack_are_no_branches():
    twigs = [Stroke(np.array([[x, 200.0], [x + 4, 212]]), np.ones(2)) for x in range(70, 340, 25)]
    pixels, _ = gauge_crack(SURFACE, [level(30)], 0.7, 0.7, 0)
    measures = measure_defect(traced([level(1), *twigs], pixels.shape), pixels)
    assert len(measures.centrelines) == 1
    assert (measures.px.length, measures.px.width_max) == pytest.approx((320, 30), rel=0.03)


@pytest.mark.parametrize("seed", range(6))
def test_the_grain_of_a_rough_surface_is_given_no_width(seed):
    rng = np.random.default_rng(seed)
    rough = SURFACE + 14 * noise(rng, SURFACE.shape, 4)[..., None]
    stroke = winding_stroke(rng, (200, 200), 300, (1, 1), 30 * seed)
    assert measure_defect(traced([stroke], rough.shape), photographed(rough, 0.6)).width_note == NO_LINE
