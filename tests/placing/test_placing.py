"""True neighbours are linked, look-alikes are not, and a long strip keeps its scale."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from damage_inst.measure.scale import Scale
from damage_inst.placing import homography
from damage_inst.placing.candidates import likely_pairs
from damage_inst.placing.features import find_features
from damage_inst.placing.homography import mapped
from damage_inst.placing.layout import lay_out, loose_neighbours
from damage_inst.placing.links import Link, match_photos, tied
from damage_inst.placing.plane import View, fit_plane
from damage_inst.placing.solver import levels_of, solve
from damage_inst.synthetic.brushes import to_bytes
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.views import shoot

SIZE = 400, 300


def wall(seed, width=520):
    return to_bytes(concrete(np.random.default_rng(seed), 400, width))


def features(pixels):
    return find_features(pixels, pixels.shape[1::-1])


def formwork(pixels):
    for x in range(30, pixels.shape[1], 95):
        cv2.line(pixels, (x, 0), (x, 400), (70, 70, 70), 3)
        for y in range(40 + x % 50, 400, 80):
            cv2.circle(pixels, (x + 30 + y % 23, y), 6, (40, 40, 40), -1)
    return pixels


def marker(pixels):
    pattern = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_50), 0, 140)
    pixels[120:280, 180:340] = np.pad(pattern, 10, constant_values=255)[..., None]
    return pixels


def stamped(pixels):
    return cv2.putText(pixels, "2024/05/17 10:32", (110, 285), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 160, 0), 2)


@pytest.mark.parametrize("feature", [formwork, marker])
def test_the_same_features_on_other_concrete_link_nothing(feature):
    rng = np.random.default_rng(0)
    a, b, other = (features(shoot(feature(wall(seed)), rng, (260, 200), SIZE).pixels) for seed in (1, 1, 2))
    assert match_photos(a, b).link
    assert not match_photos(a, other).link


def test_a_date_stamp_neither_links_strangers_nor_hides_a_neighbour():
    rng, scene = np.random.default_rng(0), wall(1, 800)
    left, right, other = (
        shoot(s, rng, (x, 200), SIZE) for s, x in ((scene, 250), (scene, 500), (wall(2), 260))
    )
    a, b, c = (features(stamped(each.pixels)) for each in (left, right, other))
    link = match_photos(a, b).link
    assert np.abs(mapped(right.matrix @ np.linalg.inv(left.matrix), link.here) - link.there).max() < 0.7
    assert not match_photos(a, c).link


def test_photos_without_grain_link_nothing():
    blank = features(np.full((60, 80, 3), 128, np.uint8))
    assert not match_photos(blank, blank).link
    assert likely_pairs([blank.summary] * 2, [blank.summary] * 2) == []


def test_neighbours_are_found_in_any_order():
    rng, scene, order = np.random.default_rng(0), wall(3, 1500), [3, 0, 4, 2, 1]
    summaries = [features(shoot(scene, rng, (230 + 250 * n, 200), SIZE).pixels).summary for n in order]
    found = {frozenset((order[i], order[j])) for i, j in likely_pairs(summaries, summaries)}
    assert found >= {frozenset((n, n + 1)) for n in range(4)}


def camera(rng, x, tilt=(0, 0), spread=12):
    turn = cv2.Rodrigues(np.radians(rng.uniform(-spread, spread, 3) + np.array([*tilt, 0])))[0]
    focal = rng.uniform(0.7, 1.1) * SIZE[0]
    pose = np.column_stack([turn[:, :2], (0, 0, focal)])
    return homography.shift(200, 150) @ homography.scaling(focal) @ pose @ homography.shift(-x, 0)


def link_between(rng, first, second, x):
    points = rng.uniform(-1, 1, (16, 2)) * (50, 130) + (x, 0)
    return Link(mapped(first, points), mapped(second, points) + rng.normal(0, 0.03, (16, 2)), 30, 0.03)


def test_a_long_strip_keeps_its_scale():
    rng = np.random.default_rng(0)
    cameras = [camera(rng, 280 * n) for n in range(100)]
    links = {(n, n + 1): link_between(rng, *cameras[n : n + 2], 280 * n + 140) for n in range(99)}
    maps = fit_plane([View(SIZE)] * 100, links)
    zooms = [homography.zoom(maps[n] @ cameras[n], np.array([[280.0 * n, 0]]))[0] for n in range(100)]
    assert max(zooms) / min(zooms) < 1.04


def test_a_marker_squares_a_plane_that_all_photos_see_aslant():
    rng = np.random.default_rng(0)
    first = camera(rng, 0, tilt=(35, 0), spread=0)
    second = homography.shift(-60, 0) @ first
    scale = Scale(np.linalg.inv(first), "the marker", 1, anchor=(200, 150))
    maps = fit_plane([View(SIZE, scale=scale), View(SIZE)], {(0, 1): link_between(rng, first, second, 0)})
    square = mapped(maps[1] @ second, homography.corners((100, 100)))
    sides = np.hypot(*(square - np.roll(square, 1, axis=0)).T)
    assert sides.max() / sides.min() < 1.02


def test_a_link_that_fits_no_plane_with_the_rest_is_dropped():
    rng = np.random.default_rng(0)
    cameras = [camera(rng, 100 * n) for n in range(5)]
    pairs = [(i, j) for i in range(5) for j in range(i + 1, min(i + 3, 5))]
    links = {(i, j): link_between(rng, cameras[i], cameras[j], 50 * (i + j)) for i, j in pairs}
    links[0, 4] = link_between(rng, cameras[0], cameras[4] @ homography.shift(300, 0), 50)
    [surface] = lay_out([View(SIZE)] * 5, links, (), ())
    assert len(surface) == 5 and max(place.error for place in surface.values()) < 0.5


def test_rows_that_meet_only_at_one_end_are_proposed():
    rng = np.random.default_rng(0)
    places = [(280 * n, 0) for n in range(4)] + [(280 * n, 200) for n in range(4)][::-1]
    cameras = [homography.shift(200 - x, 150 - y) for x, y in places]
    links = {(n, n + 1): link_between(rng, *cameras[n : n + 2], places[n][0]) for n in range(7)}
    assert {tuple(sorted(pair)) for pair in loose_neighbours([View(SIZE)] * 8, links)} == {
        (0, 7),
        (1, 6),
        (2, 5),
    }


def test_two_points_tie_a_turn_and_a_zoom():
    link = tied(np.array([(10.0, 10), (110, 10)]), np.array([(50.0, 50), (50, 250)]))
    assert mapped(link.matrix, np.array([(10.0, 20)]))[0] == pytest.approx((30, 50), abs=0.01)
    with pytest.raises(ValueError, match="too close"):
        tied(np.ones((2, 2)), np.ones((2, 2)))


@settings(max_examples=25)
@given(st.integers(2, 9), st.integers(0, 1000))
def test_the_solver_agrees_with_a_dense_one(count, seed):
    rng = np.random.default_rng(seed)
    pairs = sorted({(int(rng.integers(n)), n) for n in [*range(1, count)] * 2})
    between, right = rng.normal(size=(len(pairs), 2, 2)), rng.normal(size=(count, 2))
    dense = np.zeros((count, 2, count, 2))
    for (i, j), block in zip(pairs, between, strict=True):
        dense[i, :, j], dense[j, :, i] = block, block.T
    dense = dense.reshape(2 * count, -1) + 30 * np.eye(2 * count)
    solved = solve(
        levels_of(count, pairs), np.array(pairs), np.tile(30 * np.eye(2), (count, 1, 1)), between, right
    )
    assert solved.ravel() == pytest.approx(np.linalg.solve(dense, right.ravel()))
