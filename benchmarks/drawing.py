"""How well the review app's tools draw, with a label standing in for the person who clicks.

python benchmarks/drawing.py trace datasets/public/deepcrack_test.json
"""

import argparse
import time
from pathlib import Path

import numpy as np

from damage_inst.core.classes import CRACK
from damage_inst.core.defect import Box, Defect, Points, components, paint
from damage_inst.core.thinning import NEIGHBOURS, thin
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.detection.tracing import trace_crack
from damage_inst.evaluation.slender import count_centrelines
from damage_inst.evaluation.tally import Tally

SLIP = 3  # pixels by which a click may miss, along each axis
SHORTEST = 50  # pixels of centreline; nobody traces a speck
UNBRANCHED = 0.9  # the share of its centreline that lies between the two ends of a crack with no branch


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
            line[course[:, 1], course[:, 0]] = True
            truths = [paint([crack], frame) if share >= UNBRANCHED else None, line]
            for scores, truth in zip(tallies.values(), truths, strict=True):
                if truth is not None:
                    scores.append(count_centrelines(truth, drawn, drawn, 4)[0])
    for name, scores in tallies.items():
        each = [tally.iou or 0 for tally in scores]
        print(f"clIoU, {name}: mean {np.mean(each):.3f}, median {np.median(each):.3f}, {len(each)} cracks")
    print(f"{1000 * np.median(seconds):.0f} ms a trace")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["trace"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--most", type=int, help="photos")
    arguments = parser.parse_args()
    trace(arguments.dataset, arguments.most)
