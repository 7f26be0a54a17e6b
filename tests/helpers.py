"""Small builders that several test modules use."""

import csv
import subprocess
import sys

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import damage_inst
from damage_inst.core.classes import CRACK, in_order
from damage_inst.core.defect import Box, Defect, paint
from damage_inst.datasets.formats.coco import CocoWriter, to_annotation

COMMAND = [sys.executable, "-m", "damage_inst"]
masks = arrays(bool, st.tuples(st.integers(1, 14), st.integers(1, 14)), fill=st.nothing()).filter(np.any)


def block(x, y, width, height, cls=CRACK, score=1.0):
    return Defect(cls, np.ones((height, width), bool), x, y, score)


def frame(defects, width, height):
    return paint(defects, Box(0, 0, width, height))


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def grain(width=64, height=48, seed=0):
    """A stand-in for a photo."""
    return np.random.default_rng(seed).integers(110, 170, (height, width, 1), np.uint8).repeat(3, axis=2)


def write_coco(path, photos, classes=None):
    """`photos` maps each photo's path to its defects."""
    with CocoWriter(path) as writer:
        for photo, defects in photos.items():
            size = damage_inst.read_photo(photo).shape[1::-1]
            writer.add(photo, *size, [to_annotation(defect, *size) for defect in defects])
        writer.save(classes or in_order(d.cls for defects in photos.values() for d in defects))
    return path


def converted(labels, folder, **options):
    """The defects of the one photo, `images/a.png`, that `labels` are for."""
    if not (folder / "images").exists():
        save(folder / "images" / "a.png", grain())
    damage_inst.convert(labels, images=folder / "images", out=folder / "out.json", **options)
    [entry] = damage_inst.load_dataset(folder / "out.json").entries
    return entry.drawn()


def areas(defects):
    return sorted((defect.cls.name, defect.area) for defect in defects)


def rows(out):
    with (out / "defects.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def tiny(config, *options):
    """Options that shrink any built-in config to test size, with no download."""
    shared = ["INPUT.SIZE", 64, "SOLVER.IMS_PER_BATCH", 2, "SOLVER.MAX_ITER", 2, "SOLVER.WARMUP_ITERS", 1]
    shared += [
        "INPUT.COLOUR",
        0,
        "INPUT.ZOOM",
        [1.0, 1.0],
        "INPUT.DRAWN_DISTRACTORS",
        0,
        "TEST.EVAL_PERIOD",
        0,
    ]
    shared += ["MODEL.DEVICE", "cpu", "DATALOADER.NUM_WORKERS", 0, "SOLVER.ENCODER_LR_FACTOR", 1]
    encoder = ["MODEL.ENCODER.NAME", "test_resnet.r160_in1k", "MODEL.ENCODER.PRETRAINED", False]
    if config in {"unet", "deeplabv3plus"}:
        return [*shared, "MODEL.DENSE.WIDTH", 1 / 16, "INFERENCE.SIZE", 64, *options]
    if config.startswith(("accurate", "shipped", "mrcnn_56_context")):
        encoder += ["MODEL.CONTEXT", {"NAME": "test_vit.r160_in1k", "BLOCKS": [0, 1], "PRETRAINED": False}]
    if not config.startswith("mrcnn"):
        return [*shared, *encoder, *options]
    heads = [
        "MODEL.FPN.OUT_CHANNELS",
        24,
        "MODEL.ROI_BOX_HEAD.FC_DIM",
        64,
        "MODEL.ROI_MASK_HEAD.CONV_DIM",
        12,
    ]
    heads += [
        "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE",
        32,
        "MODEL.RPN.POST_NMS_TOPK_TRAIN",
        64,
        "INPUT.MAX_PADDING",
        0,
    ]
    heads += ["MODEL.RPN.POST_NMS_TOPK_TEST", 64, "INFERENCE.SIZE", 64, "INPUT.PIECE_SIZE", 40]
    return [*shared, *encoder, *heads, *options]
