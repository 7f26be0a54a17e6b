"""Train and export the shipped model, from the sets that datasets/prepare.py makes. Run again to resume.

A first round learns from people's labels. Its model then adds what the second round needs: the classes
that two of the sets leave out, and the places in the photos where it sees damage that is not there.
A short third round adds the widest and the straightest cracks.
"""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray

import damage_inst
from damage_inst.core.classes import CRACK, IGNORED, REBAR, SPALLING, class_named
from damage_inst.core.defect import Defect, shared_area
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.formats.coco import save_dataset
from damage_inst.detection.detector import Detector
from damage_inst.detection.shipped import SHIPPED_MODEL, SHIPPED_WEIGHTS
from damage_inst.detection.spec import ClassRule, Predictor
from damage_inst.io.files import replacing
from damage_inst.io.photos import Pixels
from damage_inst.io.progress import log_to_console, track
from damage_inst.training import load_config
from damage_inst.training.checkpoints import LAST, Checkpoint
from damage_inst.training.data.catalog import dataset_file

RUNS = Path("runs/shipped")
START = "5c9985b:damage_inst/weights/shipped.pth"  # release 0.1.0's network, which becomes the quick layers
INCOMPLETE = ("spall-rebar", "rebar")
CLUTTERED = ("clutter", "tunnel-all")
LOOKALIKE = class_named("lookalike")  # not learned, but crops are drawn to it as to any label

# What the first round's model must be sure of, to label it.
LABELLING = {
    "crack": ClassRule(min_score=0.85, min_size=40, evidence=200),
    "spalling": ClassRule(min_score=0.8, min_size=16, coarse=True),
    "rebar": ClassRule(coarse=True),
}


class QuickLayers:
    """The proposing part of a model as a predictor of its own. Its mistakes are what verifying must catch."""

    def __init__(self, whole: Predictor) -> None:
        self.spec = replace(whole.spec, context=False, rules={"crack": ClassRule(min_size=24)})
        self.concurrency, self.propose = whole.concurrency, whole.propose

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]:
        return [self.propose(pixels)]


def missing_labels(entry: Entry, labelled: Dataset, detector: Detector) -> list[Defect]:
    """The model's findings of the classes that people left out. Doubtful cracks are to be ignored."""
    labels = entry.defects()
    findings, doubtful = detector.candidates(entry.pixels())
    spalls = []
    if SPALLING not in labelled.classes:
        bars = [each for each in labels if each.cls == REBAR]
        around_bars = [d for d in doubtful if any(shared_area(d, bar) for bar in bars)]
        spalls = [each for each in findings + around_bars if each.cls == SPALLING]
    broken = [each.widened(4) for each in labels + spalls]

    def is_free_crack(found: Defect) -> bool:
        """The shadows in a spall and under its rim are no cracks."""
        return found.cls == CRACK and sum(shared_area(found, each) for each in broken) < found.area / 2

    unsure = [replace(each, cls=IGNORED) for each in doubtful if is_free_crack(each) and each.score > 0.6]
    return [*spalls, *filter(is_free_crack, findings), *unsure]


def lookalikes(entry: Entry, detector: Detector) -> list[Defect]:
    labels = entry.defects()
    false = (d for d in detector(entry.pixels()) if not any(shared_area(d, label) for label in labels))
    return [replace(each, cls=LOOKALIKE) for each in false]


def extend(name: str, suffix: str, more: Callable[[Entry, Dataset], list[Defect]]) -> None:
    """Write the training set `name` again, with `more` labels beside people's own."""
    source = dataset_file(f"public/{name}_train")
    if (target := source.with_stem(f"{name}_{suffix}")).exists():
        return
    dataset = damage_inst.load_dataset(source)
    entries = [
        Entry.of(e.path, e.width, e.height, [*e.drawn(), *e.ignored(), *more(e, dataset)])
        for e in track(dataset.entries, f"Labelling {name}")
    ]
    save_dataset(Dataset([CRACK, SPALLING, REBAR, LOOKALIKE], entries), target)


def first_round() -> Detector:
    start, exported = RUNS / "start.pth", RUNS / "first.onnx"
    if not exported.exists():
        with replacing(start) as scratch:
            scratch.write_bytes(
                subprocess.run(["git", "show", START], capture_output=True, check=True).stdout
            )
        run = damage_inst.train(
            "shipped_first", out=RUNS / "first", options=["MODEL.WEIGHTS", start], resume=True
        )
        damage_inst.export(run, out=exported, int8=training_files("shipped_first"))
    detector = damage_inst.load_model(exported)
    detector.spec = replace(detector.spec, rules=LABELLING, flips=False, glance=False)
    return detector


def training_files(config: str) -> list[Path]:
    return [dataset_file(name) for name in load_config(config).DATASETS.TRAIN]


def publish(run: Path) -> None:
    # The config's inference rules are chosen on the validation sets, after training.
    inference = load_config("shipped").INFERENCE
    last = Checkpoint.load(
        run / LAST, [word for key in inference for word in (f"INFERENCE.{key}", inference[key])]
    )
    halved = {
        key: value.half() if value.is_floating_point() else value for key, value in last.weights.items()
    }
    Checkpoint(last.spec, last.cfg, halved).save(SHIPPED_WEIGHTS)
    print(damage_inst.export(SHIPPED_WEIGHTS, out=SHIPPED_MODEL, int8=training_files("shipped_first")))


def main() -> None:
    log_to_console()
    whole = first_round()
    quick = Detector(QuickLayers(whole.predictor))
    for name in INCOMPLETE:
        extend(name, "completed", lambda entry, dataset: missing_labels(entry, dataset, whole))
    for name in CLUTTERED:
        extend(name, "mined", lambda entry, _: lookalikes(entry, quick))
    second = damage_inst.train("shipped_second", options=["MODEL.WEIGHTS", RUNS / "first"], resume=True)
    publish(damage_inst.train("shipped", options=["MODEL.WEIGHTS", second], resume=True))


if __name__ == "__main__":
    main()
