"""A very long, thin defect is kept as runs, and behaves as any other."""

import pickle
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import masks
from hypothesis import given
from hypothesis import strategies as st

from damage_inst.core import defect as defects
from damage_inst.core import rle
from damage_inst.core.classes import CRACK
from damage_inst.core.defect import Box, Defect, from_mask, paint
from damage_inst.core.outline import Outline
from damage_inst.core.runs import Runs


def shapes(defect):
    """Each ring's signed area and length."""
    rings = [ring.astype(np.float32) for ring in defect.outlines]
    return sorted((cv2.contourArea(ring, oriented=True), cv2.arcLength(ring, True)) for ring in rings)


@given(masks, st.tuples(*[st.integers(-2, 18)] * 4))
def test_runs_behave_as_their_mask(mask, corners):
    plain = from_mask(CRACK, mask, 2, 1)
    packed = Defect(CRACK, Runs.of(plain.mask), plain.x, plain.y)
    window = Box(*corners)
    assert (packed.box, packed.area) == (plain.box, plain.area)
    assert np.array_equal(packed.mask, plain.mask)
    assert np.array_equal(paint([packed], window), paint([plain], window))
    assert shapes(packed) == shapes(plain)
    y, x = np.mgrid[:18, :18]
    assert np.array_equal(packed.holds(x, y), paint([plain], Box(0, 0, 18, 18)))


@given(masks)
def test_coco_runs_are_read_without_a_mask(mask):
    plain = from_mask(CRACK, mask)
    with pytest.MonkeyPatch.context() as patch:
        encoded = rle.encode(plain, *mask.shape[::-1])
        patch.setattr(defects, "_LARGE_BOX", 0)
        patch.setattr(defects, "_THIN", 2)
        packed = rle.decode(encoded, CRACK)
    assert isinstance(packed.pixels, Runs)
    assert np.array_equal(paint([packed], Box.of(mask)), mask)
    assert rle.encode(packed, *mask.shape[::-1]) == encoded


def test_memory_follows_the_damage():
    side = 8000
    line = cv2.line(np.zeros((side, side), np.uint8), (0, 0), (side - 1, side - 1), 1, 3)
    outline = Outline.of(from_mask(CRACK, line), (side, side))
    tracemalloc.start()
    crack = outline.to_defect(CRACK).moved(5, 5)
    [ring] = crack.outlines
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10e6  # its box alone has 64 million pixels
    assert abs(cv2.contourArea(ring)) == crack.area == line.sum()
    assert len(pickle.dumps(replace(crack, score=0.5))) < 1e6
