"""The error tables of docs/measuring.md: `measuring.py FOLDER`, with photos of sound concrete in FOLDER."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from damage_inst.core.defect import Defect, distance_to
from damage_inst.core.thinning import thin
from damage_inst.evaluation.tables import Table
from damage_inst.io.photos import Pixels, find_photos, read_photo
from damage_inst.measure.marker_scale import find_marker
from damage_inst.measure.measures import Measures, measure_defect
from damage_inst.synthetic.brushes import Stroke
from damage_inst.synthetic.gauges import gauge_crack, tilted_marker, winding_stroke

CASES = 60  # of each row
SIDE = 512


def surface(rng: Generator, photos: Sequence[Path]) -> Pixels:
    tile = read_photo(photos[int(rng.integers(len(photos)))])
    return np.pad(tile, ((0, SIDE), (0, SIDE), (0, 0)), "reflect")[:SIDE, :SIDE]


def cases(
    rng: Generator, photos: Sequence[Path], widths: Sequence[float], branching: bool = False
) -> Iterator[tuple[list[Stroke], Defect, Measures]]:
    for degrees in np.linspace(0, 180, CASES, endpoint=False):
        strokes = [winding_stroke(rng, (SIDE / 2, SIDE / 2), 400, widths, degrees)]
        if branching:
            side = winding_stroke(
                rng, (0, 0), 150, (4, 3), degrees + rng.choice([-1, 1]) * rng.uniform(40, 80)
            )
            strokes.append(Stroke(side.points - side.points[0] + strokes[0].points[14], side.widths))
        darkness, blur, slack = rng.uniform(0.45, 0.8), rng.uniform(0.5, 1.1), rng.uniform(1.5, 5)
        pixels, defect = gauge_crack(surface(rng, photos), strokes, darkness, blur, slack)
        yield strokes, defect, measure_defect(defect, pixels)


def row(name: str, results: Sequence[tuple[list[Stroke], Defect, Measures]]) -> list[str]:
    means, maxima, lengths, usual, bounds = [], [], [], [], []
    for strokes, defect, measures in results:
        length = sum(stroke.length for stroke in strokes)
        mean = sum(stroke.length * stroke.widths.mean() for stroke in strokes) / length
        widest = max(stroke.widths.max() for stroke in strokes)
        assert measures.px.length and measures.px.width_mean and measures.px.width_max
        lengths.append(100 * (measures.px.length / length - 1))
        mask = np.pad(defect.mask, 1)
        usual.append(2 * distance_to(~mask)[thin(mask)].mean() - 1 - mean)
        if measures.width_mean_is_bound:
            bounds.append(measures.px.width_mean >= mean)
        means.append(measures.px.width_mean - mean)
        maxima.append(measures.px.width_max - widest)
    errors = [f"{np.abs(each).mean():.2f}" for each in (means, maxima, lengths, usual)]
    return [name, *errors, f"{len(bounds)} ({sum(bounds)})"]


def marker_row(rng: Generator, photos: Sequence[Path], tilt: float) -> list[str]:
    errors = []
    for turn in np.linspace(0, 360, 8, endpoint=False):
        pixels, to_photo = tilted_marker(surface(rng, photos), 0.4, 100, tilt, turn)
        scale = find_marker(pixels, 100)
        assert scale is not None
        ends = rng.uniform((100, 100), (2900, 1900), (2, 50, 2))
        true = np.linalg.norm(np.subtract(*cv2.perspectiveTransform(ends, np.linalg.inv(to_photo))), axis=1)
        measured = np.linalg.norm(scale.to_mm(ends[0] + 0.5) - scale.to_mm(ends[1] + 0.5), axis=1)
        errors += list(100 * np.abs(measured / true - 1))
    return [f"{tilt:g}°", f"{np.mean(errors):.2f}", f"{max(errors):.2f}"]


def main(folder: Path) -> None:
    rng, photos = np.random.default_rng(0), find_photos(folder)
    rows = [
        row(f"{width:g} px", list(cases(rng, photos, (width, width)))) for width in (1, 2, 3, 4, 6, 8, 12, 20)
    ]
    rows.append(row("tapered, 3 to 9 to 3 px", list(cases(rng, photos, (3, 9, 3)))))
    rows.append(row("branching, 4 to 8 px", list(cases(rng, photos, (4, 8), branching=True))))
    header = ["Crack", "Mean width, px", "Max width, px", "Length, %", "Mask's width, px", "Bounds (true)"]
    print(Table(f"Mean absolute errors over {CASES} cracks a row", header, rows).markdown())
    rows = [marker_row(rng, photos, tilt) for tilt in (0, 15, 30, 45)]
    print(Table("Length errors with a marker", ["Tilt", "Mean, %", "Worst, %"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
