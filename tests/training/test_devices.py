"""No tensor is left on the CPU when the model is on a GPU."""

import pytest
import torch
from detectron2.utils.events import EventStorage
from helpers import tiny
from training.pretend_gpu import DeviceMixUp, is_on_gpu, pretend_gpu, to_gpu

import damage_inst
from damage_inst.synthetic import make_scene
from damage_inst.training import load_config, losses
from damage_inst.training.checkpoints import build_model
from damage_inst.training.config import model_spec
from damage_inst.training.data.masks import CroppedMasks
from damage_inst.training.data.samples import Samples
from damage_inst.training.predictor import TorchPredictor
from damage_inst.training.solver import Solver


def train_and_predict(config, scenes):
    dataset = damage_inst.load_dataset(scenes)
    cfg = load_config(
        config, tiny(config, "MODEL.ROI_HEADS.SCORE_THRESH_TEST", 0, "SOLVER.AMP.ENABLED", False)
    )
    spec = model_spec(cfg, dataset.classes)
    samples, model = Samples(cfg, spec, [dataset]), to_gpu(build_model(cfg, spec))
    batch = [samples[number] for number in range(4)]
    with pretend_gpu(), EventStorage():
        result = Solver(cfg, model).step(0, batch)
        predictor = TorchPredictor(model.eval(), spec)
        outputs = predictor(make_scene(0, 64, 64).pixels)
        if spec.context:
            predictor.propose(make_scene(0, 64, 64).pixels)
    return result, outputs


@pytest.mark.parametrize(
    "config",
    ["fast", "accurate", "unet", "deeplabv3plus", "mrcnn_56", "mrcnn_56_context", "mrcnn_56_cascade"],
)
def test_a_step_and_a_prediction_keep_to_one_device(config, scenes):
    result, outputs = train_and_predict(config, scenes)
    assert all(map(is_on_gpu, result.values())) and outputs[0].size


def test_labels_left_on_the_cpu_are_caught(scenes, monkeypatch):
    right = losses.Truth.of
    monkeypatch.setattr(losses.Truth, "of", lambda samples, _: right(samples, torch.device("cpu")))
    with pytest.raises(DeviceMixUp):
        train_and_predict("unet", scenes)


def test_masks_left_on_the_cpu_are_caught(scenes, monkeypatch):
    monkeypatch.setattr(CroppedMasks, "to", lambda self, _: self)
    with pytest.raises(DeviceMixUp):
        train_and_predict("mrcnn_56", scenes)
