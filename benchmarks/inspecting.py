"""`inspect` against YOLO26n-seg under SAHI, on the same photos and cores: `inspecting.py PHOTO...`.

Needs the `peers` extra. The peer is built from its YAML, so it finds nothing to merge or write.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from timing import COMMAND, process_cost, seconds

import damage_inst
from damage_inst.evaluation.tables import Table

ROUNDS = 3
os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}


def build_peer(folder: Path) -> Any:
    from sahi import AutoDetectionModel
    from ultralytics import YOLO

    os.chdir(folder)  # it exports into the current folder
    file = YOLO("yolo26n-seg.yaml").export(format="onnx", imgsz=640, simplify=False)
    return AutoDetectionModel.from_pretrained("ultralytics", str(file), device="cpu", task="segment")


def run_peer(peer: Any, photos: list[Path]) -> None:
    from sahi.predict import get_sliced_prediction

    tiles = {"slice_height": 640, "slice_width": 640, "overlap_height_ratio": 0.2, "overlap_width_ratio": 0.2}
    for photo in photos:
        get_sliced_prediction(str(photo), peer, verbose=0, **tiles)


def main(originals: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, numbers = Path(name), count()
        (inputs := folder / "photos").mkdir()
        photos = [Path(shutil.copy(each, inputs / f"{n}{each.suffix}")) for n, each in enumerate(originals)]

        def function() -> None:
            damage_inst.inspect(
                inputs, out=folder / str(next(numbers)), mm_per_px=0.3, rule="aashto-reinforced"
            )

        def command() -> None:
            options = "--mm-per-px", 0.3, "--rule", "aashto-reinforced"
            process_cost(*COMMAND, "inspect", inputs, "--out", folder / str(next(numbers)), *options)

        sides: dict[str, Callable[[], None]] = {
            "YOLO26n-seg as ONNX under SAHI, loaded": partial(run_peer, build_peer(folder), photos),
            "damage_inst.inspect()": function,
            "damage-inst inspect, with its start": command,
        }
        rounds = [[seconds(side) / len(photos) for side in sides.values()] for _ in range(ROUNDS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    rows = [[name, f"{own:.2f}", f"{best[0] / own:.1f}×"] for name, own in zip(sides, best, strict=True)]
    title = f"{len(photos)} photos, the best of {ROUNDS} rounds"
    print(Table(title, ["", "Seconds a photo", "Speed"], rows).markdown())


if __name__ == "__main__":
    main([Path(each).resolve() for each in sys.argv[1:]])
