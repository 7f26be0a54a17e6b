"""Every command and its function, on small and large inputs: `commands.py [COMMAND]...`. Linux only."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from timing import COMMAND, process_cost, seconds

import damage_inst
from damage_inst.detection.shipped import SHIPPED_WEIGHTS
from damage_inst.evaluation.tables import Table
from damage_inst.io.photos import write_image
from damage_inst.synthetic import make_scene, write_scenes


class Case(NamedTuple):
    input: str
    arguments: list[Any]  # all but --out
    function: Callable[..., object] | None  # takes `out`; None where it would only repeat a long run
    suffix: str = ""  # of --out


def painted(count: int, width: int, height: int) -> Path:
    """A folder of painted scenes: eight, under `count` names."""
    source, folder = Path(f"source_{width}"), Path(f"painted_{count}_{width}")
    if not source.exists():
        write_scenes(source, 8, seed=5000, width=width, height=height)
    for kind, suffix in (("images", "jpg"), ("masks", "png")) * (not folder.exists()):
        (folder / kind).mkdir(parents=True)
        for n in range(count):
            (folder / kind / f"{n}.{suffix}").hardlink_to(source / kind / f"scene{n % 8:03}.{suffix}")
    return folder


def dataset(count: int) -> Path:
    folder = painted(count, 640, 480)
    damage_inst.convert(folder / "masks", images=folder / "images", out=folder / "set.json")
    return folder / "set.json"


def inspect_cases() -> Iterator[Case]:
    for count in (1, 200, 2000):
        photos = painted(count, 640, 480) / "images"
        yield Case(
            f"{count} × 0.3 MP", [photos], partial(damage_inst.inspect, photos) if count < 2000 else None
        )
    wall = make_scene(5000, 2000, 1500).pixels
    for copies in (2, 4, 6):
        mirrored = np.pad(wall, ((0, 1500 * (copies - 1)), (0, 2000 * (copies - 1)), (0, 0)), "symmetric")
        write_image(photo := Path(f"wall_{copies}.jpg"), mirrored)
        yield Case(f"1 × {3 * copies**2} MP", [photo], partial(damage_inst.inspect, photo))


def convert_cases() -> Iterator[Case]:
    for count in (8, 76, 765):
        masks, images = (painted(count, 2000, 2000) / kind for kind in ("masks", "images"))
        function = partial(damage_inst.convert, masks, images=images) if count < 765 else None
        yield Case(f"{count} masks of 2000×2000", [masks, "--images", images], function, ".json")


def check_cases() -> Iterator[Case]:
    for count in (8, 2000):
        yield Case(f"{count} × 0.3 MP", [file := dataset(count)], partial(damage_inst.check, file))


def eval_cases() -> Iterator[Case]:
    for count in (8, 250):
        arguments = ["--truth", file := dataset(count), "--model", "shipped"]
        yield Case(f"{count} × 0.3 MP", arguments, partial(damage_inst.evaluate, file, model="shipped"))


def train_cases() -> Iterator[Case]:
    for count in (8, 2000):
        file, options = dataset(count), ["SOLVER.MAX_ITER", 20]
        function = partial(damage_inst.train, "fast", train=[file], options=options)
        yield Case(
            f"20 steps of fast, {count} photos", ["--config", "fast", "--train", file, *options], function
        )


def export_cases() -> Iterator[Case]:
    yield Case(
        "the shipped weights", [SHIPPED_WEIGHTS], partial(damage_inst.export, SHIPPED_WEIGHTS), ".onnx"
    )


def marker_cases() -> Iterator[Case]:
    yield Case("100 mm", [], lambda out: damage_inst.write_marker_sheet(out, 100), ".pdf")


CASES = {
    "inspect": inspect_cases,
    "marker": marker_cases,
    "convert": convert_cases,
    "check": check_cases,
    "eval": eval_cases,
    "train": train_cases,
    "export": export_cases,
}


def main(commands: list[str]) -> None:
    cost = min(process_cost(*COMMAND, "--help") for _ in range(3))
    rows = [["--help", "", f"{cost.seconds:.2f}", "", f"{cost.mebibytes:.0f}"]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for command in commands or CASES:
            for case in CASES[command]():
                cost = process_cost(
                    *COMMAND, command, "--out", f"cli{len(rows)}{case.suffix}", *case.arguments
                )
                out = Path(f"python{len(rows)}{case.suffix}")
                called = f"{seconds(partial(case.function, out=out)):.2f}" if case.function else ""
                rows.append([command, case.input, f"{cost.seconds:.2f}", called, f"{cost.mebibytes:.0f}"])
    print(Table("Commands", ["Command", "Input", "Command, s", "Function, s", "Peak MiB"], rows).markdown())


if __name__ == "__main__":
    main(sys.argv[1:])
