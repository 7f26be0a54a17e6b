"""The shipped model has what learning and outlining need, whatever it finds."""

import cv2
import numpy as np
from helpers import frame, grain, save, write_coco
from review.walls import RUSTY

import damage_inst
from damage_inst.core.classes import class_named
from damage_inst.core.defect import Box, from_mask
from damage_inst.detection.outlining import glimpse, outline_patch

RUST, SIDE = class_named("rust"), 192


def stained(seed):
    pixels, middle = grain(SIDE, SIDE, seed), (70 + 15 * seed, 110 - 10 * seed)
    stain = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), middle, 45, 1, -1) > 0
    pixels[stain] = RUSTY
    return pixels, stain, middle


def iou(defects, truth):
    found = frame(defects, SIDE, SIDE)
    return (found & truth).sum() / (found | truth).sum()


def test_its_features_learn_and_outline_a_stain(tmp_path):
    photos = {
        save(tmp_path / f"{seed}.png", pixels): [from_mask(RUST, stain)]
        for seed, (pixels, stain, _) in enumerate(map(stained, range(3)))
    }
    learning = damage_inst.learn(write_coco(tmp_path / "set.json", photos), out=tmp_path / "rust.onnx")
    detector = damage_inst.load_model(learning.path)
    pixels, stain, middle = stained(3)
    assert iou([each for each in detector(pixels) if each.cls == RUST], stain) > 0.7

    seen = glimpse(pixels, Box.of(pixels), detector.predictor)
    assert iou([outline_patch(seen, np.array([middle]), np.zeros((0, 2)), RUST)], stain) > 0.7
