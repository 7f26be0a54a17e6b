"""What `learn` makes of a few photos, as `eval` scores it on another part of their set.

Needs the sets of datasets/prepare.py. The photos are drawn at random from the training part, with each seed.
"""

import argparse
import random
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import damage_inst
from damage_inst.core.classes import SPALLING, DamageClass, class_named
from damage_inst.datasets.dataset import Dataset
from damage_inst.datasets.formats.coco import save_dataset
from damage_inst.detection.detector import Detector
from damage_inst.detection.head import LearnedPredictor
from damage_inst.detection.samples import Remembering

SETS = Path(__file__).parents[1] / "datasets" / "public"
DISGUISE = class_named("loss")  # spalling under a name that the model does not know


def sample(dataset: Dataset, count: int | None, seed: int) -> Dataset:
    entries = random.Random(seed).sample(dataset.entries, min(count or 10**9, len(dataset.entries)))
    return Dataset(dataset.classes, entries)


def renamed(dataset: Dataset, old: DamageClass, new: DamageClass) -> Dataset:
    """With the class `old` alone, under the name of `new`."""
    entries = []
    for entry in dataset.entries:
        defects = [replace(each, cls=new) for each in entry.defects() if each.cls == old]
        entries.append(entry.of(entry.path, entry.width, entry.height, defects))
    return Dataset([new], entries)


def ious(truth: Path, network: Remembering, learned: Path | None = None) -> str:
    """All the models have one `network`, so it looks at each photo only once."""
    detector = Detector(network)
    if learned:
        detector = damage_inst.load_model(learned)
        assert isinstance(detector.predictor, LearnedPredictor)
        detector.predictor.network = network
    scores = damage_inst.evaluate(truth, model=detector)["classes"]
    return ", ".join(f"{name} {each['iou']:.3f}" for name, each in scores.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["spall-rebar", "phinet"], help="spall-rebar's spalling is disguised")
    parser.add_argument("--part", default="test")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--photos", type=int, nargs="+", default=[10])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--most", type=int, help="photos to score on")
    options = parser.parse_args()
    train, truth = (
        damage_inst.load_dataset(SETS / f"{options.set}_{part}.json") for part in ("train", options.part)
    )
    if options.set == "spall-rebar":
        train, truth = (renamed(each, SPALLING, DISGUISE) for each in (train, truth))
    network = Remembering(damage_inst.load_model(options.model).predictor)
    with tempfile.TemporaryDirectory() as scratch:
        examples, scored, learned = (
            Path(scratch, name) for name in ("few.json", "truth.json", "learned.onnx")
        )
        save_dataset(sample(truth, options.most, 0), scored)
        if options.set == "phinet":
            print(f"before: IoU {ious(scored, network)}", flush=True)
        for count in options.photos:
            for seed in range(options.seeds):
                save_dataset(sample(train, count, seed), examples)
                began = time.process_time()
                learning = damage_inst.learn(examples, out=learned, model=options.model)
                spent = time.process_time() - began
                said = ", ".join(
                    f"{name} {score.pixels.iou or 0:.3f}" for name, score in learning.after.items()
                )
                print(
                    f"{count} photos, seed {seed}: IoU {ious(scored, network, learned)}; "
                    f"it said {said}; {spent:.1f} s of one core",
                    flush=True,
                )


if __name__ == "__main__":
    main()
