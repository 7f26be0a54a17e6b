"""How well the review app's tools draw, with a label standing in for the person who clicks.

python benchmarks/drawing.py trace datasets/public/deepcrack_test.json
python benchmarks/drawing.py outline datasets/public/spall-rebar_test.json
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np

from damage_inst.core.classes import CRACK, SPALLING, class_named
from damage_inst.core.defect import Box, Defect, Mask, Points, components, distance_to, paint
from damage_inst.core.thinning import NEIGHBOURS, thin
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.detection.models import load_model
from damage_inst.detection.outlining import glimpse, outline_patch
from damage_inst.detection.tracing import trace_crack
from damage_inst.evaluation.slender import count_centrelines
from damage_inst.evaluation.tally import Tally

SLIP = 3  # pixels by which a click may miss, along each axis
SHORTEST = 50  # pixels of centreline; nobody traces a speck
UNBRANCHED = 0.9  # the share of its centreline that lies between the two ends of a crack with no branch
SMALLEST = 1000  # pixels of a spall that is outlined
CLICKS = 3


def longest_course(crack: Defect) -> tuple[Points, float]:
    """The longest way through the centreline of `crack`, and the share of the centreline that it covers."""
    line = set(map(tuple, np.argwhere(thin(crack.mask)).tolist()))

    def farthest_from(start: tuple[int, ...]) -> list[tuple[int, ...]]:
        came_from, queue = {start: start}, [start]
        for row, column in queue:
            for near in ((row + dy, column + dx) for dy, dx in NEIGHBOURS.tolist()):
                if near in line and near not in came_from:
                    came_from[near] = row, column
                    queue.append(near)
        course = [queue[-1]]
        while course[-1] != start:
            course.append(came_from[course[-1]])
        return course

    course = farthest_from(farthest_from(min(line))[0])
    return np.array(course)[:, ::-1] + (crack.x, crack.y), len(course) / len(line)


def trace(dataset: Path, most: int | None) -> None:
    """Trace each connected label from the two ends of its longest course."""
    random = np.random.default_rng(0)
    tallies: dict[str, list[Tally]] = {
        "unbranched, to the label": [],
        "all, to the course between the ends": [],
    }
    seconds = []
    for entry in load_dataset(dataset).entries[:most]:
        pixels = entry.pixels()
        frame = Box.of(pixels)
        for crack in components(CRACK, paint(entry.drawn(), frame)):
            course, share = longest_course(crack)
            if len(course) < SHORTEST:
                continue
            start = time.perf_counter()
            traced = trace_crack(pixels, course[[0, -1]] + 0.5 + random.uniform(-SLIP, SLIP, (2, 2)), CRACK)
            seconds.append(time.perf_counter() - start)
            drawn, line = paint([traced], frame), np.zeros(frame.shape, bool)
            line[tuple(course.astype(int).T[::-1])] = True
            truths = [paint([crack], frame) if share >= UNBRANCHED else None, line]
            for scores, truth in zip(tallies.values(), truths, strict=True):
                if truth is not None:
                    scores.append(count_centrelines(truth, drawn, drawn, 4)[0])
    for name, scores in tallies.items():
        each = [tally.iou or 0 for tally in scores]
        print(f"clIoU, {name}: mean {np.mean(each):.3f}, median {np.median(each):.3f}, {len(each)} cracks")
    print(f"{1000 * np.median(seconds):.0f} ms a trace")


def deepest(mask: Mask) -> tuple[float, Points]:
    """How far the point of `mask` that is farthest from its edge is from it, and that point."""
    depths = distance_to(~np.pad(mask, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(depths.argmax(), depths.shape)
    return float(depths[row, column]), np.array([column, row]) + 0.5


def outline(dataset: Path, most: int | None, model: Path | None) -> None:
    """Outline each connected spall, with the whole photo in view. Each click is in the largest error."""
    predictor = load_model(model).predictor
    classes = {"as spalling": SPALLING, "as a class that the model lacks": class_named("loss")}
    ious: dict[str, list[list[float]]] = {name: [] for name in classes}
    for entry in load_dataset(dataset).entries[:most]:
        pixels = entry.pixels()
        frame = Box.of(pixels)
        spalls = components(
            SPALLING, paint([each for each in entry.defects() if each.cls == SPALLING], frame)
        )
        seen = glimpse(pixels, frame, predictor)
        for spall, name in product([each for each in spalls if each.area >= SMALLEST], classes):
            truth, drawn = paint([spall], frame), np.zeros(frame.shape, bool)
            inside, outside = np.zeros((2, 0, 2))
            ious[name].append([])
            for _ in range(CLICKS):
                (missing, add), (excess, remove) = deepest(truth & ~drawn), deepest(drawn & ~truth)
                if missing >= excess:
                    inside = np.vstack([inside, add])
                else:
                    outside = np.vstack([outside, remove])
                drawn = paint(filter(None, [outline_patch(seen, inside, outside, classes[name])]), frame)
                ious[name][-1].append((drawn & truth).sum() / (drawn | truth).sum())
    for name, each in ious.items():
        means, median = np.mean(each, axis=0).round(3), np.median(each, axis=0)[-1]
        print(f"IoU {name}, after each click: mean {means}, last median {median:.3f}, {len(each)} spalls")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["trace", "outline"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--most", type=int, help="photos")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    if arguments.tool == "trace":
        trace(arguments.dataset, arguments.most)
    else:
        outline(arguments.dataset, arguments.most, arguments.model)
