"""One contract for every model, and the parts that the papers specify."""

import copy
import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from detectron2.modeling import build_model as build_stock_model
from detectron2.structures import BitMasks
from detectron2.utils.events import EventStorage
from helpers import block, frame, masks, tiny
from hypothesis import given
from hypothesis import strategies as st

import damage_inst
from damage_inst import InputError
from damage_inst.core.classes import CRACK, EFFLORESCENCE, REBAR, SPALLING, VOID
from damage_inst.core.defect import Box, from_mask
from damage_inst.datasets.dataset import Dataset
from damage_inst.detection.onnx import OnnxPredictor
from damage_inst.detection.spec import ClassRule
from damage_inst.io.files import bundled
from damage_inst.synthetic import make_scene
from damage_inst.training import load_config, losses, start_weights
from damage_inst.training.checkpoints import Checkpoint, build_model
from damage_inst.training.config import model_spec
from damage_inst.training.data.masks import CroppedMasks
from damage_inst.training.data.samples import Samples
from damage_inst.training.modeling.depthwise import speed_up_depthwise
from damage_inst.training.predictor import TorchPredictor

CONFIGS = sorted(path.stem for path in bundled("configs").glob("*.yaml") if not path.stem.startswith("base_"))
CLASSES = [CRACK, EFFLORESCENCE, SPALLING, REBAR]


def built(config, *options, classes=CLASSES):
    torch.manual_seed(0)
    cfg = load_config(
        config, tiny(config, "DATASETS.WEIGHTS", [], "MODEL.ROI_HEADS.SCORE_THRESH_TEST", 0, *options)
    )
    spec = model_spec(cfg, classes)
    return cfg, spec, build_model(cfg, spec)


def batch_of(cfg, spec, dataset):
    samples = Samples(cfg, spec, [dataset])
    return [samples[i] for i in range(4)]


def backward(model, batch):
    with EventStorage():
        result = model(batch)
    sum(result.values()).backward()
    return result


@pytest.mark.parametrize("config", CONFIGS)
def test_contract(config, scenes, tmp_path):
    cfg, spec, model = built(config)
    assert all(
        loss.isfinite()
        for loss in backward(model, batch_of(cfg, spec, damage_inst.load_dataset(scenes))).values()
    )
    assert all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters())

    Checkpoint(spec, cfg, model.state_dict()).save(tmp_path / "model.pth")
    loaded = damage_inst.load_model(tmp_path / "model.pth")
    assert loaded.spec == spec
    pixels = make_scene(0, 64, 64).pixels
    for before, after in zip(
        TorchPredictor(model.eval(), spec)(pixels), loaded.predictor(pixels), strict=True
    ):
        assert np.array_equal(before, after)

    odd = make_scene(0, 75, 53).pixels
    loaded.spec = replace(spec, rules={cls.name: ClassRule(threshold=0.001) for cls in CLASSES})
    boxes = [defect.box for defect in loaded(odd)]
    assert boxes and all(box.within(Box.of(odd)) == box for box in boxes)
    with torch.no_grad():
        [output] = model([{"image": torch.from_numpy(odd).permute(2, 0, 1)}])
    assert (output["sem_seg"] if spec.family == "dense" else output["instances"].pred_masks).shape[1:] == (
        53,
        75,
    )


@pytest.mark.parametrize(
    "config", ["fast", "accurate", "unet", "deeplabv3plus", "mrcnn_56", "mrcnn_56_cascade"]
)
def test_an_unlabelled_class_gets_no_gradient(config, scenes):
    cfg, spec, model = built(config, "MODEL.DENSE.L1", 0)
    entries = copy.deepcopy(damage_inst.load_dataset(scenes).entries)
    for entry in entries:
        entry.annotations = [each for each in entry.annotations if each.cls == SPALLING]
    backward(model, batch_of(cfg, spec, Dataset([SPALLING], entries)))
    names, checked = [cls.name for cls in CLASSES], 0
    for key, parameter in model.named_parameters():
        if (rows := model.class_rows(key, names)) and "bbox_pred" not in key:
            moved = {
                name for name, part in zip(rows, parameter.grad.chunk(len(rows)), strict=True) if part.any()
            }
            assert moved - {""} == {"spalling"}
            checked += 1
    assert checked >= 2


@pytest.mark.parametrize("config", ["fast", "unet", "mrcnn_56"])
def test_photos_without_damage_train_as_negatives(config, scenes):
    cfg, spec, model = built(config)
    dataset = damage_inst.load_dataset(scenes)
    for entry in dataset.entries:
        entry.annotations = []
    assert 0 < sum(backward(model, batch_of(cfg, spec, dataset)).values()) < 100


@pytest.mark.parametrize(
    "config", ["fast", "accurate", "unet", "deeplabv3plus", "mrcnn_56_context", "mrcnn_56_cascade"]
)
def test_onnx_gives_pytorchs_outputs(config, tmp_path):
    cfg, spec, model = built(config, "TEST.DETECTIONS_PER_IMAGE", 5)
    with torch.no_grad():  # untrained heads give ties, which the two runtimes may order differently
        for name, parameter in model.named_parameters():
            parameter *= (
                30 if any(part in name for part in ("cls_score", "objectness", "mask_head.predictor")) else 1
            )
    Checkpoint(spec, cfg, model.state_dict()).save(tmp_path / "model.pth")
    damage_inst.export(tmp_path / "model.pth", out=tmp_path / "model.onnx")
    exported = OnnxPredictor(tmp_path / "model.onnx")
    assert exported.spec == spec
    pixels = make_scene(5, *((160, 96) if spec.family == "dense" else (64, 64))).pixels
    for ours, theirs in zip(TorchPredictor(model.eval(), spec)(pixels), exported(pixels), strict=True):
        assert ours.size and theirs == pytest.approx(ours, abs=2e-3)


@pytest.mark.parametrize("config", ["unet", "deeplabv3plus"])
def test_hadinatas_networks_take_a_timm_encoder(config):
    _, _, model = built(config, "MODEL.ENCODER.NAME", "resnet18.a1_in1k", "MODEL.ENCODER.PRETRAINED", False)
    assert model.logits(torch.zeros(2, 3, 64, 96)).shape == (2, 5, 64, 96)


def test_l1_takes_kernels_only():
    layers = torch.nn.Sequential(
        torch.nn.Conv2d(1, 2, 3), torch.nn.BatchNorm2d(2), torch.nn.ConvTranspose2d(2, 1, 2)
    )
    for parameter in layers.parameters():
        torch.nn.init.constant_(parameter, -0.5)
    assert losses.kernel_l1(layers).item() == (18 + 8) * 0.5


def test_spatial_dropout_drops_whole_maps_in_training_only():
    _, _, model = built("unet", "MODEL.DENSE.WIDTH", 0.25)
    images = torch.randn(16, 3, 32, 32)
    assert (model.encoder[0](images).flatten(2) == 0).all(dim=2).float().mean() == pytest.approx(
        0.2, abs=0.08
    )
    assert torch.equal(model.eval().logits(images), model.logits(images))


@pytest.mark.parametrize(("config", "side"), [("mrcnn_28", 28), ("mrcnn_56", 56), ("mrcnn_112", 112)])
def test_mask_sizes(config, side):
    _, spec, model = built(config)
    assert TorchPredictor(model.eval(), spec)(make_scene(0, 64, 64).pixels)[3].shape[1:] == (side, side)


def test_the_papers_recipe():
    cfg = load_config("mrcnn_56.yaml")
    solver = cfg.SOLVER
    assert (solver.BASE_LR, solver.MOMENTUM, solver.WEIGHT_DECAY, solver.IMS_PER_BATCH) == (
        0.001,
        0.9,
        0.0001,
        4,
    )
    assert (solver.MAX_ITER, solver.WARMUP_ITERS, solver.CLIP_GRADIENTS.ENABLED) == (9550, 0, True)
    assert (cfg.MODEL.RESNETS.DEPTH, cfg.INPUT.SIZE, cfg.MODEL.RESNETS.NORM) == (101, 1024, "FrozenBN")
    scratch = load_config("mrcnn_56.yaml", ["MODEL.WEIGHTS", ""]).MODEL
    assert (scratch.RESNETS.NORM, scratch.BACKBONE.FREEZE_AT) == ("GN", 0)


SLIM_RESNET = ["MODEL.ENCODER.NAME", "", "MODEL.RESNETS.DEPTH", 50, "MODEL.RESNETS.STEM_OUT_CHANNELS", 8]
SLIM_RESNET += ["MODEL.RESNETS.RES2_OUT_CHANNELS", 16, "MODEL.RESNETS.WIDTH_PER_GROUP", 4]


def stock_model(cfg, classes, mask_head="MaskRCNNConvUpsampleHead"):
    cfg = cfg.clone()
    cfg.MODEL.META_ARCHITECTURE, cfg.MODEL.PROPOSAL_GENERATOR.NAME = "GeneralizedRCNN", "RPN"
    cfg.MODEL.ROI_HEADS.NAME, cfg.MODEL.ROI_HEADS.NUM_CLASSES = "StandardROIHeads", classes
    cfg.MODEL.ROI_MASK_HEAD.NAME = mask_head
    return build_stock_model(cfg)


def test_zoo_weights_load_and_the_mask_branch_starts_fresh(tmp_path):
    cfg, spec, model = built("mrcnn_56", *SLIM_RESNET)
    cfg.MODEL.ROI_MASK_HEAD.CLS_AGNOSTIC_MASK = True  # so that even its last layer would fit
    zoo = {
        key: np.full(value.shape, 0.25, np.float32)
        for key, value in stock_model(cfg, 80).state_dict().items()
    }
    (tmp_path / "zoo.pkl").write_bytes(
        pickle.dumps({"model": zoo, "__author__": "Detectron2 Model Zoo"}, protocol=2)
    )
    fresh = start_weights.load_start_weights(model, spec, tmp_path / "zoo.pkl")
    for key, value in model.state_dict().items():
        is_new = "mask_head" in key or "box_predictor" in key
        assert bool((value == 0.25).all()) != is_new, key
        assert (key.rpartition(".")[0] in fresh) == is_new


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_loading_runs_no_code(tmp_path):
    _, spec, model = built("fast")
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"model": Trap(tmp_path / "ran")}))
    torch.save({"model": Trap(tmp_path / "ran")}, tmp_path / "a.pth")
    (tmp_path / "a.yaml").write_text(f"SEED: !!python/object/apply:os.mkdir ['{tmp_path}/ran']")
    for attempt in (
        lambda: start_weights.load_start_weights(model, spec, tmp_path / "a.pkl"),
        lambda: damage_inst.load_model(tmp_path / "a.pth"),
        lambda: load_config(tmp_path / "a.yaml"),
    ):
        with pytest.raises(InputError):
            attempt()
    assert not (tmp_path / "ran").exists()


def test_an_unreachable_zoo_names_the_alternatives(monkeypatch):
    def unreachable(_):
        raise OSError("no route")

    monkeypatch.setattr(start_weights.PathManager, "get_local_path", unreachable)
    with pytest.raises(InputError, match=r"MODEL\.ENCODER\.NAME"):
        start_weights.locate(load_config("mrcnn_56").MODEL.WEIGHTS)


@pytest.mark.parametrize("config", ["fast", "unet", "mrcnn_56"])
def test_fine_tuning_keeps_a_classs_rows_by_name(config, tmp_path):
    cfg, spec, source = built(config, classes=[CRACK, SPALLING])
    with torch.no_grad():
        for parameter in source.parameters():
            parameter += torch.randn_like(parameter)
    Checkpoint(spec, cfg, source.state_dict()).save(tmp_path / "model.pth")
    _, new_spec, model = built(config, classes=[SPALLING, VOID])
    assert start_weights.load_start_weights(model, new_spec, tmp_path / "model.pth") == [
        "the outputs for void"
    ]
    key = next(key for key in model.state_dict() if model.class_rows(key, ["a"]))
    old_rows, new_rows = (
        model.class_rows(key, names) for names in (["crack", "spalling"], ["spalling", "void"])
    )
    old = dict(zip(old_rows, source.state_dict()[key].chunk(len(old_rows)), strict=True))
    new = dict(zip(new_rows, model.state_dict()[key].chunk(len(new_rows)), strict=True))
    assert torch.equal(new["spalling"], old["spalling"]) and not torch.equal(new["void"], old["spalling"])


@given(masks, st.tuples(*[st.floats(0, 9)] * 4), st.sampled_from([0, 2]))
def test_cropped_masks_give_bitmasks_targets(mask, insets, offset):
    defect = from_mask(CRACK, mask, offset, offset)
    boxes = torch.tensor([[insets[0], insets[1], 20 - insets[2], 20 - insets[3]]])
    stock = BitMasks(frame([defect], 20, 20)[None]).crop_and_resize(boxes, 28)
    ours = CroppedMasks.of([block(0, 0, 300, 3), block(1, 1, 3, 3), defect], Box(0, 0, 20, 20))[
        torch.tensor([2])
    ].crop_and_resize(boxes, 28)
    assert not stock.any() or (ours != stock).float().mean() < 0.02  # ties at one half may round either way


def test_a_hairline_in_a_large_box_still_has_a_target():
    line = from_mask(CRACK, np.eye(1000, dtype=bool))
    assert (
        CroppedMasks.of([line], line.box)
        .crop_and_resize(torch.tensor([[0.0, 0, 1000, 1000]]), 56)[0]
        .diag()
        .all()
    )


def test_losses_and_gradients_match_stock_detectron2(scenes):
    # Samples as large as the pools, so that both paths draw everything and chance plays no part.
    everything = ["MODEL.RPN.BATCH_SIZE_PER_IMAGE", 2048, "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE", 512]
    cfg, spec, ours = built("mrcnn_28", *SLIM_RESNET, *everything, "MODEL.PIXEL_STD", [500.0] * 3)
    for name, buffer in ours.backbone.named_buffers():
        buffer.uniform_(0.5, 1) if name.endswith(("weight", "var")) else buffer.normal_(0, 0.1)
    stock = stock_model(cfg, len(CLASSES))
    pairs = list(zip(ours.state_dict().values(), stock.state_dict().values(), strict=True))
    for source, target in pairs:
        target.copy_(source)

    batch = batch_of(cfg, spec, damage_inst.load_dataset(scenes))
    stock_batch = copy.deepcopy(batch)
    for sample in stock_batch:
        instances = sample["instances"]
        whole = torch.tensor([[0.0, 0, 64, 64]]).repeat(len(instances), 1)
        instances.gt_masks = BitMasks(instances.gt_masks.crop_and_resize(whole, 64))
    expected, actual = backward(stock, stock_batch), backward(ours, batch)
    assert {k: v.item() for k, v in actual.items()} == pytest.approx(
        {k: v.item() for k, v in expected.items()}, rel=1e-3
    )
    for a, b in zip(ours.parameters(), stock.parameters(), strict=True):
        if b.grad is not None:
            assert (a.grad - b.grad).norm() <= 0.01 * b.grad.norm() + 1e-7


@pytest.mark.parametrize(("size", "stride", "side"), [(7, 1, 12), (5, 2, 12), (5, 2, 9), (7, 1, 2)])
def test_the_quick_depthwise_gradient_is_pytorchs(size, stride, side):
    plain = torch.nn.Conv2d(6, 6, size, stride, size // 2, groups=6)
    quick = speed_up_depthwise(copy.deepcopy(plain))
    assert type(quick) is not type(plain)
    x = torch.randn(3, 6, side, side + 1, requires_grad=True)
    gradients = (
        torch.autograd.grad(layer(x).square().sum(), [x, *layer.parameters()]) for layer in (plain, quick)
    )
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("config", ["mrcnn_56", "mrcnn_56_cascade"])
def test_mixed_precision_does_not_round_the_regions(config, scenes):
    cfg, spec, model = built(config)
    seen = set()
    for pooler in (model.roi_heads.box_pooler, model.roi_heads.mask_pooler):
        pooler.register_forward_pre_hook(lambda _, inputs: seen.update(level.dtype for level in inputs[0]))
    with torch.autocast("cpu", torch.bfloat16):
        backward(model, batch_of(cfg, spec, damage_inst.load_dataset(scenes)))
    assert seen == {torch.float32}


def test_a_checkpoint_from_another_detectron2_and_device_opens(tmp_path):
    cfg, spec, model = built("fast")
    cfg.SOLVER.KEY_OF_A_LATER_DETECTRON2, cfg.MODEL.DEVICE = 0.0, "cuda:7"
    Checkpoint(spec, cfg, model.state_dict()).save(tmp_path / "model.pth")
    opened = Checkpoint.load(tmp_path / "model.pth", ["INFERENCE.RULES.crack.min_score", 0.6])
    assert opened.cfg.MODEL.DEVICE != "cuda:7" and opened.spec.rule(CRACK).min_score == 0.6
