"""The stream of training samples. Sample n depends on the seed and on n alone, so a run resumes exactly."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.structures import Boxes, Instances
from detectron2.utils import comm
from numpy.random import Generator
from numpy.typing import NDArray
from torch.utils.data import DataLoader

from damage_inst.core.classes import CRACK, IGNORED, SPALLING
from damage_inst.core.defect import Box, Defect, paint
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.detection.spec import ModelSpec
from damage_inst.io.parallel import usable_cores
from damage_inst.io.photos import Pixels
from damage_inst.training.data.additions import (
    add_crack,
    add_distractors,
    copy_crack,
    copy_patch,
    is_like_a_wall,
)
from damage_inst.training.data.appearance import odd_light, vary_camera
from damage_inst.training.data.crops import RandomCrop
from damage_inst.training.data.ignoring import blank_ignored
from damage_inst.training.data.masks import CroppedMasks
from damage_inst.training.data.whole import WholePhoto

# "image" (3, size, size); "labelled" (classes); and "instances", or "masks" and "ignored" as in `Truth`.
Sample = dict[str, Any]
_LARGEST_COPY = 0.6  # of a crop; a larger spall would leave no new surroundings


@lru_cache(maxsize=4)
def _shuffled(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)


class Samples(torch.utils.data.Dataset[Sample]):
    def __init__(self, cfg: CfgNode, spec: ModelSpec, datasets: Sequence[Dataset]) -> None:
        self._spec, self._datasets, self._seed, self._options = spec, datasets, cfg.SEED, cfg.INPUT
        self._whole = WholePhoto.from_config(cfg, pieces=spec.family == "instance")
        self._crop = RandomCrop.from_config(cfg, spec) if cfg.INPUT.CROPS else None
        if self._crop and spec.family == "instance":
            raise InputError("INPUT.CROPS is for dense models. For Mask R-CNN, raise INPUT.ZOOM.")
        sizes = np.array([len(dataset.entries) for dataset in datasets])
        weights = np.array(cfg.DATASETS.WEIGHTS or np.sqrt(sizes), float)
        if weights.shape != sizes.shape or (weights <= 0).any():
            raise InputError(
                f"DATASETS.WEIGHTS needs a positive number for each of the {len(sizes)} training sets."
            )
        # An epoch holds every photo, and repeats the photos of a set as its weight asks.
        counts = np.rint(weights * (sizes / weights).max()).astype(int)
        self._epoch = [(d, n) for d, count in enumerate(counts) for n in range(count)]
        self._counts = counts
        entries = (entry for dataset in datasets for entry in dataset.entries)
        self._cracked = [entry for entry in entries if {a.cls for a in entry.annotations} == {CRACK}]
        complete = (
            each for each in datasets if SPALLING in spec.classes and {*spec.classes} <= {*each.classes}
        )
        entries = (entry for dataset in complete for entry in dataset.entries)
        # Only people's outlines, whose score is 1, are exact enough to cut along.
        self._spalled = [e for e in entries if any(a.cls == SPALLING and a.score == 1 for a in e.annotations)]

    def __getitem__(self, index: int) -> Sample:
        epoch, position = divmod(index, len(self._epoch))
        which, number = self._epoch[_shuffled(self._seed, epoch, len(self._epoch))[position]]
        dataset = self._datasets[which]
        entry = dataset.entries[(epoch * self._counts[which] + number) % len(dataset.entries)]
        rng = np.random.default_rng([self._seed, 1, index])
        labelled = np.array([cls in dataset.classes for cls in self._spec.classes])
        if self._spec.family == "instance":
            pixels, defects = blank_ignored(*self._whole(entry, rng))
            target = {"instances": self._instances(defects, Box.of(pixels))}
        else:
            pixels, masks = self._dense(entry, labelled, rng)
            target = {"masks": torch.from_numpy(masks[:-1]), "ignored": torch.from_numpy(masks[-1:])}
        if self._options.ODD_LIGHT and rng.random() < self._options.ODD_LIGHT:
            pixels = odd_light(pixels, rng)
        pixels = vary_camera(pixels, rng, self._options.COLOUR)
        if self._options.FORMAT == "BGR":
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        return {
            "image": torch.from_numpy(pixels).permute(2, 0, 1),
            "labelled": torch.from_numpy(labelled),
            **target,
        }

    def _instances(self, defects: Sequence[Defect], frame: Box) -> Instances:
        classes = self._spec.classes
        defects = [defect for defect in defects if defect.cls in classes]
        return Instances(
            frame.shape,
            gt_boxes=Boxes(torch.tensor([d.box for d in defects], dtype=torch.float32).reshape(-1, 4)),
            gt_classes=torch.tensor([classes.index(d.cls) for d in defects], dtype=torch.int64),
            gt_masks=CroppedMasks.of(defects, frame),
        )

    def _dense(
        self, entry: Entry, labelled: NDArray[np.bool_], rng: Generator
    ) -> tuple[Pixels, NDArray[np.bool_]]:
        """A sample's pixels, and a mask for each class and then for what is ignored."""
        classes = self._spec.classes
        if self._crop:
            pixels, masks = self._crop(entry, rng)
        else:
            pixels, defects = self._whole(entry, rng)
            masks = np.stack(
                [paint((d for d in defects if d.cls == cls), Box.of(pixels)) for cls in (*classes, IGNORED)]
            )
        can_copy = self._options.COPIED_SPALLS and self._spalled and labelled.all() and not masks.any()
        if self._crop and can_copy and rng.random() < self._options.COPIED_SPALLS:
            source, its_masks = self._crop(self._spalled[rng.integers(len(self._spalled))], rng)
            spall = its_masks[classes.index(SPALLING)]
            if 0 < spall.mean() < _LARGEST_COPY and is_like_a_wall(pixels):
                pixels, masks = copy_patch(pixels, source, spall, rng), its_masks & spall
        if rng.random() < self._options.DRAWN_DISTRACTORS:
            pixels = add_distractors(pixels, rng)
        if CRACK in classes and labelled[index := classes.index(CRACK)]:
            can_copy = self._cracked and not masks[index].any()
            if self._crop and can_copy and rng.random() < self._options.COPIED_CRACKS:
                source, its_masks = self._crop(self._cracked[rng.integers(len(self._cracked))], rng)
                pixels, masks[index] = copy_crack(pixels, source, its_masks[index], rng)
            elif rng.random() < self._options.DRAWN_CRACKS:
                pixels, crack = add_crack(
                    pixels, rng, self._options.DRAWN_WIDTHS, self._options.DRAWN_STRAIGHT
                )
                masks[index] |= crack
        return pixels, masks


def build_loader(cfg: CfgNode, samples: Samples, first_step: int) -> Iterable[list[Sample]]:
    """This process's share of each batch from `first_step` on."""
    batch, processes = cfg.SOLVER.IMS_PER_BATCH, comm.get_world_size()
    workers = cfg.DATALOADER.NUM_WORKERS
    if workers < 0:  # on a CPU, the model itself needs the cores
        workers = (
            0 if cfg.MODEL.DEVICE == "cpu" else min(usable_cores() // max(torch.cuda.device_count(), 1), 8)
        )
    return DataLoader(
        samples,
        batch_size=batch // processes,
        sampler=range(first_step * batch + comm.get_rank(), cfg.SOLVER.MAX_ITER * batch, processes),
        num_workers=workers,
        collate_fn=list,
        worker_init_fn=_one_thread,
        generator=torch.Generator(),  # so that starting the loader leaves the global one alone
    )


def _one_thread(_: int) -> None:
    cv2.setNumThreads(0)
