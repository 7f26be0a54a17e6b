"""mrcnn_56.yaml against stock Detectron2: `training.py [KEY VALUE]...`. It takes a GPU where there is one.

Both sides get the same layers, weights, photos, workers and threads, and mixed precision.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog, DatasetMapper, build_detection_train_loader
from detectron2.data import transforms as stock_transforms
from detectron2.engine import DefaultTrainer
from detectron2.modeling import ROI_MASK_HEAD_REGISTRY, BaseMaskRCNNHead
from detectron2.utils.events import EventStorage

from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.datasets.formats.coco import CocoWriter, to_annotation
from damage_inst.evaluation.tables import Table
from damage_inst.io.parallel import usable_cores
from damage_inst.io.photos import write_image
from damage_inst.synthetic import make_scene
from damage_inst.training import load_config, register_dataset
from damage_inst.training.checkpoints import build_model
from damage_inst.training.data.samples import Sample, Samples, build_loader
from damage_inst.training.modeling import FineMaskHead
from damage_inst.training.run import plan
from damage_inst.training.solver import Solver, has_fast_bfloat16

ON_GPU = torch.cuda.is_available()
LOADER_BATCHES, STEPS, WARM_UP = (200, 100, 20) if ON_GPU else (16, 3, 1)
CLASSES = (CRACK, SPALLING, REBAR)
Batches = Iterable[list[Sample]]
Step = Callable[[list[Sample]], object]


@ROI_MASK_HEAD_REGISTRY.register()
class StockLossMaskHead(FineMaskHead):
    forward = BaseMaskRCNNHead.forward


class StockTrainer(DefaultTrainer):
    @classmethod
    def build_train_loader(cls, cfg: CfgNode) -> Batches:
        # Given the records, it skips the class histogram, which crashes on today's NumPy.
        flips = [stock_transforms.RandomFlip(horizontal=h, vertical=not h) for h in (True, False)]
        resize = stock_transforms.ResizeShortestEdge([cfg.INPUT.SIZE] * 2, cfg.INPUT.SIZE)
        mapper = DatasetMapper(cfg, is_train=True, augmentations=[resize, *flips])
        return build_detection_train_loader(cfg, mapper=mapper, dataset=DatasetCatalog.get("scenes"))

    def build_hooks(self) -> list[Any]:
        return []


def write_photos(folder: Path) -> Path:
    """Square photos of up to 2000 pixels, so that both sides train on tensors of one size."""
    with CocoWriter(folder / "scenes.json") as writer:
        for seed, side in enumerate(range(1400, 2001, 200)):
            scenes = [make_scene(4 * seed + n, side // 2, side // 2, CLASSES) for n in range(4)]
            pixels = np.vstack(
                [np.hstack([each.pixels for each in pair]) for pair in (scenes[:2], scenes[2:])]
            )
            defects = [
                d.moved(n % 2 * side // 2, n // 2 * side // 2)
                for n, s in enumerate(scenes)
                for d in s.defects
            ]
            write_image(photo := folder / f"{seed}.jpg", pixels)
            writer.add(photo, side, side, (to_annotation(defect, side, side) for defect in defects))
        writer.save(CLASSES)
    return folder / "scenes.json"


def our_side(cfg: CfgNode) -> tuple[Callable[[], Batches], Step, Solver]:
    job, numbers = plan(cfg), count()
    solver = Solver(cfg, build_model(cfg, job.spec))
    for name, buffer in solver.model.named_buffers():
        if name.endswith("conv3.norm.weight"):
            buffer.fill_(0.1)  # random weights under frozen norms would overflow
    samples = Samples(cfg, job.spec, job.train_sets)
    return lambda: build_loader(cfg, samples, 0), lambda batch: solver.step(next(numbers), batch), solver


def stock_side(cfg: CfgNode, ours: Solver) -> tuple[Callable[[], Batches], Step]:
    cfg = cfg.clone()
    cfg.MODEL.META_ARCHITECTURE, cfg.MODEL.PROPOSAL_GENERATOR.NAME = "GeneralizedRCNN", "RPN"
    cfg.MODEL.ROI_HEADS.NAME, cfg.MODEL.ROI_HEADS.NUM_CLASSES = "StandardROIHeads", len(CLASSES)
    cfg.MODEL.ROI_MASK_HEAD.NAME, cfg.SOLVER.AMP.ENABLED = "StockLossMaskHead", ON_GPU
    trainer = StockTrainer(cfg)._trainer
    trainer.model.load_state_dict(ours.model.state_dict())
    on_cpu_too = not ON_GPU and has_fast_bfloat16(torch.device("cpu"))  # `AMPTrainer` insists on CUDA

    def step(batch: list[Sample]) -> None:
        trainer._data_loader_iter = iter([batch])
        with torch.autocast("cpu", torch.bfloat16, enabled=on_cpu_too):
            trainer.run_step()

    return lambda: StockTrainer.build_train_loader(cfg), step


def batches_a_second(batches: Iterator[list[Sample]], step: Step, number: int) -> float:
    clock = []
    for part in (WARM_UP, number):
        for batch in islice(batches, part):
            step(batch)
        if ON_GPU:
            torch.cuda.synchronize()
        clock.append(time.perf_counter())
    return number / (clock[1] - clock[0])


def rates(loader: Callable[[], Batches], step: Step) -> list[float]:
    return [
        batches_a_second(iter(loader()), len, LOADER_BATCHES),
        batches_a_second(cycle(list(islice(loader(), 4))), step, STEPS),
        batches_a_second(iter(loader()), step, STEPS),
    ]


def main(options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, EventStorage():
        register_dataset("scenes", write_photos(Path(folder)), piece_size=200)  # about 128 once resized
        settings: list[object] = ["DATASETS.TRAIN", ["scenes"], "DATASETS.TEST", [], "OUTPUT_DIR", folder]
        settings += [
            "DATALOADER.NUM_WORKERS",
            min(usable_cores(), 8) if ON_GPU else 0,
            "SOLVER.AMP.ENABLED",
            True,
        ]
        cfg = load_config(
            "mrcnn_56", [*settings, "SOLVER.BASE_LR", 1e-6, "MODEL.PIXEL_STD", [58.0] * 3, *options]
        )
        loader, step, solver = our_side(cfg)
        stock, ours = rates(*stock_side(cfg, solver)), rates(loader, step)
    pieces = np.mean([len(record["annotations"]) for record in DatasetCatalog.get("scenes")])
    batch = cfg.SOLVER.IMS_PER_BATCH
    rows = [
        [name, f"{batch * theirs:.2f}", f"{batch * own:.2f}", f"{own / theirs:.2f}×"]
        for name, theirs, own in zip(("Loader alone", "Step alone", "End to end"), stock, ours, strict=True)
    ]
    device = torch.cuda.get_device_name() if ON_GPU else "the CPU"
    title = f"Photos a second on {device}, at {pieces:.0f} instances a photo"
    print(Table(title, ["", "Stock", "damage-inst", "Ratio"], rows).markdown())


if __name__ == "__main__":
    main(sys.argv[1:])
