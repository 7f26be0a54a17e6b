"""Our models and a peer on the same photos for the same training time: `models.py [SECONDS]`.

Needs the sets of datasets/prepare.py, and the `peers` extra. It runs on one core; run it again to resume.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import segmentation_models_pytorch as smp
import torch
from detectron2.config import configurable
from detectron2.modeling import META_ARCH_REGISTRY
from detectron2.utils.events import EventStorage
from timing import best_seconds
from torch import Tensor

import damage_inst
from damage_inst.evaluation.tables import Table, fraction
from damage_inst.synthetic import make_scene
from damage_inst.training import load_config
from damage_inst.training.data.samples import Samples, build_loader
from damage_inst.training.modeling import DenseSegmenter
from damage_inst.training.run import plan
from damage_inst.training.trainer import start

TRAIN, TEST = "datasets/public/phinet_train.json", "datasets/public/phinet_test.json"
OUT = Path("runs/models")
SHARED = ["INPUT.SIZE", 224, "DATASETS.TRAIN", [TRAIN], "DATASETS.TEST", [], "SOLVER.AMP.ENABLED", True]
WHOLE = ["INFERENCE.SIZE", 224]
CROPS = ["INPUT.ZOOM", [0.85, 1.3], "INPUT.DRAWN_DISTRACTORS", 0.0]
NARROW = [*WHOLE, "MODEL.DENSE.WIDTH", 0.25, "SOLVER.CHECKPOINT_PERIOD", 0]
PLAIN = [*NARROW, "MODEL.DENSE.DROPOUT", 0.0, "MODEL.DENSE.L1", 0.0]  # these slow a short run
PEER = ["MODEL.META_ARCHITECTURE", "PeerUNet", "SOLVER.BASE_LR", 0.001, "SOLVER.IMS_PER_BATCH", 4]
MODELS: dict[str, tuple[str, list[Any]]] = {
    "mrcnn_56": ("mrcnn_56_cpu", WHOLE),
    "unet": ("unet", NARROW),
    "unet_plain": ("unet", PLAIN),
    "deeplabv3plus": ("deeplabv3plus", NARROW),
    "deeplabv3plus_plain": ("deeplabv3plus", PLAIN),
    "peer": ("fast", [*CROPS, *PEER]),
    "fast": ("fast", CROPS),
}


@META_ARCH_REGISTRY.register()
class PeerUNet(DenseSegmenter):
    """The peer's network, with the loss, augmentation and weight averaging of `fast`."""

    @configurable
    def __init__(self, **shared: Any) -> None:
        super().__init__(**shared)
        self.network = smp.Unet("tu-resnet18.a1_in1k", encoder_weights=True, classes=self.num_outputs)
        self.network.segmentation_head[0].bias.data.fill_(-3)

    def logits(self, images: Tensor) -> Tensor:
        return self.network(images)


def steps_within(seconds: float, config: str, options: list[Any]) -> int:
    job = plan(load_config(config, [*options, "SOLVER.MAX_ITER", 20, "OUTPUT_DIR", OUT / "none"]))
    solver, _, _ = start(job)
    clock = []
    with EventStorage():
        for step, batch in enumerate(build_loader(job.cfg, Samples(job.cfg, job.spec, job.train_sets), 0)):
            solver.step(step, batch)
            clock.append(time.process_time())
    return round(seconds * len(clock[5:]) / (clock[-1] - clock[4]))


def trained(name: str, seconds: float) -> dict[str, Any]:
    """The model's steps and test scores. Its ONNX file is left beside them."""
    config, own = MODELS[name]
    if not (result := OUT / f"{name}.json").is_file():
        steps = steps_within(seconds, config, [*SHARED, *own])
        options = [*SHARED, *own, "SOLVER.MAX_ITER", steps]
        run = damage_inst.train(config, out=OUT / name, options=options, resume=True)
        model = damage_inst.export(run, out=OUT / f"{name}.onnx").path
        scores = damage_inst.evaluate(TEST, model=damage_inst.load_model(model, threads=1))["classes"]
        result.write_text(json.dumps({"steps": steps, **{cls: each["iou"] for cls, each in scores.items()}}))
    return dict(json.loads(result.read_text()))


def milliseconds_a_megapixel(name: str) -> float:
    """Of the network alone, as 32-bit ONNX. Mask R-CNN's file takes one size."""
    predictor = damage_inst.load_model(OUT / f"{name}.onnx", threads=1).predictor
    side = predictor.spec.size if predictor.spec.family == "instance" else 768
    pixels = make_scene(0, side, side).pixels
    return best_seconds(lambda: predictor(pixels), repeats=7) * 1e9 / side**2


def main(seconds: float = 300) -> None:
    torch.set_num_threads(1)
    results = {name: trained(name, seconds) for name in MODELS}
    rows = [
        [
            name,
            str(r["steps"]),
            fraction(r["crack"], 3),
            fraction(r["spalling"], 3),
            f"{milliseconds_a_megapixel(name):.0f}",
        ]
        for name, r in results.items()
    ]
    header = ["Model", "Steps", "Crack IoU", "Spalling IoU", "ms a megapixel"]
    print(Table(f"On phinet/test after {seconds:g} s of training", header, rows).markdown())


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
