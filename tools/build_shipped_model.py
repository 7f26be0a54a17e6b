"""Train and export the shipped model, from the sets that datasets/prepare.py makes. Run again to resume.

The cluttered photos have no crack labels, so they would teach nothing about what is not a crack, and
most have no spalling labels. A larger model labels what they lack, and the shipped one learns from that.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import damage_inst
from damage_inst.core.classes import REBAR, SPALLING
from damage_inst.core.defect import Defect, shared_area
from damage_inst.datasets.formats.coco import CocoWriter, to_annotation
from damage_inst.detection.detector import Detector
from damage_inst.detection.shipped import SHIPPED_MODEL, SHIPPED_WEIGHTS
from damage_inst.io.progress import log_to_console, track
from damage_inst.training import load_config
from damage_inst.training.checkpoints import LAST, Checkpoint
from damage_inst.training.data.catalog import dataset_file

INCOMPLETE = ("spall-rebar", "rebar")


def is_trusted(found: Defect, labels: Sequence[Defect]) -> bool:
    """Short or doubtful findings are mostly edges and plants: the very things to learn to pass over."""
    if found.cls == SPALLING and any(label.cls == REBAR and shared_area(found, label) for label in labels):
        return True
    return found.score >= 0.85 and max(found.mask.shape) >= 48


def complete(source: Path, target: Path, teacher: Detector) -> None:
    """People's labels as they are, and the teacher's for the classes that they left out."""
    dataset = damage_inst.load_dataset(source)
    with CocoWriter(target) as writer:
        for entry in track(dataset.entries, f"Labelling {source.stem}"):
            labels = entry.drawn()
            added = [
                d for d in teacher(entry.pixels()) if d.cls not in dataset.classes and is_trusted(d, labels)
            ]
            size = entry.width, entry.height
            writer.add(entry.path, *size, (to_annotation(defect, *size) for defect in labels + added))
        writer.save(teacher.spec.classes, description="Partly model-labelled; those labels have a score.")


def main() -> None:
    log_to_console()
    teacher = damage_inst.load_model(damage_inst.train("shipped_teacher", resume=True))
    teacher.spec = replace(teacher.spec, flips=False)  # they take four times as long
    for name in INCOMPLETE:
        source = dataset_file(f"public/{name}_train")
        if not (target := source.with_stem(f"{name}_completed")).exists():
            complete(source, target, teacher)
    run, cfg = damage_inst.train("shipped", resume=True), load_config("shipped")

    # The config's inference rules are chosen on the validation sets, after training.
    last = Checkpoint.load(
        run / LAST, [word for key in cfg.INFERENCE for word in (f"INFERENCE.{key}", cfg.INFERENCE[key])]
    )
    halved = {
        key: value.half() if value.is_floating_point() else value for key, value in last.weights.items()
    }
    Checkpoint(last.spec, last.cfg, halved).save(SHIPPED_WEIGHTS)
    print(
        damage_inst.export(
            SHIPPED_WEIGHTS, out=SHIPPED_MODEL, int8=[dataset_file(name) for name in cfg.DATASETS.TRAIN]
        )
    )


if __name__ == "__main__":
    main()
