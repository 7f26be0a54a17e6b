"""Our keys in Detectron2's config, and loading a config without running code from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import timm
import torch
import yaml
from detectron2.config import CfgNode, get_cfg
from pydantic import TypeAdapter

from damage_inst.core.classes import BUILT_IN, DamageClass, class_named, refuse_misspelt
from damage_inst.core.errors import InputError, reading
from damage_inst.detection.spec import ClassRule, ModelSpec
from damage_inst.detection.tiling import STRIDE
from damage_inst.io.files import find_bundled, read_yaml


def add_damage_config(cfg: CfgNode) -> None:
    # A timm model that takes the place of the architecture's own backbone, and of zoo weights.
    cfg.MODEL.ENCODER = CfgNode({"NAME": "", "PRETRAINED": True})
    # A frozen timm vision transformer, and the blocks whose features the context models take from it.
    cfg.MODEL.CONTEXT = CfgNode({"NAME": "", "BLOCKS": [5, 8, 11], "PRETRAINED": True})
    # Kim & Cho 2.6: each deconvolution doubles the 14×14 mask, so two give 56×56.
    cfg.MODEL.ROI_MASK_HEAD.NUM_DECONV = 2

    cfg.MODEL.DENSE = CfgNode()
    cfg.MODEL.DENSE.LOSS = (
        "bce_dice"  # or Hadinata's "generalized_dice" or "pooled_dice" (2.6), or "cross_entropy" (3.2)
    )
    cfg.MODEL.DENSE.BACKGROUND_WEIGHT = 0.1  # Hadinata 2.6
    cfg.MODEL.DENSE.DROPOUT = 0.0  # Hadinata 2.3.1: spatial, after every convolution
    cfg.MODEL.DENSE.L1 = 0.0  # Hadinata 2.3.2: on kernels only
    cfg.MODEL.DENSE.WIDTH = 1.0  # scales the channels of U-Net and DeepLabV3+
    cfg.MODEL.DENSE.DECODER_CHANNELS = [24, 48, 64, 128]  # of FastSegmenter, at strides 4 to 32

    cfg.INPUT.SIZE = 1024  # the side of a training sample
    cfg.INPUT.CROPS = False  # crops of the views that tiling uses, in place of whole photos fitted to SIZE
    cfg.INPUT.NEAR_DAMAGE = 0.6  # the share of crops that are placed on a defect
    cfg.INPUT.FLIPS = True  # Kim & Cho 3: left-right and up-down
    cfg.INPUT.TURNS = True  # by 90°, in both papers
    cfg.INPUT.MAX_PADDING = 0  # Kim & Cho 3: up to this many black pixels on each side
    cfg.INPUT.ZOOM = [1.0, 1.0]
    cfg.INPUT.COLOUR = 0.0  # the strength of changes in light, colour, focus and noise
    cfg.INPUT.ODD_LIGHT = 0.0  # the share of samples in coloured light, in grey, or far too dark or bright
    cfg.INPUT.COPIED_CRACKS = 0.0  # the share of crack-free crops that get the shading of a real crack
    cfg.INPUT.COPIED_SPALLS = 0.0  # the share of damage-free crops that get a real spall, with its bars
    cfg.INPUT.DRAWN_CRACKS = 0.0  # the share of crops that get a generated crack
    cfg.INPUT.DRAWN_WIDTHS = [0.9, 5.0]  # of those cracks, in pixels
    cfg.INPUT.DRAWN_STRAIGHT = 0.0  # the share of them that keep one line
    cfg.INPUT.DRAWN_DISTRACTORS = 0.0  # the share that get joints, cables, stains and the like
    cfg.INPUT.PIECE_SIZE = 128  # Kim & Cho 3: the small boxes of slender classes; 0 keeps them whole
    cfg.INPUT.PIECE_OVERLAP = 0.25

    cfg.DATASETS.CLASSES = []  # by default, those that occur in the training sets
    cfg.DATASETS.WEIGHTS = []  # each training set's share of samples; by default, the root of its size
    cfg.DATALOADER.NUM_WORKERS = -1  # as many as the device can use
    cfg.SEED = 0

    cfg.SOLVER.OPTIMIZER = "SGD"  # or "Adam", "AdamW"
    cfg.SOLVER.ENCODER_LR_FACTOR = 1.0
    cfg.SOLVER.AVERAGING = 0.0  # keep a moving average of the weights, over this share of the steps

    cfg.TEST.CHOOSE_THRESHOLDS = False  # on the validation sets, at the end, for the best checkpoint

    # These travel with the model; `ModelSpec` describes them.
    cfg.INFERENCE = CfgNode({"SIZE": 1024, "TILED": False, "OVERVIEW": 512, "FLIPS": False, "GAP": 0})
    cfg.INFERENCE.SMALLEST = 0
    cfg.INFERENCE.REACH = 0
    cfg.INFERENCE.GLANCE = False
    cfg.INFERENCE.REFINE = False  # Kim & Cho 4.3
    cfg.INFERENCE.RULES = CfgNode(new_allowed=True)  # class name: the fields of `ClassRule`


def default_config() -> CfgNode:
    cfg = get_cfg()
    add_damage_config(cfg)
    cfg.MODEL.DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
    return cfg


def load_config(name: str | Path, options: Sequence[object] = ()) -> CfgNode:
    """A built-in config by name, or a YAML file, with `KEY VALUE` options applied."""
    cfg = default_config()
    _merge_file(cfg, find_bundled(name, "configs"), ())
    apply_options(cfg, options)
    if cfg.MODEL.ENCODER.NAME:
        _use_encoder(cfg)
    elif cfg.MODEL.CONTEXT.NAME:
        raise InputError("MODEL.CONTEXT.NAME needs a timm encoder. Add MODEL.ENCODER.NAME resnet50.a1_in1k.")
    elif not cfg.MODEL.WEIGHTS and cfg.MODEL.RESNETS.NORM == "FrozenBN":
        # Frozen layers would stay random. Group norm works at one photo a device.
        cfg.MODEL.RESNETS.NORM, cfg.MODEL.BACKBONE.FREEZE_AT = "GN", 0
    return cfg


def stored_config(text: str) -> CfgNode:
    """A checkpoint's config, on this machine's device."""
    cfg, stored = default_config(), yaml.safe_load(text)
    del stored["MODEL"]["DEVICE"]
    if "CONTEXT" not in stored["MODEL"] and stored["MODEL"]["DENSE"]["LOSS"] == "generalized_dice":
        stored["MODEL"]["DENSE"]["LOSS"] = "pooled_dice"  # format version 1 had only that reading
    cfg.set_new_allowed(True)  # Detectron2's main branch has keys that 0.6 lacks
    cfg.merge_from_other_cfg(CfgNode(stored))
    cfg.set_new_allowed(False)
    return cfg


def _merge(cfg: CfgNode, fields: dict[str, Any]) -> None:
    cfg.INFERENCE.RULES.set_new_allowed(True)  # for the classes in it by now, too
    cfg.merge_from_other_cfg(CfgNode(fields))


def _merge_file(cfg: CfgNode, path: Path, children: tuple[Path, ...]) -> None:
    fields = read_yaml(path)
    if not isinstance(fields, dict) or path.resolve() in children:
        raise InputError(f"{path}: is not a config, or is its own _BASE_.")
    if base := fields.pop("_BASE_", None):
        beside = path.parent / base
        is_other = beside.is_file() and beside.resolve() != path.resolve()
        _merge_file(cfg, beside if is_other else find_bundled(base, "configs"), (*children, path.resolve()))
    try:
        _merge(cfg, fields)
    except (AssertionError, KeyError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error


def apply_options(cfg: CfgNode, options: Sequence[object]) -> None:
    if len(options) % 2:
        raise InputError(f"Config options come as KEY VALUE pairs, and {options[-1]} has no partner.")
    for key, value in zip(options[::2], options[1::2], strict=True):
        *parents, leaf = str(key).split(".")
        section = cfg
        for parent in parents:
            section = section.get(parent, {}) if isinstance(section, dict) else {}
        try:
            nested = {leaf: _typed_like(section.get(leaf) if isinstance(section, dict) else None, value)}
            for parent in reversed(parents):
                nested = {parent: nested}
            _merge(cfg, nested)
        except (AssertionError, KeyError, ValueError) as error:
            raise InputError(f"{key} {value}: {error.args[0]}") from error


def _typed_like(current: object, value: object) -> Any:
    """Detectron2's Python literals, and also `1` for 1.0 and `[a, b]` or `a,b` for a list of names."""
    typed = CfgNode._decode_cfg_value(str(value) if isinstance(value, Path) else value)
    if isinstance(current, float) and type(typed) is int:
        return float(typed)
    if (
        isinstance(current, list | tuple)
        and isinstance(typed, str)
        and all(type(each) is str for each in current)
    ):
        return [name.strip(" '\"") for name in typed.strip("[] ").split(",")]
    return typed


def _use_encoder(cfg: CfgNode) -> None:
    name = cfg.MODEL.ENCODER.NAME
    try:
        known = timm.models.get_pretrained_cfg(name, allow_unregistered=False)
    except RuntimeError as error:
        raise InputError(
            f"MODEL.ENCODER.NAME {name}: timm has no such model. Try resnet50.a1_in1k."
        ) from error
    assert known is not None
    cfg.MODEL.BACKBONE.NAME = "build_timm_fpn_backbone"
    cfg.INPUT.FORMAT = "RGB"
    cfg.MODEL.PIXEL_MEAN = [255 * value for value in known.mean]
    cfg.MODEL.PIXEL_STD = [255 * value for value in known.std]
    if cfg.MODEL.WEIGHTS.startswith("detectron2://"):
        cfg.MODEL.WEIGHTS = ""


def is_instance_model(cfg: CfgNode) -> bool:
    return bool(cfg.MODEL.META_ARCHITECTURE.endswith("RCNN"))


def model_spec(cfg: CfgNode, classes: Sequence[DamageClass], trained_on: Sequence[str] = ()) -> ModelSpec:
    options = cfg.INFERENCE
    if any(size <= 0 or size % STRIDE for size in (options.SIZE, cfg.INPUT.SIZE)):
        raise InputError(f"INPUT.SIZE and INFERENCE.SIZE must be multiples of {STRIDE}.")
    with reading("INFERENCE.RULES"):
        # The base configs name the built-in classes, so a slip for one must be caught beside its right name.
        refuse_misspelt(set(options.RULES) - {cls.name for cls in BUILT_IN}, classes)
        given = TypeAdapter(dict[str, ClassRule]).validate_python(options.RULES)
        rules = {class_named(name, classes).name: rule for name, rule in given.items()}
    return ModelSpec(
        family="instance" if is_instance_model(cfg) else "dense",
        classes=tuple(classes),
        size=options.SIZE,
        tiled=options.TILED,
        overview=options.OVERVIEW,
        flips=options.FLIPS,
        glance=options.GLANCE,
        gap=options.GAP,
        reach=options.REACH,
        smallest=options.SMALLEST,
        context=cfg.MODEL.META_ARCHITECTURE == "ContextSegmenter",
        refine=options.REFINE,
        trained_on=tuple(trained_on),
        rules={cls.name: rules[cls.name] for cls in classes if cls.name in rules},
    )
