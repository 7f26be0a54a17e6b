"""A 2-gigapixel GeoTIFF, killed and resumed: `orthophoto.py FOLDER MODEL.onnx`. Linux only.

Most of it is no data, so that the run is short: a patch of deck lies across six windows. Its one crack is
dark in the red channel alone, which suits the toy model of the tests.
"""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numpy as np
import rasterio
from rasterio.warp import transform
from timing import COMMAND, process_cost

SIDE, PIXEL, EAST, NORTH = 45_000, 0.001, 404_000, 3_285_000
LEFT, TOP, WIDTH, HEIGHT = 19_500, 20_500, 8_000, 4_000
START, END = (200, 300), (7_700, 3_600)  # of the crack, in the patch


def write_raster(path: Path) -> None:
    tile = np.random.default_rng(0).integers(120, 150, (200, 200), np.uint8)
    deck = np.tile(tile, (3, HEIGHT // 200, WIDTH // 200))
    cv2.line(deck[0], START, END, 10, 5)
    place = rasterio.Affine(PIXEL, 0, EAST, 0, -PIXEL, NORTH)
    options = {"tiled": True, "compress": "deflate", "sparse_ok": True, "nodata": 0, "zlevel": 1}
    with rasterio.open(path, "w", "GTiff", SIDE, SIDE, 3, "EPSG:32617", place, "uint8", **options) as raster:
        raster.write(deck, window=((TOP, TOP + HEIGHT), (LEFT, LEFT + WIDTH)))


def windows_done(results: Path) -> int:
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{results}/survey.db?mode=ro", uri=True)) as db,
    ):
        return int(db.execute("SELECT count(*) FROM detections").fetchone()[0])
    return 0


def main(folder: Path, model: str) -> None:
    folder.mkdir(parents=True)
    write_raster(raster := folder / "deck.tif")
    command = [
        *COMMAND,
        "inspect",
        str(raster),
        "--out",
        str(results := folder / "results"),
        "--model",
        model,
    ]
    with subprocess.Popen(command) as first:
        while first.poll() is None and windows_done(results) < 2:
            time.sleep(0.2)
        with suppress(OSError):
            print(
                *(row for row in Path(f"/proc/{first.pid}/status").read_text().splitlines() if "VmHWM" in row)
            )
        first.kill()
    print(f"Killed after {windows_done(results)} windows.", flush=True)
    cost = process_cost(*command)
    print(f"Resumed to {windows_done(results)} windows, in {cost.mebibytes:.0f} MiB.")
    [crack] = json.loads((results / "defects.geojson").read_text())["features"]
    x, y = transform("EPSG:4326", "EPSG:32617", *np.vstack(crack["geometry"]["coordinates"]).T)
    points = np.column_stack([np.subtract(x, EAST), np.subtract(NORTH, y)]) / PIXEL - (LEFT + 0.5, TOP + 0.5)
    dx, dy = np.subtract(END, START)
    aside = np.abs((points - START) @ (dy, -dx)).max() / np.hypot(dx, dy)
    print(f"{crack['properties']['length_mm']} mm for {np.hypot(dx, dy):.0f}, at most {aside:.1f} px aside.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
