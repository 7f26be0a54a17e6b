"""Proposing, verifying and filtering, with a network that reads its answers off the pixels."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import block, frame
from hypothesis import given
from hypothesis import strategies as st

from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.core.defect import Box, components
from damage_inst.detection.detector import Detector
from damage_inst.detection.filtering import MOST_DOUBTFUL, sort_out
from damage_inst.detection.linking import link_ends
from damage_inst.detection.spec import ClassRule, ModelSpec

RULES = {"crack": ClassRule(min_score=0.8, evidence=100), "spalling": ClassRule(coarse=True)}
SPEC = ModelSpec("dense", (CRACK, SPALLING), 256, True, overview=256, context=True, reach=32, rules=RULES)
FRAME = Box(0, 0, 400, 400)
SIZE = 1000, 700
# What the two networks below make of these paints.
CRACKED, FAINT, CABLE, DOUBTED, SPALLED = (
    (0, 255, 0),
    (122, 255, 122),
    (0, 255, 255),
    (0, 255, 120),
    (255, 0, 255),
)


class TwoNetworks:
    """The quick layers take little red for a crack. The whole network goes by blue, and knows better."""

    concurrency = 2

    def __init__(self, spec=SPEC):
        self.spec, self.windows = spec, 0

    def __call__(self, pixels):
        self.windows += pixels.shape[:2] == (256, 256)
        return [self._logits(pixels[..., [2, 1]])]

    def propose(self, pixels):
        return self._logits(pixels[..., :2])

    def _logits(self, planes):
        return (127.5 - planes.transpose(2, 0, 1).astype(np.float32)) / 30


def wall():
    return np.full((*SIZE[::-1], 3), 255, np.uint8)


def test_only_what_the_whole_network_confirms_is_reported():
    pixels = wall()
    pixels[100, 50:950], pixels[300, 50:950], pixels[500, 50:950] = CRACKED, CABLE, DOUBTED
    findings, doubtful = Detector(TwoNetworks()).candidates(pixels)
    assert [each.box for each in findings] == [(50, 100, 950, 101)]
    assert [(each.y, each.score) for each in doubtful] == [(500, pytest.approx(0.56, abs=0.02))]


def test_after_many_false_lines_the_rest_are_left_in_doubt_but_real_ones_go_on():
    pixels = wall()
    for row in range(50, 700, 100):
        pixels[row, 50 : 950 - row] = CRACKED
    assert len(Detector(TwoNetworks())(pixels)) == 7
    pixels[(pixels == CRACKED).all(axis=2)] = CABLE
    network = TwoNetworks()
    findings, doubtful = Detector(network).candidates(pixels)
    assert (findings, len(doubtful)) == ([], 4) and network.windows <= 3


def test_a_class_without_a_rule_is_verified_too():
    pixels = wall()
    pixels[100, 50:950], pixels[300, 50:950] = CRACKED, CABLE
    assert [each.y for each in Detector(TwoNetworks(replace(SPEC, rules={})))(pixels)] == [100]


def test_the_whole_network_looks_only_where_something_was_proposed():
    network, pixels = TwoNetworks(), wall()
    assert Detector(network)(pixels) == [] and network.windows == 0
    pixels[100, 50:950] = pixels[140, 50:950] = CRACKED
    assert len(Detector(network)(pixels)) == 2 and network.windows == 1


@given(st.integers(0, 700))
def test_a_faint_tail_of_any_length_costs_a_crack_nothing(tail):
    pixels = wall()
    pixels[100, 50:250], pixels[100, 250 : 250 + tail] = CRACKED, FAINT
    [crack] = Detector(TwoNetworks())(pixels)
    assert crack.box == (50, 100, 250 + tail, 101) and crack.score > 0.95


def test_a_stretch_that_only_the_overview_sees_completes_the_crack():
    pixels = wall()
    pixels[300:308, 50:950] = CRACKED
    pixels[300:308, 400:600, 0] = 255
    [crack] = Detector(TwoNetworks())(pixels)
    assert len(components(CRACK, crack.mask)) == 1 and crack.area == pytest.approx(8 * 900, rel=0.1)


def test_a_crack_is_drawn_by_the_finest_view_that_sees_it():
    pixels = cv2.line(wall(), (50, 80), (950, 610), CRACKED, 7)
    [crack] = Detector(TwoNetworks())(pixels)
    assert np.array_equal(frame([crack], *SIZE), pixels[..., 0] == 0)


def test_a_spall_from_a_reduced_view_follows_the_photos_edge():
    corners = np.array([(200, 150), (760, 210), (700, 560), (260, 500)])
    pixels = cv2.fillPoly(wall(), [corners], SPALLED)
    [spall] = Detector(TwoNetworks())(pixels)
    perimeter = cv2.arcLength(corners, True)
    assert (frame([spall], *SIZE) != (pixels[..., 1] == 0)).sum() < 0.5 * perimeter


def stretch(start, end):
    [line] = components(CRACK, cv2.line(np.zeros((400, 400), np.uint8), start, end, 1, 3))
    return line


@given(st.floats(0, 2 * np.pi), st.integers(8, 26))
def test_ends_that_face_each_other_are_linked_and_sides_are_not(angle, gap):
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])

    def at(forward, sideways=0):
        return np.rint(200 + forward * along + sideways * across).astype(int).tolist()

    first = stretch(at(-120), at(0))
    [whole] = link_ends([first, stretch(at(gap), at(130))], 32, FRAME)
    assert len(components(CRACK, whole.mask)) == 1
    assert len(link_ends([first, stretch(at(-120, gap), at(0, gap))], 32, FRAME)) == 2
    assert len(link_ends([first, stretch(at(-60, gap), at(-60, 150))], 32, FRAME)) == 2
    assert len(link_ends([first, stretch(at(45), at(130))], 32, FRAME)) == 2


def test_a_doubtful_stretch_continues_a_finding_but_makes_none():
    sure, onward, alone = (
        block(0, 0, 150, 3),
        block(230, 0, 150, 3, score=0.6),
        block(0, 200, 150, 3, score=0.6),
    )
    [crack], doubtful = sort_out([sure, onward, alone], SPEC, FRAME)
    assert (crack.box.x1, crack.score, doubtful) == (380, 1, [alone])


def test_a_bar_along_a_longer_crack_is_only_doubtful():
    crack, on_it, elsewhere = block(0, 0, 500, 30), block(90, 2, 100, 26, REBAR), block(0, 99, 99, 9, REBAR)
    findings, doubtful = sort_out([crack, on_it, elsewhere], SPEC, FRAME)
    assert {each.box for each in findings} == {crack.box, elsewhere.box} and doubtful == [on_it]


def test_a_spall_that_only_fills_a_wide_crack_is_only_doubtful():
    crack, filling, broken = (
        block(0, 0, 300, 60),
        block(0, 0, 300, 64, SPALLING),
        block(0, 0, 300, 200, SPALLING),
    )
    [finding], doubtful = sort_out([crack, filling], SPEC, FRAME)
    assert finding.cls == CRACK and doubtful == [filling]
    assert len(sort_out([crack, broken], SPEC, FRAME).findings) == 2


def test_doubtful_candidates_are_few_likeliest_first_and_never_a_finding_again():
    weak = [block(0, 10 * n, 50, 2, score=0.31 + n / 100) for n in range(1, 45)]
    findings, doubtful = sort_out([block(0, 0, 99, 4), block(5, 1, 20, 2, score=0.79), *weak], SPEC, FRAME)
    assert len(findings) == 1 and doubtful == weak[::-1][:MOST_DOUBTFUL]


def test_probabilities_come_at_the_photos_size():
    pixels = cv2.circle(wall(), (500, 400), 100, SPALLED, -1)
    pixels[100, 50:950] = FAINT
    maps = Detector(TwoNetworks()).probabilities(pixels)
    assert maps[CRACK][100, 500] == pytest.approx(0.546, abs=0.01) and maps[CRACK][102, 500] < 0.02
    assert maps[SPALLING][400, 500] > 0.98 > 0.02 > maps[SPALLING][50, 50]


def test_a_spec_is_stored_whole_and_a_strange_one_is_refused():
    spec = replace(SPEC, trained_on=("0123456789ab",))
    assert ModelSpec.from_json(spec.to_json()) == spec
    for change, complaint in (
        ({"format_version": 99}, "newer"),
        ({"sise": 1}, "sise"),
        ({"size": []}, "size"),
    ):
        with pytest.raises(ValueError, match=complaint):
            ModelSpec.from_json(json.dumps(json.loads(spec.to_json()) | change))
