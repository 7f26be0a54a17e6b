"""The geometry behind the tools."""

import cv2
import numpy as np
import pytest
from helpers import frame, grain, masks
from hypothesis import given
from hypothesis import strategies as st

from damage_inst.core.classes import CRACK
from damage_inst.core.defect import distance_to, from_mask
from damage_inst.core.errors import InputError
from damage_inst.detection.tracing import trace_crack
from damage_inst.review.cutting import split
from damage_inst.review.scales import rectangle_scale

points = st.tuples(st.floats(-5, 20), st.floats(-5, 20))


@pytest.mark.parametrize(("zoom", "width"), [(1, 1), (1, 9), (8, 3)])
def test_a_trace_follows_a_winding_crack_at_its_own_width(zoom, width):
    size = 300 * zoom, 200 * zoom
    along = np.linspace(20, 280, 200)
    course = np.column_stack([along, 100 + 50 * np.sin(along / 40)]) * zoom
    crack = cv2.polylines(np.zeros(size[::-1], np.uint8), [course.astype(np.int32)], False, 1, width) > 0
    pixels = grain(*size) // 2 + np.uint8(70)
    pixels[crack] = 50
    traced = frame([trace_crack(pixels, course[[0, -1]] + 2, CRACK)], *size)
    assert distance_to(crack)[traced].max() <= 3
    assert (distance_to(traced)[crack] <= 2).mean() > 0.97
    assert abs(traced.sum() - crack.sum()) < 1.1 * cv2.arcLength(
        course.astype(np.float32), False
    )  # a pixel of width


@given(st.lists(points, min_size=2, max_size=3), st.integers(1, 16), st.integers(1, 16))
def test_any_clicks_give_a_trace_inside_the_photo(clicks, width, height):
    traced = trace_crack(grain(width, height), np.array(clicks), CRACK)
    assert frame([traced], width, height).sum() == traced.area > 0


@given(masks, points, points)
def test_a_split_neither_loses_nor_doubles_a_pixel(mask, start, end):
    try:
        parts = split(from_mask(CRACK, mask), np.array([start, end]))
    except InputError:
        return
    assert len(parts) == 2
    assert sum(part.area for part in parts) == mask.sum()
    assert np.array_equal(frame(parts, *mask.shape[::-1]), mask)


@pytest.mark.parametrize("order", [1, -1])
def test_four_corners_measure_a_slanted_wall(order):
    to_photo = np.array([[1.1, 0.2, 300], [0.1, 0.9, 200], [4e-4, 1e-4, 1]])
    on_wall = np.array([(0, 0), (600, 0), (600, 400), (0, 400), (900, 100), (900, 600)], float)
    seen = cv2.perspectiveTransform(on_wall[None], to_photo)[0]
    scale = rectangle_scale(seen[:4][::order], 600, 400, slip=1)
    assert np.linalg.norm(np.diff(scale.to_mm(seen[4:]), axis=0)) == pytest.approx(500, rel=1e-3)
    inside, beyond = scale.uncertainties(np.array([seen[:4].mean(axis=0), seen[5]]))
    assert 0 < inside < beyond
    assert (scale.depth(seen) > 0).all()
